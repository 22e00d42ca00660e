package actors

import "sync/atomic"

const (
	// mailboxTurn is how many messages an actor takes before it lets other goroutines run.
	mailboxTurn     = 300
	idleWorkersKept = 128
)

// workers run mailboxes on goroutines that stay. protoactor's own dispatcher starts one each time
// an actor wakes, whose stack must then grow again through the rules and the encoder.
type workers struct {
	jobs chan func()
	idle atomic.Int32
	stop <-chan struct{}
}

func (*workers) Throughput() int { return mailboxTurn }

func (w *workers) Schedule(job func()) {
	select {
	case w.jobs <- job:
	default:
		go w.work(job)
	}
}

func (w *workers) work(job func()) {
	for {
		job()
		if w.idle.Add(1) > idleWorkersKept {
			w.idle.Add(-1)
			return
		}
		select {
		case job = <-w.jobs:
			w.idle.Add(-1)
		case <-w.stop:
			return
		}
	}
}
