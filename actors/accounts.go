package actors

import (
	"context"

	m "taskhelix/messages"
)

// This file finds the budget that a request is about. A budget is stored under the hash of its key's name.

var rootAccount = m.Hash(m.RootKey)

// An account has no name if no key that can sign in goes with it.
type account struct{ hash, name string }

func (r *ring) accountOf(who visitor) account {
	switch {
	case who.key != nil:
		return account{who.key.account, who.Key}
	case r.pending[who.KeyHash]: // the budget was set for this secret before it became the root key
		return account{who.KeyHash, m.RootKey}
	}
	return account{rootAccount, m.RootKey}
}

// accountFor takes the hash of a key's name or of its secret.
func (r *ring) accountFor(who visitor, hash string) account {
	if hash == "" || hash == who.KeyHash || hash == rootAccount && who.key == nil {
		return r.accountOf(who)
	}
	if key := r.byHash[hash]; key != nil {
		return account{key.account, key.Name}
	}
	for _, key := range r.byHash {
		if key.account == hash {
			return account{hash, key.Name}
		}
	}
	return account{hash: hash}
}

func unlimited(name string) *m.Budget {
	return &m.Budget{Key: name, Total: m.Unlimited, Remaining: m.Unlimited}
}

func (e *Engine) askBudget(ctx context.Context, who visitor, request m.Request) (any, error) {
	var hash string
	keys := e.keys.get
	switch r := request.(type) {
	case m.GetBudget:
		if hash = r.KeyHash; hash != "" {
			keys = e.keys.refresh // another server may just have made that key
		}
	case m.SetBudget:
		if hash, keys = r.KeyHash, e.keys.refresh; hash == "" || r.Total < m.Unlimited {
			return nil, m.Invalid.Errorf("A budget needs api_key, and a total of 0 or more, or -1 to remove it. Give both.")
		}
	}
	if hash == "" && who.Key == "" {
		return unlimited(""), nil
	}
	r, err := keys(ctx)
	if err != nil {
		return nil, err
	}
	account := r.accountFor(who, hash)
	if !who.Admin() && account.name != who.Key {
		return nil, errAdminOnly
	}
	_, setting := request.(m.SetBudget)
	if setting && account.name == "" && !r.pending[hash] {
		if err := e.keys.write(ctx, func(*ring) (string, any, error) { return pendingRecord + hash, true, nil }); err != nil {
			return nil, err
		}
	}
	budget, err := e.sendBudget(ctx, account, who.Caller, request)
	if err != nil || !setting {
		return budget, err
	}
	reply := &m.BudgetSet{Budget: *budget}
	if account.name == "" {
		reply.Known = r.names()
	}
	return reply, nil
}

func (e *Engine) sendBudget(ctx context.Context, to account, caller m.Caller, request m.Request) (*m.Budget, error) {
	resident := e.budgets.acquire(budgetScope + to.hash)
	defer e.budgets.release(resident)
	c := newCall(ctx, budgetWork{name: to.name, caller: caller, request: request})
	resident.send(c)
	if <-c.done; c.err != nil {
		return nil, c.err
	}
	return c.reply.(*m.Budget), nil
}

func (e *Engine) listBudgets(ctx context.Context, who visitor) (*m.BudgetList, error) {
	r, err := e.keys.get(ctx)
	if err != nil {
		return nil, err
	}
	names := []string{who.Key}
	if who.Admin() {
		names = r.names()
	}
	reply := &m.BudgetList{Budgets: []m.Budget{}}
	for _, name := range names {
		account := r.accountOf(who)
		if key := r.byName[name]; key != nil {
			account.hash, account.name = key.account, name
		}
		budget, err := e.sendBudget(ctx, account, who.Caller, m.GetBudget{})
		if err != nil {
			return nil, err
		}
		if budget.Total != m.Unlimited {
			reply.Budgets = append(reply.Budgets, *budget)
		}
	}
	return reply, nil
}
