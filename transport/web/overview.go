package web

import (
	"cmp"
	"slices"

	"taskhelix/messages"
)

const (
	projectsPerPage = 25
	// projectsScanned bounds the search for what needs a person, latest activity first.
	projectsScanned = 1000
	concernsShown   = 12
	concernsOfAKind = 5
)

// A concernKind is a reason to call for a person; the most pressing comes first.
type concernKind int

const (
	stuckSignal concernKind = iota
	failedTask
	staleClaim
	waitingHandoff
	lowBudget
)

var concernLabels = [...]struct{ name, tone string }{
	stuckSignal: {"Stuck", "bad"}, failedTask: {"Failed", "bad"}, staleClaim: {"Stale", "warn"},
	waitingHandoff: {"Handoff", "note"}, lowBudget: {"Budget", "warn"},
}

type concern struct {
	kind         concernKind
	what, detail string
	link         string // may be empty
}

type projectsView struct {
	concerns []concern
	list     *messages.ProjectList
}

// showProjects rests on summaries alone, so that leaving it open wakes no project.
func showProjects(v *visit) (view, error) {
	list, err := ask(v, messages.ListProjects{Page: v.pageAt("projects", projectsPerPage)})
	if err != nil {
		return view{}, err
	}
	concerns, err := budgetConcerns(v)
	if err != nil {
		return view{}, err
	}
	refresh := idleRefresh
	for offset := 0; offset < min(list.Total, projectsScanned); offset += messages.MaxLimit {
		scanned, err := ask(v, messages.ListProjects{Page: messages.Page{Limit: messages.MaxLimit, Offset: offset}})
		if err != nil {
			return view{}, err
		}
		for i := range scanned.Projects {
			concerns = append(concerns, summaryConcerns(v, &scanned.Projects[i])...)
			refresh = min(refresh, v.untilStale(&scanned.Projects[i]))
		}
	}
	slices.SortStableFunc(concerns, func(a, b concern) int { return cmp.Compare(a.kind, b.kind) })
	return view{tab: projectsTab, body: projectsPage(v, projectsView{concerns, list}), refresh: refresh}, nil
}

// summaryConcerns has at most one concern of each kind.
func summaryConcerns(v *visit, project *messages.Summary) []concern {
	if project.State == messages.Merged {
		return nil
	}
	var concerns []concern
	add := func(kind concernKind, applies bool, what, page string) {
		if applies {
			concerns = append(concerns, concern{kind, what, project.Name, projectPath(project.ID) + page})
		}
	}
	add(stuckSignal, project.Signals > 0, several(project.Signals, "stuck signal"), threadsTab.path)
	add(failedTask, project.Counts.Failed > 0, several(project.Counts.Failed, "failed task"), boardTab.path+"#failed")
	add(staleClaim, project.FirstLeaseEnd != 0 && project.FirstLeaseEnd <= v.now, "A claim is past its lease", arenaTab.path)
	add(waitingHandoff, project.Handoffs > 0, several(project.Handoffs, "handoff")+" waiting", arenaTab.path)
	return concerns
}

func budgetConcerns(v *visit) ([]concern, error) {
	budgets, err := keyBudgets(v)
	if err != nil {
		return nil, err
	}
	var concerns []concern
	for _, budget := range budgets {
		if budget.Low() {
			what := "Key " + budget.Key + " has " + several(budget.Remaining, "call") + " left"
			concerns = append(concerns, concern{kind: lowBudget, what: what, detail: "budget_set gives it more"})
		}
	}
	return concerns, nil
}

type overviewView struct {
	concerns []concern
	chart    chart
}

func showOverview(v *visit) (view, error) {
	trend, err := ask(v, messages.GetTrend{Target: v.target})
	if err != nil {
		return view{}, err
	}
	budgets, err := budgetConcerns(v)
	if err != nil {
		return view{}, err
	}
	var named []concern
	for _, whole := range summaryConcerns(v, &v.status.Summary) {
		first, total, err := itemize(v, whole.kind)
		if err != nil {
			return view{}, err
		}
		shown := first[:min(len(first), concernsOfAKind)]
		named = append(named, shown...)
		if total > len(shown) {
			whole.detail = "See all"
			named = append(named, whole)
		}
	}
	chart := newChart(trend.Days, v.query.Get("by"), v.now.Std())
	return view{tab: overviewTab, body: overviewPage(v, overviewView{append(named, budgets...), chart})}, nil
}

// itemize names the project's first concerns of a kind, and says how many there may be in all.
func itemize(v *visit, kind concernKind) (first []concern, total int, err error) {
	add := func(what, detail, link string) { first = append(first, concern{kind, what, detail, link}) }
	few := messages.Page{Limit: concernsOfAKind}
	switch kind {
	case stuckSignal:
		for _, signal := range v.status.Signals {
			add(signal.Reason, signal.Agent+" · "+v.ago(signal.CreatedAt), v.path(threadsTab.path))
		}
		total = v.status.Summary.Signals
	case failedTask:
		list, err := ask(v, messages.ListTasks{Target: v.target, Page: few, Filter: messages.Filter{Statuses: []messages.Status{messages.Failed}}})
		if err != nil {
			return nil, 0, err
		}
		for i := range list.Tasks {
			task := &list.Tasks[i]
			add(task.Code+" "+task.Title, task.Agent+" · "+v.ago(task.UpdatedAt), v.taskLink(task.ID))
		}
		total = list.Total
	case staleClaim:
		list, err := ask(v, messages.ListClaims{Target: v.target, Page: messages.Page{Limit: messages.MaxLimit}})
		if err != nil {
			return nil, 0, err
		}
		for _, claim := range list.Claims {
			if claim.Stale {
				add(claim.TaskCode+" "+claim.Title, "held by "+claim.Agent, v.taskLink(claim.TaskID))
			}
		}
		total = len(first) + list.Total - len(list.Claims)
	case waitingHandoff:
		list, err := ask(v, messages.ListHandoffs{Target: v.target, Page: few, Status: messages.HandoffPending})
		if err != nil {
			return nil, 0, err
		}
		for _, handoff := range list.Handoffs {
			add(handoff.Summary, handoff.From+" → "+cmp.Or(handoff.To, "anyone"), v.path(arenaTab.path))
		}
		total = list.Total
	}
	return first, total, nil
}

// A segment is one status's stretch of a progress bar.
type segment struct {
	status   messages.Status
	x, width string
}

func segments(counts messages.Counts) []segment {
	var bar []segment
	before := 0
	for _, status := range []messages.Status{messages.Completed, messages.InProgress, messages.Blocked, messages.Failed} {
		if n := *counts.Of(status); n > 0 {
			bar = append(bar, segment{status, percent(before, counts.Total()), percent(n, counts.Total())})
			before += n
		}
	}
	return bar
}
