// Package project holds one project's state and every rule about it.
// It does no I/O, reads no clock and starts no goroutine: it is handed the time, and a Reader for paged history.
//
// Apply runs a request against memory. Its changes can be undone until Saved says that the store has them.
package project

import (
	"errors"
	"maps"
	"reflect"
	"slices"

	m "taskhelix/messages"
)

// A Project is not safe for concurrent use.
type Project struct {
	id      string
	version uint64 // of the store's scope, as last loaded or saved
	now     m.Time

	// What is stored.
	about    table[about]
	tally    tally
	tasks    table[task]
	threads  table[thread]
	memories table[m.Memory]
	handoffs table[handoff]
	signals  table[signal]
	notices  table[notice]
	history  history

	// What is derived from it, and kept current as rows change.
	graph
	leases          leases
	memoryCodes     map[string]int
	pendingHandoffs pendingHandoffs
	openSignals     set
	reporters       int // threads that have reported
	indexes         indexes
	noticed         map[string]readMark // by identity

	changes    []change
	savedTally tally

	// The request in hand.
	call    *Call
	freed   []int // tasks that have become ready
	briefed bool  // the reply quotes the guidance
}

// New returns a project that does not exist until it absorbs records or is written to.
func New(id string, read Reader) *Project {
	p := &Project{id: id, history: history{read: read}, graph: newGraph()}
	p.about = table[about]{kind: aboutKind}
	p.tasks = table[task]{kind: taskKind, changed: p.taskChanged}
	p.threads = table[thread]{kind: threadKind, changed: p.threadChanged}
	p.memories = table[m.Memory]{kind: memoryKind, changed: p.memoryChanged}
	p.handoffs = table[handoff]{kind: handoffKind, changed: p.handoffChanged}
	p.signals = table[signal]{kind: signalKind, changed: p.signalChanged}
	p.notices = table[notice]{kind: noticeKind}
	p.leases = leases{nodes: &p.nodes, processes: map[string]int{}}
	p.memoryCodes, p.noticed = map[string]int{}, map[string]readMark{}
	return p
}

// A Call is a request and what the engine knows about it.
type Call struct {
	Caller  m.Caller
	Request m.ProjectRequest
	// Founding lets the call make the project if it does not exist.
	Founding *Founding
	// Patient lets a pick be refused with ErrWait instead of being told that nothing is ready.
	Patient bool
	// BorrowedName says that the caller's agent name is that of another key. Only a SettleHandoff needs it.
	BorrowedName bool
	// Meaning answers a NeedsMeaning.
	Meaning *Meaning
	// Finish, if Apply sets it, completes the reply. It is slow, and is run outside the actor after the commit.
	Finish func(Reader) error
}

// A Founding describes the project that a call may make.
type Founding struct {
	Repo    string
	Backlog bool
}

// ErrWait answers a Patient pick that has nothing yet. Apply it again when CanServe says so.
var ErrWait = errors.New("nothing is ready")

// Apply answers a call. One that returns an error has changed nothing.
func (p *Project) Apply(call *Call) (m.Enveloped, error) {
	p.call, p.freed, p.briefed, p.history.fault = call, p.freed[:0], false, nil
	mark, tallyBefore := len(p.changes), p.tally
	reply, keep, err := p.answer()
	if p.history.fault != nil {
		err = p.history.fault
	}
	if err != nil || !keep {
		p.undoTo(mark)
		p.tally = tallyBefore
	}
	p.call = nil
	if err != nil {
		return nil, err
	}
	return reply, nil
}

func (p *Project) answer() (reply m.Enveloped, keep bool, err error) {
	request := p.call.Request
	handle, ok := handlers[reflect.TypeOf(request)]
	if !ok {
		return nil, false, m.Internal.Errorf("No rule handles %T. Please report this.", request)
	}
	if err := checkCaller(p.call.Caller); err != nil {
		return nil, false, err
	}
	receipt, err := p.openReceipt()
	if err != nil || receipt.replay != nil {
		return receipt.replay, false, err
	}
	founded := !p.Exists()
	if founded {
		if err := p.found(); err != nil {
			return nil, false, err
		}
	}

	mark := len(p.changes)
	if reply, err = handle(p, request); err != nil {
		return nil, false, err
	}
	changed := len(p.changes) > mark
	reply.Cover().Project = p.ref()
	if start, ok := request.(m.StartProject); ok && start.DryRun || founded && !changed {
		return reply, false, nil
	}
	if changed {
		p.tally.UpdatedAt = p.now
	}
	reply.Cover().Notices = p.deliverNotices(changed)
	return reply, true, p.keepReceipt(receipt, reply, changed)
}

// found makes the project. A backlog that is only read is made too, and undone afterwards, so it reads as empty.
func (p *Project) found() error {
	founding := p.call.Founding
	if founding == nil {
		return NoSuchProject(p.id)
	}
	a := &about{Repo: founding.Repo, Backlog: founding.Backlog, Order: m.Declared, CreatedAt: p.now, Life: p.version}
	if a.Backlog {
		a.Name = a.Repo
	}
	put(p, &p.about, 1, a)
	return nil
}

// NoSuchProject is also the answer for a project that the caller may not see.
func NoSuchProject(name string) error {
	return m.NotFound.Errorf("There is no project %s. List the projects to see what there is.", quote(name))
}

// Exists reports whether the project has been made, and not deleted.
func (p *Project) Exists() bool { return p.info() != nil }

func (p *Project) info() *about { return p.about.get(1) }

func (p *Project) ref() m.ProjectRef {
	a := p.info()
	return m.ProjectRef{ID: p.id, Name: a.Name, Repo: a.Repo, Backlog: a.Backlog}
}

// Advance moves the project's clock, which never runs backwards, and lets leases and handoffs lapse.
func (p *Project) Advance(now m.Time) {
	p.now = max(p.now, now)
	p.lapseLeases()
	p.lapseHandoffs()
}

// Summary describes a project that exists.
func (p *Project) Summary() m.Summary {
	a := p.info()
	s := m.Summary{
		ID: p.id, Name: a.Name, Repo: a.Repo, Backlog: a.Backlog, State: m.Active, PRDPath: a.Path,
		Counts: p.counts, Signals: len(p.openSignals), Handoffs: len(p.pendingHandoffs.all),
		CreatedAt: a.CreatedAt, UpdatedAt: p.tally.UpdatedAt, FirstLeaseEnd: p.NextLeaseEnd(),
	}
	if stale := p.facets.get(staleFacet, ""); !stale.IsEmpty() {
		s.FirstLeaseEnd = p.task(int(stale.Minimum())).Claim.ExpiresAt
	}
	if len(p.leases.processes) > 0 {
		s.Processes = slices.Sorted(maps.Keys(p.leases.processes))
	}
	if a.Merged {
		s.State = m.Merged
	} else if s.Signals > 0 {
		s.State = m.Stuck
	}
	return s
}
