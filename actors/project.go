package actors

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"taskhelix/internal/project"
	m "taskhelix/messages"
	"taskhelix/persistence"
)

type projectCall = call[projectWork]

type projectWork struct {
	project.Call
	life context.Context // the actor's, for work that it asks the caller to start
	waitingPlace
}

// A projectActor applies all the calls that are queued, commits once, and then answers them all.
type projectActor struct {
	*Engine
	id      string
	inbox   inbox[projectWork]
	contest contest
	life    context.Context
	end     context.CancelFunc

	state  *project.Project // nil until it is loaded, and after a fault
	behind bool             // the store may have what state lacks
	now    m.Time

	decided []*projectCall // in this attempt at a batch
	waiters waiters

	receipts map[string][]byte // of the calls being decided, if they were read together

	indexing      []*projectCall // calls that wait for the chore
	choreUnderWay bool
}

// Messages to a project's actor, besides calls.
type (
	// recheck says that waiters may have something: a lease has ended, or another server has committed.
	recheck struct{}
	// stopWaiting asks for a waiting pick's answer now.
	stopWaiting struct{ call *projectCall }
	choreDone   struct {
		state *project.Project
		err   error
	}
)

func (e *Engine) newProjectActor(id string) actor.Actor {
	a := &projectActor{Engine: e, id: id}
	a.life, a.end = context.WithCancel(e.life)
	return a
}

func (a *projectActor) Receive(ctx actor.Context) {
	switch message := ctx.Message().(type) {
	case *projectCall:
		a.inbox.add(ctx, message)
	case flush:
		a.contest.attempt(a.Engine, a.id, func() bool { return a.flush(ctx) })
	case recheck:
		if a.waiters.any() {
			a.inbox.add(ctx)
		}
	case stopWaiting:
		if c := message.call; !c.answered {
			if c.work.Patient = false; a.waiters.remove(c) {
				a.inbox.add(ctx, c)
			}
		}
	case choreDone:
		if message.state == a.state {
			a.state.ChoreDone(message.err)
		}
		if message.err != nil {
			refuse(a.indexing, unreadable(message.err))
		} else {
			a.inbox.add(ctx, a.indexing...)
		}
		a.indexing, a.choreUnderWay = nil, false
	case eviction:
		a.end()
		a.waiters.stopAlarm()
		ctx.Stop(ctx.Self())
		message.done()
	}
}

func (a *projectActor) flush(ctx actor.Context) (beaten bool) {
	calls := a.inbox.take()
	defer survive(a.id, func(err error) {
		a.state = nil
		refuse(slices.Concat(calls, a.waiters.clear(), a.indexing), err)
		a.indexing = nil
	})
	// A deletion goes alone, since it replaces the state that the others are undone against.
	for rest, last := calls, false; !last && (len(rest) > 0 || a.waiters.any()); {
		n := len(rest)
		if deletion := slices.IndexFunc(rest, isDeletion); deletion >= 0 {
			n = max(deletion, 1)
		} else {
			last = true
		}
		var again []*projectCall
		if again, beaten = a.serve(rest[:n]); beaten {
			a.inbox.retry(ctx, append(again, rest[n:]...))
			break
		}
		rest = rest[n:]
	}

	a.startChore(ctx)
	a.setAlarm(ctx)
	if a.waiters.takeChanged() {
		a.feed.changed(a.id)
	}
	return beaten
}

func isDeletion(c *projectCall) bool {
	_, ok := c.work.Request.(m.DeleteProject)
	return ok
}

// serve answers the calls, unless another server commits first: then it returns those to decide again.
func (a *projectActor) serve(calls []*projectCall) (again []*projectCall, beaten bool) {
	for {
		if err := a.catchUp(); err != nil {
			refuse(calls, unreadable(err))
			return nil, false
		}
		a.decide(calls)
		err := a.commit(len(calls) == 1 && isDeletion(calls[0]) && calls[0].err == nil)
		if err == nil {
			a.deliver()
			return nil, false
		}

		a.state.Rollback()
		a.behind = true
		calls = a.undecide()
		switch {
		case !errors.Is(err, persistence.ErrConflict):
			err = unsaved(err)
			_ = a.catchUp() // if the commit did land, lists must show it before this project is next called
		case a.contest.mayRetry():
			return calls, true
		default:
			err = errContended
		}
		// Reads go on, against what the store really has.
		for _, c := range a.decided {
			if c.work.Request.Writes() {
				a.waiters.remove(c)
				refuse([]*projectCall{c}, err)
			}
		}
		if calls = slices.DeleteFunc(calls, func(c *projectCall) bool { return c.answered }); len(calls) == 0 {
			return nil, false
		}
	}
}

