package trial

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"taskhelix/internal/testbin"
	"taskhelix/messages"
)

// A Swarm drains a dependency graph while some of its agents die holding claims.
// Every call is repeated under a request_id until it is answered, so servers may come and go.
type Swarm struct {
	Clients []Client       // all with one key
	Store   *testbin.Store // to export from
	Agents  int            // alive at a time; half of them share one name
	Tasks   int            // below 2,000, some kind of death may never happen, which fails the run
	Seed    uint64
}

// A fate is what an agent does with a claim.
type fate string

const (
	finishes         fate = "finishes"
	vanishes         fate = "never returns"
	races            fate = "returns as its lease ends"
	returnsWithToken fate = "returns after the takeover, with its token"
	returnsByName    fate = "returns after the takeover, without its token"

	deathsInHundred = 8
	layers          = 6
	sharedName      = "worker"
)

var deaths = []fate{vanishes, races, returnsWithToken, returnsByName, returnsByName}

// A grant is a claim as the agent that got it saw it.
type grant struct {
	code, task, agent, token string
	fate                     fate
	at, expires              messages.Time // by the store's clock
	received                 time.Time
}

// An attempt is a call to task_complete.
type attempt struct {
	*grant
	evidence  string
	withToken bool
	sent      time.Time
	outcome   Outcome
}

type swarm struct {
	Swarm
	Tally
	t       testing.TB
	ctx     context.Context
	stop    context.CancelFunc
	running sync.WaitGroup
	repo    string
	needs   map[string][]string // by code

	mu       sync.Mutex
	grants   map[string][]*grant
	attempts map[string][]attempt
	haunting map[string][]*grant // of the dead that wait for a takeover
	progress time.Time
}

// Run calls disturb, if it is not nil, on the test's goroutine while the agents work; the function that it
// is given counts the completed tasks. Run then audits the agents' records and an export, and returns the counts.
func (s Swarm) Run(t testing.TB, disturb func(completed func() int)) *Tally {
	t.Helper()
	run := &swarm{
		Swarm: s, t: t, repo: newRepo(), needs: map[string][]string{},
		grants: map[string][]*grant{}, attempts: map[string][]attempt{}, haunting: map[string][]*grant{},
	}
	run.ctx, run.stop = context.WithCancel(t.Context())
	func() {
		defer run.running.Wait()
		defer run.stop()
		run.plan()
		run.progress = time.Now()
		for n := range s.Agents {
			run.running.Go(func() { run.work(n) })
		}
		if disturb != nil {
			disturb(func() int { return run.Count(completions) })
		}
		run.running.Wait()
	}()
	run.audit(Export(s.Store, run.repo))
	return &run.Tally
}

// plan writes the graph. Priorities are random, so only the dependencies keep a task from going first.
func (s *swarm) plan() {
	s.t.Helper()
	random, width := rand.New(rand.NewPCG(s.Seed, 0)), (s.Tasks+layers-1)/layers
	code := func(n int) string { return fmt.Sprint("N-", n) }
	var tasks []testbin.Args
	for n := range s.Tasks {
		var needs []string
		if layer := n / width; layer > 0 {
			needs = append(needs, code((layer-1)*width+random.IntN(width)))
			for range random.IntN(3) {
				needs = append(needs, code(random.IntN(layer*width)))
			}
		}
		s.needs[code(n)] = slices.Compact(slices.Sorted(slices.Values(needs)))
		tasks = append(tasks, testbin.Args{"code": code(n), "title": fmt.Sprint("Build part ", n), "depends_on": s.needs[code(n)], "priority": 1 + random.IntN(5)})
	}
	for batch := range slices.Chunk(tasks, 1000) {
		if reply := Insist(s.ctx, s.Clients, "task-write", testbin.Args{"project_id": s.repo, "tasks": batch}); reply.Outcome != OK {
			s.t.Fatalf("writing the graph: %s", reply.Text)
		}
	}
}

