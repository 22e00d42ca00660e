// Package prompt chooses and lays out what an agent is told: a task's brief, and a thread's evolved prompt.
// It does no I/O.
package prompt

import (
	"cmp"
	"strings"

	"taskhelix/internal/search"
	"taskhelix/messages"
)

const (
	bytesPerToken = 4
	maxPreamble   = 300 // more would leave the smallest prompt no room for its sections
)

// Input is all that an evolved prompt is made from.
type Input struct {
	ProjectID, PRDPath, Goal string
	ThreadID                 string // empty for a preview
	Intent                   string
	Done                     bool          // the thread has just ended
	Vector                   search.Vector // of the intent, with the task's title; may be nil
	MaxTokens                int           // 0 is the default
	Preamble                 int           // bytes that a reply puts before the prompt, which then leaves room for them

	Guidance      []messages.Entry // newest first
	GuidanceTotal int
	Brief         *Brief

	Full         []Report // up to 3, newest first
	Summaries    []Report // up to 10, newest first
	ThreadsTotal int      // that have reported

	Completed      []Outcome // latest first, up to 100; the first five have evidence
	CompletedTotal int
	Remaining      []Remaining // up to 100
	RemainingTotal int

	Library *Library // nil goes by recency alone
}

// Build returns the evolved prompt, in at most four bytes for each of MaxTokens.
// The objective, guidance and brief take the room that they need; the rest share what is left.
func Build(in Input) string {
	tokens := min(max(cmp.Or(in.MaxTokens, messages.DefaultPromptTokens), messages.MinPromptTokens), messages.MaxPromptTokens)
	room := tokens*bytesPerToken - min(in.Preamble, maxPreamble)
	context := in.context(room)
	room -= len(context)

	reports := headed("# Previous Thread Reports", orNone(in.reports, in.ThreadsTotal+len(in.Full)+len(in.Summaries)))
	completed := headed("# Completed Tasks (Preserve This Work)", orNone(in.completed, in.CompletedTotal+len(in.Completed)))
	remaining := headed("# Remaining Tasks", orNone(in.remaining, in.RemainingTotal+len(in.Remaining)))

	orders := strings.Join(share(room-leastReports-2*leastTasks,
		headed("# Primary Objective", in.objective),
		headed("# Guidance", guidanceList(in.Guidance, in.GuidanceTotal).lay),
		headed("# Your Task", in.task),
	), "")
	return orders + in.history(room-len(orders), orders, reports, completed, remaining) + context
}

// The sections that are always there need this much for a heading and a note of what they leave out.
const leastReports, leastTasks = 110, 105

// In a small prompt, quotes may take this much before summaries, which only their age has chosen, get any.
const quotesBeforeSummaries = 5000

// history lays out what was learned and the task lists. Short of room, the lists are sure of only an eighth.
// Relevant work may take two fifths, or more if the full reports leave it; reports have the rest.
func (in *Input) history(room int, orders string, reports, completed, remaining part) string {
	spare, findings := room-leastReports-2*leastTasks, in.findings()
	lists := func(room int) string { return strings.Join(share(room, completed, remaining), "") }
	maxRelevant := max(spare*2/5, min(spare-spare/8-size(in.fullReports()), quotesBeforeSummaries))

	recent, tasks := reports(room), lists(room)
	if len(recent)+len(tasks) <= room {
		earlier := relevant(findings, orders, recent, tasks)(maxRelevant)
		if len(recent)+len(earlier)+len(tasks) <= room {
			return recent + earlier + tasks
		}
	}
	// What is quoted depends on what is shown, and the other way round. So room is set aside for the
	// quotes that the shortest layout would need, and the quotes are chosen last.
	forTasks, forRelevant := min(len(tasks), 2*leastTasks+spare/8), 0
	if len(findings) > 0 {
		forRelevant = len(relevant(findings, orders, reports(room-maxRelevant-forTasks))(maxRelevant))
	}
	recent = reports(room - forRelevant - forTasks)
	tasks = lists(room - forRelevant - len(recent))
	return recent + relevant(findings, orders, recent, tasks)(room-len(recent)-len(tasks)) + tasks
}

func orNone(p part, items int) part {
	if items == 0 {
		return func(int) string { return "None.\n" }
	}
	return p
}

func (in *Input) objective(room int) string {
	return fitted(in.Intent, room, "raise max_tokens", block)
}

func (in *Input) task(room int) string {
	if in.Brief == nil {
		return ""
	}
	return in.Brief.lay(room)
}

// context takes a small share of the whole prompt's room.
func (in *Input) context(room int) string {
	text := "# Current Context\n\nProject ID: " + in.ProjectID + "\nPRD: " + cmp.Or(oneLine(in.PRDPath, room/16), "inline") + "\n"
	if goal := oneLine(in.Goal, room/16); goal != "" {
		text += "Goal: " + goal + "\n"
	}
	switch {
	case in.ThreadID == "":
		return text + "This is a preview: no thread was started.\n"
	case in.Done:
		return text + "Thread ID: " + in.ThreadID + "\nThis thread has ended. Call thread_start for more work.\n"
	}
	return text + "Thread ID: " + in.ThreadID +
		"\nWhen you finish or learn something, call thread_report with this thread_id. Give decisions, exact names and warnings: later threads read them.\n"
}
