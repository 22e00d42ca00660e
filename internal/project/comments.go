package project

import (
	"regexp"
	"slices"
	"strings"

	m "taskhelix/messages"
)

// How many of a task's latest failures and notes its brief quotes.
const (
	failuresKept = 10
	notesKept    = 3
)

func said(text string) m.Comment      { return m.Comment{Text: text} }
func automatic(text string) m.Comment { return m.Comment{Text: text, Automatic: true} }

func saidOr(text, otherwise string) m.Comment {
	if blank(text) {
		return automatic(otherwise)
	}
	return said(text)
}

// ownWords is a comment's text without what the project added to it.
func ownWords(c m.Comment) string {
	if i := strings.LastIndex(c.Text, aftermathMark); i >= 0 && c.NextStatus.Settled() {
		return c.Text[:i]
	}
	return c.Text
}

// comment appends the caller's comment to the history of draft t, and returns its number.
func (p *Project) comment(n int, t *task, c m.Comment) int {
	caller := &p.call.Caller
	c.Agent, c.Role, c.Model, c.CreatedAt = caller.Agent, caller.Role, caller.Model, p.now
	return p.appendComment(n, t, c)
}

// note adds a comment that goes with no other change, unless it is blank, and returns its number.
func (p *Project) note(n int, c m.Comment) (number int) {
	if !blank(c.Text) {
		old, t := p.task(n), p.draft(n)
		number = p.comment(n, t, c)
		p.save(n, t)
		p.tellHolder(n, old, "commented on", c)
	}
	return number
}

func (p *Project) appendComment(n int, t *task, c m.Comment) int {
	t.Comments++
	switch {
	case c.NextStatus == m.Completed:
		t.Evidence = t.Comments
	case c.NextStatus == m.Failed:
		t.Failures = latestFirst(t.Failures, t.Comments, failuresKept)
	case !c.Automatic:
		t.Notes = latestFirst(t.Notes, t.Comments, notesKept)
	}
	t.mention(c.Text)
	p.record(key(commentKind, n, t.Comments), &c)
	return t.Comments
}

// comments reads those of a task's comments that have these numbers.
func (p *Project) comments(n int, numbers []int) []m.Comment {
	comments := recall[m.Comment](p, numberedKeys(commentKind, n, numbers)...)
	for i := range comments {
		comments[i].ID = numbers[i]
	}
	return comments
}

// lastStatus is where a history last moved its task; empty if it never did.
func lastStatus(comments []m.Comment) m.Status {
	for _, c := range slices.Backward(comments) {
		if c.NextStatus != "" {
			return c.NextStatus
		}
	}
	return ""
}

// issueMention leaves out HTML entities (&#38;) and colours (#123abc).
var issueMention = regexp.MustCompile(`(?:^|[^&#])(#\d{1,12})\b`)

// mention links a draft to the issues that a text names. History only grows, so links do too, up to the length of a list.
func (t *task) mention(text string) {
	if len(t.Mentions) >= m.MaxItems || !strings.Contains(text, "#") {
		return
	}
	mentions := slices.Clone(t.Mentions)
	for _, match := range issueMention.FindAllStringSubmatch(text, -1) {
		mentions = append(mentions, strings.Clone(match[1])) // or the row would keep the whole comment in memory
	}
	t.Mentions = slices.Clone(firstOf(distinct(mentions, fold), m.MaxItems))
}

func (t *task) issues() []string {
	if len(t.Mentions) == 0 {
		return t.IssueRefs
	}
	return distinct(slices.Concat(t.IssueRefs, t.Mentions), fold)
}

// issueRef spells 544 as #544, and leaves other trackers' references as they are.
func issueRef(ref string) string {
	if ref = strings.TrimSpace(ref); ref != "" && strings.Trim(ref, "0123456789") == "" {
		return "#" + ref
	}
	return ref
}
