package tools

import (
	"strconv"

	"taskhelix/messages"
)

var projectLog = &Tool{
	Name:        "project_log",
	Description: "Add a note to the project's log. With task_id it also renews your claim.",
	Effect:      Adds,
	manual:      "JSON: the entry, `{id, kind, message, agent, task_id, created_at}`.",
	params: []param{
		projectID,
		{name: "message", required: true, doc: "The entry's text."},
		taskID,
		{name: "kind", kind: aWord, hint: `"guidance" for a person's advice, which enters every later brief`},
	},
	handle: func(c *call) error {
		logged, err := ask(c, messages.WriteLog{Target: c.target(), Message: c.text("message"), Kind: c.text("kind"), Task: c.text("task_id")})
		if err != nil {
			return err
		}
		c.rest = "project_logs shows the entry."
		if entry := &logged.Entry; c.json {
			c.spread(entry)
		} else {
			c.line("Logged: entry ", strconv.Itoa(entry.Number), " (", entry.Kind, ") at ", entry.CreatedAt.String())
		}
		return nil
	},
}

var projectLogs = &Tool{
	Name:        "project_logs",
	Description: "Read the project's log, newest first.",
	manual:      "JSON: `{entries, total, offset}`.",
	params:      []param{projectID, {name: "task_id", doc: "Only the entries about this task."}, limit, offset},
	handle: func(c *call) error {
		log, err := ask(c, messages.ListLog{Target: c.target(), Page: c.page(), Task: c.text("task_id")})
		if err != nil {
			return err
		}
		if c.json {
			c.rest = "Repeat without json."
			c.putPage("entries", log.Paging, len(log.Entries), func(i int) any { return &log.Entries[i] })
			return nil
		}
		c.rest = "Repeat with json: true."
		c.paged("Log entries", log.Paging, len(log.Entries), func(i int) {
			entry := &log.Entries[i]
			c.add("- ", entry.CreatedAt.String(), " [", entry.Kind, "]")
			c.optional(" ", entry.Agent, "")
			c.optional(" on ", entry.TaskID, "")
			c.add(": ")
			c.block(entry.Message)
		})
		return nil
	},
}
