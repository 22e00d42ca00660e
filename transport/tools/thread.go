package tools

import "taskhelix/messages"

var maxTokens = param{name: "max_tokens", kind: aNumber, span: "from 500 to 19000", hint: "Prompt size; default 6000", doc: "The prompt's size, at 4 bytes a token: 500 to 19,000; default 6,000."}

var threadStart = &Tool{
	Name:        "thread_start",
	Description: "Start a subagent's thread. Replies with a prompt to hand it: the objective, guidance, earlier reports, done and remaining tasks.",
	Effect:      Adds,
	manual:      "Replies `Thread started: thread_…` and the evolved prompt. JSON: `{thread_id, done, prompt}`.",
	params: []param{
		projectID,
		{name: "intent", required: true, hint: "What the thread is to achieve"},
		{name: "task_id", doc: "The task that it works on, whose brief enters the prompt."},
		maxTokens,
	},
	handle: func(c *call) error {
		return c.prompt("Thread started", messages.StartThread{Target: c.target(), Intent: c.text("intent"), Task: c.text("task_id"), MaxTokens: c.number("max_tokens")})
	},
}

var threadReport = &Tool{
	Name:        "thread_report",
	Description: "Report what a thread did and learned, for later threads. Replies with the next prompt.",
	Effect:      Adds,
	manual:      "Appends to the thread's report. JSON: `{thread_id, done, prompt}`.",
	params: []param{
		{name: "thread_id", required: true, doc: "The id from `thread_start`."},
		{name: "report", required: true, doc: "What was done, decided and left."},
		{name: "next_intent", doc: "The objective of the next prompt."},
		{name: "done", kind: aFlag, doc: "The thread has finished."},
		maxTokens, projectID.hidden(),
	},
	handle: func(c *call) error {
		return c.prompt("Report recorded", messages.ReportThread{
			Target: c.target(), Thread: c.text("thread_id"), Report: c.text("report"),
			NextIntent: c.text("next_intent"), Done: c.flag("done"), MaxTokens: c.number("max_tokens"),
		})
	},
}

func (c *call) prompt(label string, request messages.Expecting[messages.Prompted]) error {
	prompted, err := ask(c, request)
	if err != nil {
		return err
	}
	c.rest = "With a lower max_tokens, the prompt drops its least useful parts instead."
	if c.json {
		c.put("thread_id", prompted.Thread.ID)
		c.put("done", prompted.Thread.Done)
		c.put("prompt", prompted.Prompt)
		return nil
	}
	c.line(label, ": ", prompted.Thread.ID)
	if prompted.Thread.Done {
		c.line("The thread is done.")
	}
	c.verbatim(prompted.Prompt)
	return nil
}
