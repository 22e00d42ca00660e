package trial

import (
	"context"
	cryptorand "crypto/rand"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"taskhelix/internal/testbin"
	"taskhelix/messages"
)

// A Contest has agents fight over a few tasks and one budget, and checks that the history is linearizable.
type Contest struct {
	// Clients all have one key, which has no budget and may set budgets.
	Clients []Client
	// Payers all have the key named PayingKey, which nothing else uses.
	Payers    []Client
	PayingKey string
	Seed      uint64
}

const (
	contenders = 8
	namesakes  = 2 // contenders to a name
	spenders   = 3
	prizes     = 6 // tasks in play at a time

	shortLease, longLease = time.Second, 4 * time.Minute
	// prizeLife retires a task that nobody can finish, as when its token was lost with a reply.
	prizeLife = 3 * time.Second
	takeover  = "takeovers"
)

// A run that lacks any of these has proved too little, so it goes on.
var wantedInContest = []string{
	takeover, "pick: ok", "pick: conflict", "renew: ok", "complete: ok", "complete: conflict", "release: ok",
	"accept: ok", "accept: conflict", "read: ok", "paid write: ok", "paid read: budget_exhausted", "read the budget: ok",
}

type contest struct {
	Contest
	*History
	t    testing.TB
	ctx  context.Context // ends when the contenders should stop; their calls outlast it
	repo string

	mu     sync.Mutex
	prizes [prizes]*prize
}

// A prize is a task in play, and what the contenders tell each other about it.
type prize struct {
	id      string
	retires time.Time
	offered handoff
	last    op // the latest write that succeeded
}

// Run calls disturb, on the test's goroutine, while the agents work. They go on until it has returned
// and every kind of outcome has been seen. Then Run checks the history, and returns its counts.
func (c Contest) Run(t testing.TB, disturb func(*History)) *Tally {
	t.Helper()
	ctx, stop := context.WithCancel(t.Context())
	run := &contest{Contest: c, History: &History{began: time.Now()}, t: t, ctx: ctx, repo: newRepo()}
	if reply := Insist(ctx, c.Clients, "budget_set", testbin.Args{"api_key": c.PayingKey, "total": firstBudget}); reply.Outcome != OK {
		t.Fatalf("budget_set: %s", reply.Text)
	}
	func() {
		var agents sync.WaitGroup
		defer agents.Wait()
		defer stop()
		for n := range contenders + spenders {
			a := &contender{contest: run, number: n, random: rand.New(rand.NewPCG(c.Seed, uint64(n))), held: map[*prize]holding{}}
			agents.Go(a.run)
		}
		disturb(run.History)
		for began := time.Now(); len(run.Missing(wantedInContest...)) > 0 && time.Since(began) < testbin.Patience && !t.Failed(); {
			time.Sleep(retryPause)
		}
	}()
	run.check(t)
	if missing := run.Missing(wantedInContest...); len(missing) > 0 {
		t.Fatalf("the run never saw %q:%s", missing, &run.Tally)
	}
	return &run.Tally
}

type contender struct {
	*contest
	number int
	random *rand.Rand
	held   map[*prize]holding
}

// A holding is the last claim that a contender was granted. It keeps using the token after the claim has ended.
type holding struct {
	token      string
	awayUntil  time.Time
	surelyOver bool
}

func (a *contender) run() {
	for a.ctx.Err() == nil && !a.t.Failed() {
		if a.number >= contenders {
			a.spend()
		} else if p := a.choosePrize(); p != nil {
			a.contend(p)
		}
		time.Sleep(time.Duration(a.random.IntN(2000)) * time.Microsecond)
	}
}

func (a *contender) chance(percent int) bool { return a.random.IntN(100) < percent }

func (a *contender) choosePrize() *prize {
	slot := a.random.IntN(prizes)
	a.mu.Lock()
	p := a.prizes[slot]
	current := p != nil && time.Now().Before(p.retires)
	a.mu.Unlock()
	if current {
		return p
	}
	var added answer
	if err := Insist(a.ctx, Rotated(a.Clients, a.number), "task_add", testbin.Args{"project_id": a.repo, "title": "Prize"}).Decode(&added); err != nil {
		if a.ctx.Err() == nil {
			a.t.Errorf("task_add: %v", err)
		}
		return nil
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.prizes[slot] == p {
		a.prizes[slot] = &prize{id: added.ID, retires: time.Now().Add(prizeLife)}
	}
	return a.prizes[slot]
}

func (a *contender) contend(p *prize) {
	mine := a.held[p]
	if time.Now().Before(mine.awayUntil) {
		return
	}
	a.mu.Lock()
	offered := p.offered
	a.mu.Unlock()

	o := op{task: p.id, agent: fmt.Sprint("agent-", a.number/namesakes), lease: longLease}
	if a.chance(25) {
		o.lease = shortLease
	}
	switch roll := a.random.IntN(1000); {
	case mine.token != "" && (!mine.surelyOver || a.chance(30)) && roll < 800:
		o.token = mine.token
		o.verb = []verb{renew, release, release, offer, offer, complete}[a.random.IntN(6)]
	case roll < 4: // by name alone; rare, or no lease would run out
		o.verb = []verb{release, complete}[roll%2]
	case roll < 150 && offered.id != "":
		o.verb, o.handoff = accept, offered
	case roll < 700:
		o.verb = pick
	default:
		o.verb = look
	}
	o = a.perform(a.Clients, o)

	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case o.outcome != OK:
		if o.token != "" {
			a.held[p] = holding{token: o.token, surelyOver: o.outcome != Unknown && o.outcome != Unsent}
		}
	case o.verb == complete:
		p.retires = time.Now().Add(20 * time.Millisecond) // time for some late calls
	case o.verb == offer:
		p.offered = handoff{o.answer.ID, o.agent, o.token}
	case o.answer.Claim != "":
		granted := holding{token: o.answer.Claim}
		if o.verb == pick && o.lease == shortLease { // it comes back just as the lease runs out, or later
			granted.awayUntil = time.Now().Add(shortLease + time.Duration(a.random.IntN(100)-10)*time.Millisecond)
		}
		a.held[p] = granted
	}
	if o.outcome == OK && o.verb != look {
		if o.verb == pick && p.last.verb == pick && o.to-p.last.from >= p.last.lease {
			a.Add(takeover, 1)
		}
		p.last = o
	}
}