// catchUp loads the project, or takes in what other servers have committed, and sets its clock.
func (a *projectActor) catchUp() error {
	if a.state != nil && !a.behind && a.shared == nil {
		a.now = m.At(time.Now())
		a.state.Advance(a.now)
		return nil
	}
	var version uint64
	if a.state != nil {
		version = a.state.Version()
	}
	changes, err := a.store.Since(context.Background(), a.id, version)
	if err != nil {
		a.behind = true
		return err
	}
	if changes.Version < version { // the database was restored from a backup
		a.state = nil
		return a.catchUp()
	}
	if a.state == nil || changes.Cleared {
		a.state = project.New(a.id, a.read)
		a.waiters.reconsider()
	}
	if err := absorb(a.state, changes); err != nil {
		a.state = nil
		return err
	}
	if a.behind && changes.Version != version { // a commit that seemed to fail did not
		a.publish(a.summary())
	}
	a.behind, a.now = false, m.At(changes.Now)
	return nil
}

func (e *Engine) reader(scope string) project.Reader {
	return func(keys []string) ([][]byte, error) { return e.store.Get(context.Background(), scope, keys) }
}

func absorb(state *project.Project, changes persistence.Changes) error {
	state.Advance(m.At(changes.Now))
	records := make([]project.Record, len(changes.Records))
	for i, r := range changes.Records {
		records[i] = project.Record(r)
	}
	return state.Absorb(changes.Version, records)
}

// decide applies the calls to memory. Waiters come first at each turn, so no newcomer passes them.
func (a *projectActor) decide(calls []*projectCall) {
	clear(a.decided)
	a.decided = a.decided[:0]
	a.receipts = a.readReceipts(calls)
	defer func() { a.receipts = nil }()
	a.serveWaiters()
	for _, c := range calls {
		if a.apply(c); errors.Is(c.err, project.ErrWait) {
			a.waiters.add(c, a.now)
		} else {
			a.decided = append(a.decided, c)
		}
		a.serveWaiters()
	}
}

func (a *projectActor) apply(c *projectCall) {
	if c.err = c.ctx.Err(); c.err != nil {
		return
	}
	c.work.life = a.life
	c.reply, c.err = a.state.Apply(&c.work.Call)
	if claims, ok := c.reply.(*m.ClaimList); ok {
		claims.Waiting, claims.WaitingTotal = a.waiters.describe()
	}
}

// undecide returns the calls to decide again after a rollback. Waiters keep their places.
func (a *projectActor) undecide() (calls []*projectCall) {
	a.waiters.reconsider()
	for _, c := range a.decided {
		if c.work.served = false; !c.work.waiting() {
			calls = append(calls, c)
		}
	}
	return calls
}

func (a *projectActor) commit(deletion bool) error {
	batch := persistence.Batch{Clear: deletion}
	var summary *m.Summary
	if !deletion {
		unsaved := a.state.Unsaved()
		if unsaved == nil {
			a.state.Saved(a.state.Version())
			return nil
		}
		batch.Records = make([]persistence.Record, len(unsaved))
		for i, r := range unsaved {
			batch.Records[i] = persistence.Record(r)
		}
		summary = a.summary()
		batch.Summary, batch.Group = project.Encode(summary), repoName(summary.Repo)
	}
	began, version := time.Now(), a.state.Version()
	if err := a.store.Commit(context.Background(), a.id, version, batch); err != nil {
		return err
	}
	a.commitSeconds.observe(time.Since(began).Seconds())
	a.batchSize.observe(float64(len(a.decided)))
	if deletion {
		a.end()
		a.life, a.end = context.WithCancel(a.Engine.life)
		a.teacher.forget(a.id)
		a.state = project.New(a.id, a.read)
		a.waiters.reconsider()
	}
	a.state.Saved(version + 1)
	a.publish(summary)
	return nil
}

// summary is nil for a project that does not exist.
func (a *projectActor) summary() *m.Summary {
	if !a.state.Exists() {
		return nil
	}
	return new(a.state.Summary())
}

// publish tells the rest of the engine of a state that the store has.
func (a *projectActor) publish(summary *m.Summary) {
	a.catalog.update(a.id, a.state.Version(), summary)
	a.feed.changed(a.id)
}

func (a *projectActor) deliver() {
	for _, c := range a.decided {
		if errors.Is(c.err, project.ErrIndexing) {
			a.indexing = append(a.indexing, c)
		} else {
			a.waiters.remove(c)
			c.answer()
		}
	}
}

// startChore builds search indexes on another goroutine, so that other calls go on meanwhile.
func (a *projectActor) startChore(ctx actor.Context) {
	if len(a.indexing) == 0 || a.choreUnderWay {
		return
	}
	a.choreUnderWay = true
	root, self, done := ctx.ActorSystem().Root, ctx.Self(), choreDone{state: a.state}
	var chore func(project.Reader) error
	if a.state != nil {
		chore = a.state.Chore()
	}
	go func() {
		defer func() { root.Send(self, done) }()
		defer survive(a.id, func(err error) { done.err = err })
		if chore != nil {
			done.err = chore(a.reader(a.id))
		}
	}()
}
