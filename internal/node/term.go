package node

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"taskhelix/actors"
	"taskhelix/messages"
	"taskhelix/persistence"
	"taskhelix/transport/socket"
)

// A term is the time for which this process runs the engine.
type term struct {
	store    persistence.Store
	engine   *actors.Engine
	server   *socket.Server // nil if nobody can join
	life     context.Context
	end      context.CancelFunc
	sweeping sync.WaitGroup
}

func (n *Node) own(held *lock) (link, error) {
	store, err := n.Place.open(n.life, held)
	if err != nil {
		return nil, err
	}
	if err := persistence.CheckWhole(n.life, store); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", n.Place, err), store.Close())
	}
	t := &term{store: store, engine: actors.New(store, actors.Options{Model: n.Model})}
	t.life, t.end = context.WithCancel(context.Background())
	sweeper := &sweeper{asker: t, place: n.Place, own: n.Process(), nudges: make(chan struct{}, 1)}
	if !n.Place.Shared() {
		if listener, err := n.Place.listen(); err != nil {
			slog.Warn("no other process can use the store while this one runs", "error", err)
		} else {
			t.server = &socket.Server{Asker: t, Version: n.Version, Dropped: sweeper.nudge}
			t.server.Start(listener)
		}
	}
	if n.Role == Command {
		sweeper.sweep(t.life, false) // it will not be here later
	} else {
		t.sweeping.Go(func() { sweeper.run(t.life) })
	}
	return t, nil
}

// Ask sends on to the next owner what a stopping engine refuses, and the picks that wait in it.
func (t *term) Ask(ctx context.Context, caller messages.Caller, request messages.Request) (any, error) {
	if closed(t.Gone()) {
		return nil, socket.ErrGone
	}
	asking := ctx
	if pick, ok := request.(messages.PickTask); ok && pick.WaitSeconds > 0 && ctx.Err() == nil {
		// It is canceled before the engine closes, which would answer it early and keep that answer as its receipt.
		var cancel context.CancelFunc
		asking, cancel = context.WithCancel(t.life)
		defer cancel()
		defer context.AfterFunc(ctx, cancel)()
	}
	reply, err := t.engine.Ask(asking, caller, request)
	canceled := errors.Is(err, context.Canceled)
	switch {
	case canceled && ctx.Err() != nil:
		return nil, ctx.Err()
	case (canceled || messages.Busy.Is(err)) && closed(t.Gone()):
		return nil, socket.ErrGone
	}
	return reply, err
}

func (t *term) Gone() <-chan struct{} { return t.life.Done() }

func (t *term) Close() error {
	t.end()
	err := t.engine.Close()
	if t.server != nil {
		t.server.Close()
	}
	t.sweeping.Wait()
	return errors.Join(err, t.store.Close())
}