func (a *contender) spend() {
	switch roll := a.random.IntN(100); {
	case roll < 4:
		a.perform(a.Clients, op{verb: setBudget, total: a.random.Int64N(firstBudget)})
	case roll < 40:
		a.perform(a.Clients, op{verb: lookAtBudget})
	case roll < 60:
		a.perform(a.Payers, op{verb: paidWrite})
	default:
		a.perform(a.Payers, op{verb: paidRead})
	}
}

func (c *contest) request(o op) (tool string, args testbin.Args) {
	seconds := int(o.lease.Seconds())
	switch o.verb {
	case pick:
		return "task_pick", testbin.Args{"agent": o.agent, "task_id": o.task, "lease_seconds": seconds}
	case renew:
		return "claim-manage", testbin.Args{"agent": o.agent, "task_id": o.task, "claim": o.token, "lease_seconds": seconds}
	case release:
		return "claim-manage", testbin.Args{"agent": o.agent, "task_id": o.task, "claim": o.token, "release": true}
	case complete:
		return "task_complete", testbin.Args{"agent": o.agent, "task_id": o.task, "claim": o.token, "evidence": "Done."}
	case offer:
		return "handoff-write", testbin.Args{"agent": o.agent, "task_id": o.task, "claim": o.token, "summary": "Yours."}
	case accept:
		return "handoff-write", testbin.Args{"agent": o.agent, "id": o.handoff.id, "status": "accepted"}
	case look:
		return "task-read", testbin.Args{"id": o.task, "limit": 1}
	case setBudget:
		return "budget_set", testbin.Args{"api_key": c.PayingKey, "total": o.total}
	case lookAtBudget:
		return "budget_status", testbin.Args{"api_key": c.PayingKey}
	case paidRead:
		return "project_list", testbin.Args{"limit": 1}
	case paidWrite:
		return "project_log", testbin.Args{"project_id": c.repo, "message": "Paid for."}
	}
	panic(o.verb)
}

// perform makes an op's call and records it. Half of the writes have a request_id, and are repeated if their reply is lost.
func (a *contender) perform(clients []Client, o op) op {
	ctx := a.t.Context()
	clients = Rotated(clients, a.random.IntN(len(clients)))
	tool, args := a.request(o)
	reads, paid := o.verb == look || o.verb == lookAtBudget, o.verb == paidRead || o.verb == paidWrite
	repeatable := !reads && !paid && a.chance(50)
	if repeatable {
		args["request_id"] = cryptorand.Text()
	}
	o.client, o.from = a.number, a.now()
	reply := Send(ctx, clients[0], tool, args)
	lost := o
	lost.outcome, lost.to = Unknown, never

	if reply.Outcome == Unknown && repeatable {
		a.Add("writes repeated under their request_id", 1)
		// A refusal leaves no receipt, so the first attempt could still take effect.
		if reply = Insist(ctx, clients, tool, args); reply.Outcome != OK {
			a.record(lost)
		}
	} else if reply.Outcome == Unknown && !reads {
		a.Add("writes and charges of unknown outcome", 1)
		lost.claim = a.record(lost)
		if o.verb == pick {
			lost.verb = giveBack
			a.record(lost)
		} else if paid && strings.Contains(reply.Text, "["+string(messages.Busy)+"]") {
			lost.verb = refund
			a.record(lost)
		}
	}
	o.to, o.outcome = a.now(), reply.Outcome
	if !reply.Answered() {
		// Each unknown outcome can double the search, so wait for a server that answers.
		Insist(a.ctx, Rotated(a.Clients, a.number), "project_list", testbin.Args{"limit": 1})
		return o
	}
	if o.outcome == OK && !paid {
		if err := reply.Decode(&o.answer); err != nil {
			a.t.Errorf("%s: %v in %s", tool, err, reply.Text)
		}
	}
	a.record(o)
	a.Add(fmt.Sprintf("%s: %s", o.verb, o.outcome), 1)
	a.Add("calls answered", 1)
	return o
}
