package actors

import (
	"context"
	"fmt"
	"strings"

	"taskhelix/internal/project"
	m "taskhelix/messages"
	"taskhelix/persistence"
)

func (e *Engine) maintain(ctx context.Context, do func(persistence.File) error) (*m.StoreSize, error) {
	file, ok := e.store.(persistence.File)
	if !ok {
		return nil, m.Invalid.Errorf("That is for a store in a file. For PostgreSQL use its own tools, such as pg_dump and VACUUM, or taskhelix migrate.")
	}
	var size m.StoreSize
	var err error
	if size.Before, err = file.Size(ctx); err == nil {
		err = do(file)
	}
	if err == nil {
		size.After, err = file.Size(ctx)
	}
	if err != nil {
		return nil, m.Internal.Errorf("%v.", err)
	}
	return &size, nil
}

// check reads each scope from the store, not from its actor, so it tests what a restart would find.
func (e *Engine) check(ctx context.Context) (*m.Checked, error) {
	heads, err := e.store.Heads(ctx, "")
	if err != nil {
		return nil, err
	}
	checked := &m.Checked{Problems: []string{}}
	for _, head := range heads {
		changes, err := e.store.Since(ctx, head.Scope, 0)
		var problems []string
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case err != nil:
			problems = []string{err.Error()}
		case isProjectID(head.Scope):
			problems = e.checkProject(head, changes, checked)
		default:
			problems = checkEngineScope(head.Scope, changes.Records)
		}
		for _, problem := range problems[:min(len(problems), m.DefaultLimit)] {
			checked.Problems = append(checked.Problems, head.Scope+": "+problem)
		}
	}
	return checked, nil
}

func (e *Engine) checkProject(head persistence.Head, changes persistence.Changes, checked *m.Checked) (problems []string) {
	defer func() {
		if cause := recover(); cause != nil {
			problems = append(problems, fmt.Sprint("its records make no sense: ", cause))
		}
	}()
	state := project.New(head.Scope, e.reader(head.Scope))
	if err := absorb(state, changes); err != nil {
		return []string{err.Error()}
	}
	unchanged := changes.Version == head.Version
	if !state.Exists() && !unchanged {
		return nil // deleted just now
	}
	counts := state.Summary().Counts
	checked.Projects++
	checked.Tasks += counts.Total() + counts.Canceled
	if listed, err := project.Decode[m.Summary](head.Summary); err != nil || unchanged && listed.Counts != counts {
		problems = append(problems, "its summary does not agree with its tasks")
	}
	return append(problems, state.Verify()...)
}

func checkEngineScope(scope string, records []persistence.Record) (problems []string) {
	for _, record := range records {
		var err error
		if strings.HasPrefix(scope, budgetScope) {
			var b *balance
			if b, err = project.Decode[balance](record.Value); err == nil && (b.Spent < 0 || b.Spent > b.Total) {
				err = fmt.Errorf("%d of %d calls are spent", b.Spent, b.Total)
			}
		} else if strings.HasPrefix(record.Key, keyRecord) {
			_, err = project.Decode[storedKey](record.Value)
		}
		if err != nil {
			problems = append(problems, err.Error())
		}
	}
	return problems
}
