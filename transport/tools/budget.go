package tools

import (
	"cmp"
	"strconv"
	"strings"

	"taskhelix/messages"
)

var budgetSet = &Tool{
	Name:        "budget_set",
	Description: "Set how many calls an API key has left. For root and local callers.",
	Effect:      Overwrites,
	free:        true,
	manual:      "Free, and works at 0. It never creates a credential: the budget of an unknown key is kept under a hash, and the reply says which keys can sign in. JSON: `{key, total, spent, remaining}`.",
	params: []param{
		{name: "api_key", required: true, hint: "The key's name or secret"},
		{name: "total", kind: aNumber, required: true, hint: "-1 removes the budget", doc: "The calls that it has from now on; -1 removes the budget."},
	},
	handle: func(c *call) error {
		if !c.has("api_key") || !c.has("total") {
			return messages.Invalid.Errorf("budget_set needs both api_key and total. Give a key's name or secret, and its number of calls (-1 for no limit).")
		}
		set, err := ask(c, messages.SetBudget{KeyHash: c.keyHash(), Total: c.take("total").number})
		if err != nil {
			return err
		}
		if set.Key == "" {
			c.note("No such key can sign in yet; the budget is kept for it. Keys that can: " + cmp.Or(strings.Join(set.Known, ", "), "none") +
				`. Make one with "taskhelix key create NAME".`)
		}
		c.budget("Budget set", &set.Budget)
		return nil
	},
}

var budgetStatus = &Tool{
	Name:        "budget_status",
	Description: "Show how many calls an API key has spent and has left.",
	free:        true,
	manual:      "Free, and works at 0. Other keys' budgets are for `root` and local callers. JSON: `{key, total, spent, remaining}`, with -1 for no limit.",
	params:      []param{{name: "api_key", hint: "Default: yours", doc: "A key's name or secret; by default, the caller's."}},
	handle: func(c *call) error {
		budget, err := ask(c, messages.GetBudget{KeyHash: c.keyHash()})
		if err != nil {
			return err
		}
		c.budget("Budget", budget)
		return nil
	},
}

// keyHash stands in for api_key, which may be a secret and so must go no further.
func (c *call) keyHash() string {
	key := strings.TrimSpace(c.text("api_key"))
	if !c.has("api_key") {
		return ""
	}
	if hash := messages.Hash(key); hash != c.set.config.RootKeyHash {
		return hash
	}
	return messages.Hash(messages.RootKey)
}

func (c *call) budget(label string, budget *messages.Budget) {
	if c.json {
		c.spread(budget)
		return
	}
	c.add(label)
	c.optional(" for key ", budget.Key, "")
	if budget.Total == messages.Unlimited {
		c.line(": unlimited.")
		return
	}
	number := func(n int64) string { return strconv.FormatInt(n, 10) }
	c.line(": ", number(budget.Remaining), " of ", number(budget.Total), " calls remaining, ", number(budget.Spent), " spent.")
}
