// Package actors is the engine: an actor for each project and each API key, over one store.
// It orders and batches calls, and answers them once their changes are on disk. The rules are in internal/project.
package actors

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	m "taskhelix/messages"
	"taskhelix/persistence"
)

// Options may be left empty.
type Options struct {
	// Model gives searches and prompts the meaning of texts. Without it they go by keywords.
	Model Model
}

// An Engine is a messages.Asker.
type Engine struct {
	store  persistence.Store
	shared persistence.Shared // nil unless other servers write to the store too

	gate     gate
	projects registry
	budgets  registry
	catalog  catalog
	keys     keyring
	feed     feed
	teacher  *teacher
	turns    turns
	told     chan string // by other servers, until it is heard

	commitSeconds, batchSize histogram

	starting sync.Mutex // so that two starts from one file make one project

	life       context.Context // ends when Close begins
	end        context.CancelFunc
	background sync.WaitGroup
}

// New starts an engine. It reads nothing until it is asked something.
func New(store persistence.Store, options Options) *Engine {
	e := &Engine{store: store}
	e.shared, _ = store.(persistence.Shared)
	e.life, e.end = context.WithCancel(context.Background())

	// Making the system takes milliseconds that a handshake should not wait for.
	system := sync.OnceValue(func() *actor.ActorSystem {
		return actor.NewActorSystem(actor.WithLoggerFactory(func(*actor.ActorSystem) *slog.Logger {
			return slog.New(slog.DiscardHandler) // it would log whole messages
		}))
	})
	pool := &workers{jobs: make(chan func()), stop: e.life.Done()}
	e.projects = registry{system: system, dispatcher: pool, produce: e.newProjectActor}
	e.budgets = registry{system: system, dispatcher: pool, produce: e.newBudgetActor}
	if e.shared == nil { // a charge waits for no disk, so it is cheaper to count than to hand over
		e.budgets.dispatcher = actor.NewSynchronizedDispatcher(mailboxTurn)
	}
	e.catalog = catalog{store: store, shared: e.shared != nil}
	e.keys = keyring{store: store, shared: e.shared != nil}
	e.feed = feed{epoch: randomLetters(8)}
	e.teacher = newTeacher(options.Model, store, &e.background)
	e.commitSeconds.bounds = []float64{.0001, .00025, .0005, .001, .0025, .005, .01, .025, .05, .1, .25, 1, 5}
	e.batchSize.bounds = []float64{1, 2, 4, 8, 16, 32, 64, 128, 256, 1024}
	if e.shared != nil {
		e.follow()
	}
	return e
}

// Close refuses new calls, ends waits, and returns when every call has its answer. It leaves the store open.
func (e *Engine) Close() error {
	e.end()
	e.gate.close()
	e.projects.close()
	e.budgets.close()
	e.background.Wait()
	return nil
}

// Ask answers a request. If ctx ends first, a call that has not been applied is dropped;
// one that has is still answered, so that the transport can give back a claim that it cannot deliver.
func (e *Engine) Ask(ctx context.Context, caller m.Caller, request m.Request) (reply any, err error) {
	began := time.Now()
	pass, err := e.gate.enter(caller.Key, request)
	if err != nil {
		return nil, err
	}
	defer e.gate.leave(pass)
	defer survive("engine", func(bug error) { reply, err = nil, bug })

	var where route
	who, err := e.keys.visitor(ctx, caller, request)
	if aimed, ok := request.(m.ProjectRequest); ok && err == nil {
		reply, where, err = e.askProject(ctx, who, aimed)
	} else if err == nil {
		reply, err = e.askEngine(ctx, who, request)
	}
	if err != nil {
		if reply = nil; !errors.Is(err, ctx.Err()) {
			err = m.AsError(err)
		}
	}
	e.feed.record(caller, request, where, reply, err, began)
	return reply, err
}

// askEngine answers what is for no one project.
func (e *Engine) askEngine(ctx context.Context, who visitor, request m.Request) (any, error) {
	switch r := request.(type) {
	case m.Charge, m.SetBudget, m.GetBudget:
		return e.askBudget(ctx, who, request)
	case m.ListBudgets:
		return e.listBudgets(ctx, who)
	case m.Authenticate:
		return e.keys.authenticate(ctx, r)
	case m.CreateKey:
		return e.keys.create(ctx, r)
	case m.RevokeKey:
		return e.keys.revoke(ctx, r)
	case m.ListKeys:
		return e.keys.list(ctx)
	case m.OpenSession:
		return e.setSession(ctx, r.Session, r.Seal)
	case m.GetSession:
		return e.getSession(ctx, r)
	case m.CloseSession:
		return e.setSession(ctx, r.Session, "")
	case m.Tell:
		return e.tell(ctx, r)
	case m.Hear:
		return e.hear(ctx)
	case m.ListProjects:
		return e.listProjects(ctx, who, r)
	case m.Watch:
		return e.watch(ctx, who, r)
	case m.GetStats:
		return e.stats(ctx, who, r)
	case m.Ping:
		_, err := e.store.Size(ctx)
		return &m.Done{}, err
	case m.ListProcesses:
		return e.listProcesses(ctx)
	case m.Backup:
		return e.maintain(ctx, func(file persistence.File) error { return file.Backup(ctx, r.Path) })
	case m.Compact:
		return e.maintain(ctx, func(file persistence.File) error { return file.Compact(ctx) })
	case m.Check:
		return e.check(ctx)
	}
	return nil, m.Internal.Errorf("The engine does not know the request %T. Please report this.", request)
}
