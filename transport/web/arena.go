package web

import (
	"cmp"
	"slices"
	"time"

	"taskhelix/messages"
)

const handoffsPerPage = 10

// An agent is what one identity is doing in a project.
type agent struct {
	name, key, role string
	claims          []messages.Claim
	waitingSince    messages.Time
	budget          *messages.Budget // its key's, if that has one
}

type arenaView struct {
	agents   []*agent
	claims   *messages.ClaimList
	handoffs *messages.HandoffList
	budgets  []messages.Budget
}

func showArena(v *visit) (view, error) {
	claims, err := ask(v, messages.ListClaims{Target: v.target, Page: v.pageAt("claims", messages.MaxLimit)})
	if err != nil {
		return view{}, err
	}
	handoffs, err := ask(v, messages.ListHandoffs{
		Target: v.target, Page: v.pageAt("handoffs", handoffsPerPage), Status: messages.HandoffStatus(v.query.Get("only")),
	})
	if err != nil {
		return view{}, err
	}
	budgets, err := keyBudgets(v)
	if err != nil {
		return view{}, err
	}
	// Leases run down, and agents start to wait, with no event.
	return view{tab: arenaTab, body: arenaPage(v, arenaView{agentsOf(claims, budgets), claims, handoffs, budgets}), refresh: time.Second}, nil
}

// keyBudgets lists the budgets that belong to a named key.
func keyBudgets(v *visit) ([]messages.Budget, error) {
	list, err := ask(v, messages.ListBudgets{})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(list.Budgets), func(b messages.Budget) bool { return b.Key == "" }), nil
}

// agentsOf gathers claims and waits by identity, in an order that stays put as tasks come and go.
func agentsOf(list *messages.ClaimList, budgets []messages.Budget) []*agent {
	var agents []*agent
	find := func(name, key string) *agent {
		if i := slices.IndexFunc(agents, func(a *agent) bool { return a.name == name && a.key == key }); i >= 0 {
			return agents[i]
		}
		found := &agent{name: name, key: key}
		if i := slices.IndexFunc(budgets, func(b messages.Budget) bool { return b.Key == key }); i >= 0 {
			found.budget = &budgets[i]
		}
		agents = append(agents, found)
		return found
	}
	for _, claim := range list.Claims {
		holder := find(claim.Agent, claim.Key)
		holder.claims, holder.role = append(holder.claims, claim), cmp.Or(holder.role, claim.Role)
	}
	for _, waiter := range list.Waiting {
		waiting := find(waiter.Agent, waiter.Key)
		waiting.waitingSince = cmp.Or(waiting.waitingSince, waiter.Since)
	}
	slices.SortFunc(agents, func(a, b *agent) int { return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.key, b.key)) })
	return agents
}

func releaseClaim(v *visit) (outcome, error) {
	released, err := act(v, "release-claim", messages.ReleaseTask{
		Target: v.target, Task: v.request.PathValue("task"), Force: true, Comment: "Released on the dashboard.",
	})
	if err != nil {
		return outcome{}, err
	}
	return outcome{news: "Released " + released.Task.Code + ". It is pending again."}, nil
}