func (s *swarm) fail(format string, args ...any) {
	if s.ctx.Err() == nil {
		s.stop()
		s.t.Errorf(format, args...)
	}
}

// An offered is the reply to a pick.
type offered struct {
	Claim        string
	ExpiresAt    messages.Time `json:"expires_at"`
	Task         messages.Task
	NothingReady messages.Verdict `json:"nothing_ready"`
}

// work is one seat in the swarm: when its agent dies, another takes its place.
func (s *swarm) work(seat int) {
	random, clients := rand.New(rand.NewPCG(s.Seed, uint64(1+seat))), Rotated(s.Clients, seat)
	for life := 0; s.ctx.Err() == nil; {
		agent, destiny, lease := sharedName, finishes, testbin.Patience
		if seat%2 == 1 {
			agent = fmt.Sprintf("agent-%d-%d", seat, life)
		}
		if random.IntN(100) < deathsInHundred {
			destiny, lease = deaths[random.IntN(len(deaths))], shortLease
		}
		var got offered
		args := testbin.Args{"project_id": s.repo, "agent": agent, "wait_seconds": 5, "lease_seconds": int(lease.Seconds())}
		if err := Insist(s.ctx, clients, "task_pick", args).Decode(&got); err != nil {
			s.fail("task_pick: %v", err)
		} else if got.NothingReady == messages.AllDone {
			return
		} else if got.Claim == "" && s.stalled() {
			s.fail("the swarm has stalled: %s", got.NothingReady)
		}
		for got.Claim != "" {
			g := &grant{got.Task.Code, got.Task.ID, agent, got.Claim, destiny, got.ExpiresAt.Add(-lease), got.ExpiresAt, time.Now()}
			// The former holders return now, while there is a claim for them to trample.
			for _, ghost := range s.granted(g) {
				s.complete(clients, ghost, ghost.fate == returnsWithToken, false)
			}
			got = offered{}
			switch destiny {
			case finishes:
				next, outcome := random.IntN(4) == 0, conflict
				if random.IntN(4) == 0 {
					got, outcome = s.complete(clients, g, false, next)
				}
				if outcome != OK {
					got, _ = s.complete(clients, g, true, next)
				}
				continue
			case races:
				pause, withToken := lease-time.Duration(random.IntN(40))*time.Millisecond, random.IntN(2) == 0
				s.running.Go(func() {
					time.Sleep(pause)
					s.complete(clients, g, withToken, false)
				})
			}
			life++
		}
	}
}

func (s *swarm) stalled() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return time.Since(s.progress) > 3*testbin.Patience
}

// granted records a grant, and returns those of the dead that were waiting for it.
func (s *swarm) granted(g *grant) (ghosts []*grant) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.grants[g.code] = append(s.grants[g.code], g)
	ghosts, s.haunting[g.code] = s.haunting[g.code], nil
	if g.fate == returnsWithToken || g.fate == returnsByName {
		s.haunting[g.code] = []*grant{g}
	}
	return ghosts
}

func (s *swarm) complete(clients []Client, g *grant, withToken, next bool) (offered, Outcome) {
	a := attempt{grant: g, evidence: fmt.Sprintf("Done under %s, token given: %t.", g.token, withToken), withToken: withToken, sent: time.Now()}
	args := testbin.Args{"task_id": g.task, "agent": g.agent, "evidence": a.evidence, "next": next}
	if withToken {
		args["claim"] = g.token
	}
	var finished struct{ Next offered }
	reply := Insist(s.ctx, clients, "task_complete", args)
	if err := reply.Decode(&finished); err != nil && reply.Outcome != conflict {
		s.fail("task_complete: %v", err)
	}
	a.outcome = reply.Outcome
	s.mu.Lock()
	defer s.mu.Unlock()
	s.attempts[g.code] = append(s.attempts[g.code], a)
	if a.outcome == OK {
		s.progress = time.Now()
		s.Add(completions, 1)
	}
	return finished.Next, a.outcome
}
