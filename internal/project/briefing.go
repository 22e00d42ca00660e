package project

import (
	"cmp"
	"slices"
	"strings"

	"taskhelix/internal/prompt"
	m "taskhelix/messages"
)

// How much of each kind is offered to a brief or a prompt, which then trims to its size.
const (
	fullReports       = 3
	summarisedReports = 10
	evidenceShown     = 5
	tasksListed       = 100
	dependenciesShown = 20
	guidanceShown     = 20
)

// preambleBytes holds the lines before a prompt that name its thread and its project, less the names.
const preambleBytes = 120

func (p *Project) grant(n int) *m.Grant {
	c := p.task(n).Claim
	brief := p.brief(n)
	return &m.Grant{Task: brief.Task, Token: c.Token, ExpiresAt: c.ExpiresAt, Brief: brief.Render(p.guidance(), p.tally.Guidance)}
}

func (p *Project) brief(n int) *prompt.Brief {
	t, d, prerequisites := p.task(n), p.node(n), p.prerequisites(n)
	b := &prompt.Brief{
		Task: p.view(n), Parent: p.parentRef(n), Children: len(d.children), OpenChildren: int(d.openChildren),
		Dependencies: p.outcomes(firstOf(prerequisites, dependenciesShown)), DependenciesTotal: len(prerequisites),
		Failures: p.comments(n, t.Failures), Notes: p.comments(n, t.Notes),
	}
	if t.Handoff != 0 {
		b.Handoff = new(p.handoffView(t.Handoff))
	}
	for _, ref := range t.DecisionRefs {
		if memory := p.memoryNamed(ref); memory != 0 {
			b.Decisions = append(b.Decisions, p.memoryView(memory))
		}
	}
	return b
}

func (p *Project) outcomes(tasks []int) (outcomes []prompt.Outcome) {
	for i, completion := range p.completions(tasks) {
		t := p.task(tasks[i])
		outcomes = append(outcomes, prompt.Outcome{Task: p.taskRef(tasks[i]), Evidence: ownWords(completion), CommitID: t.CommitID, ChangedFiles: t.ChangedFiles})
	}
	return outcomes
}

func (p *Project) guidance() []m.Entry {
	p.briefed = true
	return p.guidanceEntries(m.Page{Limit: guidanceShown})
}

// promptFor begins a prompt with what may need the engine's help, before the request changes anything.
func (p *Project) promptFor(intent string, task, maxTokens int) (*prompt.Input, error) {
	index := p.libraryIndex()
	meaning, err := p.consult(index, strings.TrimSpace(intent+"\n"+p.task(task).Title))
	if err != nil {
		return nil, err
	}
	in := &prompt.Input{Intent: intent, MaxTokens: cmp.Or(maxTokens, m.DefaultPromptTokens), Library: index.library, Vector: meaning.Vector}
	if task != 0 {
		in.Brief = p.brief(task)
	}
	return in, nil
}

// prompted completes the prompt of thread n, or of no thread for 0.
func (p *Project) prompted(n int, in *prompt.Input) *m.Prompted {
	a := p.info()
	in.ProjectID, in.PRDPath, in.Goal, in.ThreadID = p.id, a.Path, cmp.Or(a.Goal, a.Name), p.idOf(m.ThreadPrefix, n)
	in.Preamble = preambleBytes + len(a.Name) + len(a.Repo)
	in.Guidance, in.GuidanceTotal, in.ThreadsTotal = p.guidance(), p.tally.Guidance, p.reporters
	for i, reported := range p.tally.Reported {
		t := p.threads.get(reported)
		report := prompt.Report{ThreadID: p.idOf(m.ThreadPrefix, reported), Intent: t.Intent, Text: t.Summary}
		if i < fullReports {
			report.Text, report.Cut = p.latestParts(reported, 4*in.MaxTokens)
			in.Full = append(in.Full, report)
		} else {
			in.Summaries = append(in.Summaries, report)
		}
	}
	in.Completed, in.CompletedTotal = p.completedWork(), p.counts.Completed
	in.Remaining, in.RemainingTotal = p.remainingWork(), p.counts.Open()+p.counts.Failed

	reply := &m.Prompted{Prompt: prompt.Build(*in)}
	if n != 0 {
		reply.Thread = p.threadView(n)
	}
	return reply
}

// latestParts reads a report from its end, until it has more than a prompt could show.
func (p *Project) latestParts(n, enough int) (text string, cut bool) {
	var parts []string
	last := p.threads.get(n).Parts
	for size, step := 0, 4; last > 0 && size < enough; step *= 2 {
		first := max(last-step+1, 1)
		earlier := recall[string](p, keysOf(reportKind, n, first, last)...)
		for _, part := range earlier {
			size += len(part) + len(partSeparator)
		}
		parts, last = append(earlier, parts...), first-1
	}
	return strings.Join(parts, partSeparator), last > 0
}

// completedWork has the last tasks completed, then others from the end of the plan.
func (p *Project) completedWork() []prompt.Outcome {
	latest := slices.DeleteFunc(slices.Clone(p.tally.Completed), func(n int) bool { return p.task(n).Status != m.Completed })
	others := slice(nil, p.withStatus(m.Completed), p.counts.Completed-tasksListed, p.counts.Completed)
	slices.Reverse(others)
	tasks := firstOf(distinct(append(latest, others...), itself), tasksListed)
	work := p.outcomes(firstOf(tasks, evidenceShown))
	for _, n := range tasks[len(work):] {
		work = append(work, prompt.Outcome{Task: p.taskRef(n)})
	}
	return work
}

// remainingWork is in plan order. Of a long plan it keeps what is under way, in trouble, and next.
func (p *Project) remainingWork() []prompt.Remaining {
	var tasks []int
	for _, status := range []m.Status{m.InProgress, m.Failed, m.Blocked} {
		tasks = slice(tasks, p.withStatus(status), 0, tasksListed/4)
	}
	for _, status := range []m.Status{m.Pending, m.InProgress, m.Failed, m.Blocked, m.Backlog} {
		tasks = slice(tasks, p.withStatus(status), 0, tasksListed)
	}
	tasks = firstOf(distinct(tasks, itself), tasksListed)
	slices.Sort(tasks)
	return mapped(tasks, func(n int) prompt.Remaining {
		return prompt.Remaining{Task: p.taskRef(n), DependsOn: p.taskIDs(p.task(n).DependsOn)}
	})
}
