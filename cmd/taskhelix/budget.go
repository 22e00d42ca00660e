package main

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"taskhelix/messages"
)

func (a *app) budgetCommand() *cobra.Command {
	return a.withJSON(&cobra.Command{
		Use:   "budget [KEY [TOTAL]]",
		Short: "Show the keys' budgets, or set one",
		Long: `Show every budget, or one key's. With TOTAL, give the key that many calls from now on; "unlimited" removes its budget.
The key in TASKHELIX_API_KEY is named root.`,
		Example: `  taskhelix budget
  taskhelix budget ci 5000
  taskhelix budget root unlimited`,
		Args:              cobra.MaximumNArgs(2),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			if len(args) == 0 {
				reply, err := ask(ctx, a, messages.ListBudgets{})
				if err != nil {
					return err
				}
				return a.report(object{"budgets": list(reply.Budgets)}, func() { a.printBudgets(reply.Budgets...) })
			}
			budget, err := a.budgetOf(ctx, args[0], args[1:])
			if err != nil {
				return err
			}
			return a.report(budget, func() { a.printBudgets(*budget) })
		},
	})
}

// budgetOf returns a key's budget, after setting it if a total is given.
func (a *app) budgetOf(ctx context.Context, key string, total []string) (*messages.Budget, error) {
	if blank(key) { // as from an unset shell variable
		return nil, usagef("KEY is empty. Give a key's name or secret.")
	}
	if key == a.apiKey {
		key = messages.RootKey
	}
	request := messages.SetBudget{KeyHash: messages.Hash(key), Total: messages.Unlimited}
	if len(total) == 0 {
		return ask(ctx, a, messages.GetBudget{KeyHash: request.KeyHash})
	}
	if !strings.EqualFold(total[0], "unlimited") {
		var err error
		if request.Total, err = strconv.ParseInt(total[0], 10, 64); err != nil {
			return nil, usagef(`TOTAL must be a whole number of calls, or "unlimited".`)
		}
	}
	reply, err := ask(ctx, a, request)
	if err != nil {
		return nil, err
	}
	if reply.Key == "" {
		a.err.printf("No such key can sign in yet, but its budget is kept. The keys are: %s.\n", cmp.Or(strings.Join(reply.Known, ", "), "none"))
	}
	return &reply.Budget, nil
}

func (a *app) printBudgets(budgets ...messages.Budget) {
	if len(budgets) == 0 {
		a.err.printf("No key has a budget. 'taskhelix budget KEY TOTAL' sets one.\n")
		return
	}
	var rows [][]any
	for _, b := range budgets {
		row := []any{cmp.Or(b.Key, "(no such key)"), b.Total, b.Spent, b.Remaining}
		if b.Total == messages.Unlimited {
			row[1], row[3] = "unlimited", "unlimited"
		}
		rows = append(rows, row)
	}
	a.out.table("KEY\tTOTAL\tSPENT\tREMAINING", rows)
}
