package tools

import (
	"strings"

	"taskhelix/internal/clip"
	"taskhelix/messages"
)

var handoffWrite = &Tool{
	Name:        "handoff-write",
	Description: "Offer context, and a task you hold, to another agent (summary). Or settle a handoff (id and status); accepting moves the claim to you.",
	Effect:      Adds,
	manual: "Only a task's holder hands it off, and only `to_agent` (anyone, if there is none) accepts. A handoff is settled once. " +
		"JSON: the handoff, with `claim` and `brief` if a claim moved.",
	params: []param{
		{name: "summary", doc: "What the next agent should know."},
		{name: "from_agent", doc: "The caller's name, as `agent`."},
		{name: "to_agent", hint: "Default: anyone", doc: "Who may accept; by default, anyone."},
		taskID, taskCode, claim,
		{name: "context", kind: aValue, doc: "Any further JSON."},
		{name: "expires_at", kind: aTime, hint: "RFC 3339", doc: "When it expires, in RFC 3339."},
		{name: "id", doc: "The handoff to settle."},
		{name: "status", kind: aWord, enum: asStrings(messages.HandoffStatuses[1:]), doc: "How to settle it."},
	},
	handle: func(c *call) error {
		request, err := c.handoffRequest()
		if err != nil {
			return err
		}
		written, err := ask(c, request)
		if err != nil {
			return err
		}
		handoff, grant := &written.Handoff, written.Grant
		c.rest = "handoff-read shows the handoff."
		switch {
		case c.json:
			c.spread(handoff)
			if grant != nil {
				c.put("claim", grant.Token)
				c.put("claim_expires_at", grant.ExpiresAt)
				c.put("brief", grant.Brief)
			}
		case handoff.Status == messages.HandoffPending:
			c.line("Handoff created: ", handoff.ID)
			c.line("It is pending until ", recipient(handoff), ` calls handoff-write with this id and status: "accepted".`)
		default:
			c.line("Handoff ", string(handoff.Status), ": ", handoff.ID)
			if grant != nil {
				c.grant("Picked", grant)
				c.brief(grant)
			}
		}
		return nil
	},
}

func (c *call) handoffRequest() (messages.Expecting[messages.HandoffWritten], error) {
	if c.has("id") {
		return messages.SettleHandoff{Target: c.target(), ID: c.text("id"), Status: messages.HandoffStatus(c.text("status"))}, nil
	}
	if status := c.text("status"); status != "" && status != string(messages.HandoffPending) {
		return nil, messages.Invalid.Errorf("A new handoff is always pending. To settle one, give its id with the status.")
	}
	from := strings.TrimSpace(c.text("from_agent"))
	if from != "" && c.caller.Named && from != c.caller.Agent {
		return nil, messages.Invalid.Errorf("agent and from_agent both name the caller, and they differ. Give one of them.")
	}
	c.name(from)
	return messages.OfferHandoff{
		Target: c.target(), Task: c.either("task_id", "task_code"), Claim: c.text("claim"),
		To: c.text("to_agent"), Summary: c.text("summary"), Context: c.value("context"), ExpiresAt: c.time("expires_at"),
	}, nil
}

func recipient(handoff *messages.Handoff) string {
	if handoff.To == "" {
		return "any agent"
	}
	return handoff.To
}

var handoffRead = &Tool{
	Name:        "handoff-read",
	Description: "Show one handoff (id), or search or list them.",
	manual:      "JSON: the handoff, or `{handoffs, total, offset}`.",
	params: []param{
		{name: "id", doc: "Show this one in full."},
		{name: "query", doc: "Words to search for."},
		{name: "status", kind: aWord, enum: asStrings(messages.HandoffStatuses), doc: "Only those in this status."},
		{name: "from_agent", doc: "Only those from this agent."},
		{name: "to_agent", doc: "Only those for this agent."},
		limit, offset,
	},
	handle: func(c *call) error {
		request := messages.ListHandoffs{Target: c.target(), ID: c.text("id")}
		if request.ID == "" {
			request.Page, request.Query, request.Status = c.page(), c.text("query"), messages.HandoffStatus(anyIfAll(c.text("status")))
			request.From, request.To = c.text("from_agent"), c.text("to_agent")
		} else if !c.json {
			c.take("offset")
		}
		list, err := ask(c, request)
		if err != nil {
			return err
		}
		c.rest = "handoff-read with the id, and without json, shows it all."
		switch {
		case request.ID != "":
			c.handoff(&list.Handoffs[0])
		case c.json:
			c.putPage("handoffs", list.Paging, len(list.Handoffs), func(i int) any { return &list.Handoffs[i] })
		default:
			c.paged("Handoffs", list.Paging, len(list.Handoffs), func(i int) {
				c.handoffHeading(&list.Handoffs[i])
				c.line(": ", clip.Marked(list.Handoffs[i].Summary, 300))
			})
		}
		return nil
	},
}

func (r *reply) handoffHeading(h *messages.Handoff) {
	r.add("[", string(h.Status), "] ", h.ID, " from ", h.From, " to ", recipient(h))
	r.optional(", for ", h.TaskID, "")
}

func (c *call) handoff(h *messages.Handoff) {
	if c.json {
		c.spread(h)
		return
	}
	c.handoffHeading(h)
	c.line()
	c.field("Created", h.CreatedAt.String())
	if h.ExpiresAt != 0 {
		c.field("Expires", h.ExpiresAt.String())
	}
	c.field("Settled by", h.SettledBy)
	text := h.Summary
	if len(h.Context) > 0 {
		text += "\n\nContext: " + string(h.Context)
	}
	c.verbatim(c.readOn(text, "offset"))
}
