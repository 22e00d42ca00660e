package project

import (
	"fmt"
	"slices"

	m "taskhelix/messages"
)

// Verify tests the project's invariants the slow way, and returns what is wrong. It reads all the history.
func (p *Project) Verify() (problems []string) {
	if !p.Exists() {
		return nil
	}
	expect := func(holds bool, format string, args ...any) {
		if !holds {
			problems = append(problems, fmt.Sprintf(format, args...))
		}
	}
	var counts m.Counts
	var all []int
	frontier := 0
	for i, t := range p.tasks.rows {
		all = append(all, i+1)
		*counts.Of(t.Status)++
		if stage := t.openStage(); stage != 0 && (frontier == 0 || stage < frontier) {
			frontier = stage
		}
		for _, linked := range append([]int{t.Parent}, t.DependsOn...) {
			expect(linked <= p.tasks.len(), "%s is linked to a missing task", t.Code)
		}
	}
	expect(counts == p.counts, "the counts are %+v, but the tasks add up to %+v", p.counts, counts)
	if cycle := p.findCycle(all); cycle != nil {
		return append(problems, "there is a cycle: "+p.path(cycle))
	}

	var readings []reading
	ready := 0
	for _, n := range all {
		t, d := p.task(n), p.node(n)
		expect(p.codes[fold(t.Code)] == n, "the code %s does not name one task", t.Code)
		expect((t.Status == m.InProgress) == (t.Claim != nil), "%s is %s, which does not agree with its claim", t.Code, t.Status)
		expect(d.ready() == p.isReady(n, frontier), "%s is wrongly filed as ready=%t", t.Code, d.ready())
		expect(d.ready() == p.facets.get(readyFacet, rank(t.Priority)).ContainsInt(n) && p.withStatus(t.Status).ContainsInt(n), "%s is misfiled", t.Code)
		expect(!t.Status.Settled() || len(p.pendingHandoffs.byTask[n]) == 0, "%s is %s, but has a pending handoff", t.Code, t.Status)
		if ready += int(oneIf(d.ready())); t.Claim != nil && !d.stale {
			other, _ := p.leases.reserved.Overlapping(n, t.Files)
			expect(other == 0, "%s and %s reserve the same files", t.Code, p.task(other).Code)
		}
		readings = append(readings, readingOf(keysOf(commentKind, n, 1, t.Comments), func(comments []m.Comment) {
			last := lastStatus(comments)
			expect(last == "" || last == t.Status, "%s is %s, but its history last made it %s", t.Code, t.Status, last)
		}), readingOf(keysOf(taskLogKind, n, 1, t.Entries), func([]int) {}))
	}
	expect(ready == p.readyCount, "%d tasks are ready, but %d are counted", ready, p.readyCount)

	for i, t := range p.threads.rows {
		readings = append(readings, readingOf(keysOf(reportKind, i+1, 1, t.Parts), func([]string) {}))
	}
	readings = append(readings, readingOf(keysOf(entryKind, 0, 1, p.tally.Entries), func([]entry) {}),
		readingOf(keysOf(guidanceKind, 0, 1, p.tally.Guidance), func([]int) {}))
	if err := readAll(p.history.get, readings); err != nil {
		problems = append(problems, err.Error())
	}
	return problems
}

// isReady is the definition that refresh keeps up to date.
func (p *Project) isReady(n, frontier int) bool {
	t := p.task(n)
	for ancestor := t.Parent; ancestor != 0; ancestor = p.task(ancestor).Parent {
		if status := p.task(ancestor).Status; status == m.Backlog || status == m.Blocked {
			return false
		}
	}
	return (t.Status == m.Pending || t.Claim != nil && t.Claim.ExpiresAt <= p.now) && t.Stage <= frontier &&
		!slices.ContainsFunc(p.prerequisites(n), func(d int) bool { return p.task(d).Status != m.Completed }) &&
		!slices.ContainsFunc(p.node(n).children, func(child int) bool { return p.task(child).unsettled() })
}
