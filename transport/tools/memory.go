package tools

import (
	"slices"
	"strings"

	"taskhelix/internal/clip"
	"taskhelix/messages"
)

var memoryWrite = &Tool{
	Name:        "memory-write",
	Description: "Keep something the project should remember. An existing code updates it. Tasks cite these in decision_refs.",
	Effect:      Overwrites,
	manual:      "JSON: the memory, with its `id` and `code`.",
	params: []param{
		{name: "title", stored: true, doc: "Needed for a new memory."},
		{name: "content", stored: true, doc: "Needed for a new memory."},
		{name: "type", kind: aWord, stored: true, enum: asStrings(messages.WrittenMemoryTypes), doc: "By default, `decision`."},
		{name: "tags", kind: aList, stored: true, doc: "Labels."},
		{name: "code", doc: "A short name for it; made up if not given."},
	},
	handle: func(c *call) error {
		written, err := ask(c, messages.WriteMemory{
			Target: c.target(), Code: c.text("code"), Type: messages.MemoryType(c.text("type")),
			Title: c.text("title"), Content: c.text("content"), Tags: c.list("tags"),
		})
		if err != nil {
			return err
		}
		label := "Memory kept"
		if !written.Created {
			label = "Memory updated"
			c.noteEmpty(c.empty, "")
		}
		c.rest = "memory-read shows it whole."
		if memory := &written.Memory; c.json {
			c.spread(memory)
			c.put("created", written.Created)
		} else {
			c.line(label, ": ", memory.ID)
			c.line("Code: ", memory.Code, " (", string(memory.Type), ")")
		}
		return nil
	},
}

var memoryRead = &Tool{
	Name:        "memory-read",
	Description: "Search (query), show (id or code) or list memories and archives of completed tasks. A thread's id shows its whole report.",
	manual:      "A report that is longer than a reply is read on by `offset`, which then counts bytes. JSON: the memory, or `{memories, total, offset}`.",
	params: []param{
		{name: "query", doc: "Words to search for."},
		{name: "id", doc: "A memory's id, or a thread's."},
		{name: "code", doc: "A memory's code."},
		{name: "type", kind: aWord, enum: asStrings(append(slices.Clone(messages.WrittenMemoryTypes), messages.TaskArchive)), doc: "Only memories of this type."},
		limit, offset,
	},
	handle: func(c *call) error {
		request := messages.ListMemories{Target: c.target(), Name: c.either("id", "code")}
		if request.Name == "" {
			request.Page, request.Query, request.Type = c.page(), c.text("query"), messages.MemoryType(anyIfAll(c.text("type")))
		} else {
			c.take("offset")
		}
		list, err := ask(c, request)
		if err != nil {
			return err
		}
		c.noteKeywordOnly(list.KeywordOnly)
		c.rest = "memory-read with an id shows one whole."
		switch {
		case request.Name != "":
			c.memory(list.Memories[0])
		case c.json:
			c.putPage("memories", list.Paging, len(list.Memories), func(i int) any { return &list.Memories[i] })
		default:
			c.paged("Memories", list.Paging, len(list.Memories), func(i int) {
				c.memoryHeading(&list.Memories[i])
				c.line("    ", clip.Marked(list.Memories[i].Content, 300))
			})
		}
		return nil
	},
}

func (r *reply) memoryHeading(m *messages.Memory) {
	r.add("[", string(m.Type), "] ", m.ID)
	r.optional(" (", m.Code, ")")
	r.line(": ", m.Title)
}

func (c *call) memory(m messages.Memory) {
	m.Content = c.readOn(m.Content, "offset")
	if c.json {
		c.spread(&m)
		return
	}
	c.memoryHeading(&m)
	c.field("Task", m.TaskID)
	c.field("Tags", strings.Join(m.Tags, ", "))
	c.line("By ", m.Agent, " at ", m.UpdatedAt.String())
	c.verbatim(m.Content)
}
