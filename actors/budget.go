package actors

import (
	"context"
	"errors"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"taskhelix/internal/project"
	m "taskhelix/messages"
	"taskhelix/persistence"
)

// The stored format of a budget: a scope with one record, and the receipts of the calls that set it.
const (
	budgetScope  = "budget/" // and the account's hash
	budgetRecord = "budget"
)

type balance struct {
	Limited bool  `cbor:"1,keyasint,omitempty"`
	Total   int64 `cbor:"2,keyasint,omitempty"`
	Spent   int64 `cbor:"3,keyasint,omitempty"`
}

type budgetReceipt struct {
	Total     int64  `cbor:"1,keyasint,omitempty"`
	ExpiresAt m.Time `cbor:"2,keyasint,omitempty"`
}

func balanceOf(total int64) balance {
	if total == m.Unlimited {
		return balance{}
	}
	return balance{Limited: true, Total: total}
}

func (b balance) view(name string) *m.Budget {
	if !b.Limited {
		return unlimited(name)
	}
	return &m.Budget{Key: name, Total: b.Total, Spent: b.Spent, Remaining: b.Total - b.Spent}
}

type budgetCall = call[budgetWork]

type budgetWork struct {
	name    string
	caller  m.Caller
	request m.Request
}

// A budgetActor counts one key's calls. Charges commit lazily: in a file they ride on the
// next transaction and add no sync, and in a shared store a batch of them is one conditional update.
type budgetActor struct {
	*Engine
	scope   string
	inbox   inbox[budgetWork]
	contest contest

	current bool // saved and version are what the store has
	version uint64
	saved   balance
	now     m.Time // by the store's clock

	// The batch in hand.
	next  balance
	batch persistence.Batch
}

func (e *Engine) newBudgetActor(scope string) actor.Actor {
	return &budgetActor{Engine: e, scope: scope}
}

func (a *budgetActor) Receive(ctx actor.Context) {
	switch message := ctx.Message().(type) {
	case *budgetCall:
		a.inbox.add(ctx, message)
	case flush:
		a.contest.attempt(a.Engine, a.scope, func() bool { return a.serve(ctx, a.inbox.take()) })
	case eviction:
		ctx.Stop(ctx.Self())
		message.done()
	}
}

func (a *budgetActor) serve(ctx actor.Context, calls []*budgetCall) (beaten bool) {
	defer survive(a.scope, func(err error) {
		a.current = false
		refuse(calls, err)
	})
	if err := a.catchUp(); err != nil {
		refuse(calls, unreadable(err))
		return false
	}
	a.next, a.batch = a.saved, engineBatch()
	a.batch.Lazy = true
	for _, c := range calls {
		c.reply, c.err = a.apply(&c.work)
	}
	switch err := a.commit(); {
	case err == nil:
		for _, c := range calls {
			c.answer()
		}
	case !errors.Is(err, persistence.ErrConflict):
		refuse(calls, unsaved(err))
	case a.contest.mayRetry():
		a.inbox.retry(ctx, calls)
		return true
	default:
		refuse(calls, errContended)
	}
	return false
}

func (a *budgetActor) catchUp() error {
	if a.current && a.shared == nil {
		a.now = m.At(time.Now())
		return nil
	}
	changes, err := a.store.Since(context.Background(), a.scope, 0)
	if err != nil {
		return err
	}
	saved := &balance{}
	if len(changes.Records) > 0 {
		saved, err = project.Decode[balance](changes.Records[0].Value)
	}
	a.saved, a.version, a.now, a.current = *saved, changes.Version, m.At(changes.Now), err == nil
	return err
}

func (a *budgetActor) apply(work *budgetWork) (*m.Budget, error) {
	b := &a.next
	switch r := work.request.(type) {
	case m.SetBudget:
		return balanceOf(r.Total).view(work.name), a.set(work.caller, r.Total)
	case m.Charge:
		switch {
		case !b.Limited:
		case r.Refund:
			b.Spent = max(b.Spent-1, 0)
		case b.Spent >= b.Total:
			return nil, m.BudgetExhausted.Errorf("The key %s has used all %d calls of its budget. Ask whoever runs the server to raise it with budget_set.", work.name, b.Total)
		default:
			b.Spent++
		}
	}
	return b.view(work.name), nil
}

// set keeps a receipt, since setting a budget again would forget what was spent in between.
func (a *budgetActor) set(caller m.Caller, total int64) error {
	if caller.RequestID != "" {
		key := project.ReceiptKey(caller)
		stored, err := a.receipt(key)
		if err != nil {
			return err
		}
		if first, err := project.Decode[budgetReceipt](stored); err == nil && first.ExpiresAt > a.now {
			if first.Total != total {
				return project.ErrRequestIDReused
			}
			return nil
		}
		expires := a.now.Add(project.ReceiptLife)
		receipt := project.Encode(budgetReceipt{total, expires})
		a.batch.Records = append(a.batch.Records, persistence.Record{Key: key, Value: receipt, Paged: true, Expires: expires.Std()})
	}
	a.next, a.batch.Lazy = balanceOf(total), false
	return nil
}

// receipt looks in the batch in hand too, since a repeat may come before the first call is committed.
func (a *budgetActor) receipt(key string) ([]byte, error) {
	for _, record := range a.batch.Records {
		if record.Key == key {
			return record.Value, nil
		}
	}
	values, err := a.reader(a.scope)([]string{key})
	if err != nil {
		return nil, err
	}
	return values[0], nil
}

func (a *budgetActor) commit() error {
	if a.next == a.saved && a.batch.Lazy {
		return nil
	}
	a.batch.Records = append(a.batch.Records, persistence.Record{Key: budgetRecord, Value: project.Encode(&a.next)})
	err := a.store.Commit(context.Background(), a.scope, a.version, a.batch)
	a.saved, a.version, a.current = a.next, a.version+1, err == nil
	return err
}
