package tools

import (
	"strconv"
	"strings"

	"taskhelix/internal/clip"
	"taskhelix/messages"
)

var claimManage = &Tool{
	Name:        "claim-manage",
	Description: "Claim a task, renew your claim (give claim or agent), or release it to pending. With no task, list all claims.",
	Effect:      Overwrites,
	manual:      "JSON: `{task_id, claim, expires_at, renewed, task}`; for a release, as `task_fail`; for the list, `{claims, total, offset, waiting}`.",
	params: []param{
		taskID, taskCode, role, lease, claim,
		{name: "release", kind: aFlag, doc: "Return the task to pending."},
		{name: "force", kind: aFlag, hint: "Release another's claim; needs comment"},
		{name: "comment", doc: "Why it is claimed, renewed or released."},
		limit, offset,
	},
	handle: func(c *call) error {
		task := c.either("task_id", "task_code")
		switch {
		case c.flag("release"):
			return c.finish("Released", messages.ReleaseTask{Target: c.target(), Task: task, Claim: c.text("claim"), Force: c.flag("force"), Comment: c.text("comment")})
		case task == "":
			return c.listClaims()
		}
		picked, err := ask(c, messages.ClaimTask{
			Target: c.target(), Task: task, Claim: c.text("claim"), LeaseSeconds: c.number("lease_seconds"), Comment: c.text("comment"),
		})
		switch {
		case err != nil:
			return err
		case c.json:
			c.putOffer(&picked.Offer)
		case picked.Grant.Kept:
			c.grant("Renewed", picked.Grant)
		default:
			c.grant("Claimed", picked.Grant)
			c.brief(picked.Grant)
		}
		return nil
	},
}

func (c *call) listClaims() error {
	list, err := ask(c, messages.ListClaims{Target: c.target(), Page: c.page()})
	if err != nil {
		return err
	}
	c.rest = "task-read shows each task."
	if c.json {
		c.putPage("claims", list.Paging, len(list.Claims), func(i int) any { return &list.Claims[i] })
		c.put("waiting", list.WaitingTotal)
		return nil
	}
	c.paged("Claims", list.Paging, len(list.Claims), func(i int) { c.held(&list.Claims[i]) })
	if list.WaitingTotal > 0 {
		c.line("Agents waiting for a task: ", strconv.Itoa(list.WaitingTotal))
	}
	return nil
}

func (r *reply) held(claim *messages.Claim) {
	r.add("- ", claim.Agent)
	r.optional(" (", claim.Role, ")")
	r.add(" holds ", claim.TaskID, " (", claim.TaskCode, ")")
	r.lease(claim.ExpiresAt, claim.Stale)
	r.optional(", reserving ", clip.Marked(strings.Join(claim.Files, ", "), 200), "")
	r.line(": ", claim.Title)
}

func (r *reply) lease(end messages.Time, stale bool) {
	if stale {
		r.add(", stale since ", end.String())
	} else {
		r.add(" until ", end.String())
	}
}
