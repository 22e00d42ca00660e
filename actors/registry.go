package actors

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/asynkron/protoactor-go/actor"
)

// An idle actor is evicted after idleLife; sooner, oldest first, while there are more than residentsKept.
const (
	idleLife        = 10 * time.Minute
	crowdedIdleLife = 2 * time.Second
	residentsKept   = 256
)

// A registry spawns actors on demand, and stops one only while nobody is using it.
// protoactor's own passivation loses the messages that race with it.
type registry struct {
	system     func() *actor.ActorSystem
	dispatcher actor.Dispatcher
	produce    func(id string) actor.Actor

	mu        sync.Mutex
	residents map[string]*resident
	sweeper   *time.Timer // runs while there are residents
	stopping  sync.WaitGroup
}

type resident struct {
	root     *actor.RootContext
	pid      *actor.PID
	users    int
	lastUsed time.Time
}

func (r *resident) send(message any) { r.root.Send(r.pid, message) }

// acquire keeps an actor alive until release.
func (r *registry) acquire(id string) *resident {
	r.mu.Lock()
	defer r.mu.Unlock()
	found := r.residents[id]
	if found == nil {
		root := r.system().Root
		found = &resident{root: root, pid: root.Spawn(actor.PropsFromProducer(func() actor.Actor { return r.produce(id) }, actor.WithDispatcher(r.dispatcher)))}
		if r.residents == nil {
			r.residents, r.sweeper = map[string]*resident{}, time.AfterFunc(idleLife, r.sweep)
		}
		if r.residents[id] = found; len(r.residents) == 1 || len(r.residents) == residentsKept+1 {
			r.schedule()
		}
	}
	found.users++
	return found
}

func (r *registry) release(found *resident) {
	now := time.Now()
	r.mu.Lock()
	found.users--
	found.lastUsed = now
	r.mu.Unlock()
}

// nudge sends a message that may be lost to the live actor with this id, or to all for "".
func (r *registry) nudge(id string, message any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if found := r.residents[id]; found != nil {
		found.send(message)
	} else if id == "" {
		for _, found := range r.residents {
			found.send(message)
		}
	}
}

func (r *registry) size() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.residents)
}

func (r *registry) schedule() {
	if len(r.residents) > residentsKept {
		r.sweeper.Reset(crowdedIdleLife / 2)
	} else if len(r.residents) > 0 {
		r.sweeper.Reset(idleLife / 10)
	}
}

func (r *registry) sweep() {
	r.mu.Lock()
	defer r.mu.Unlock()
	oldestFirst := slices.SortedFunc(maps.Keys(r.residents), func(a, b string) int {
		return r.residents[a].lastUsed.Compare(r.residents[b].lastUsed)
	})
	for _, id := range oldestFirst {
		idle := time.Since(r.residents[id].lastUsed)
		if r.residents[id].users == 0 && (idle >= idleLife || idle >= crowdedIdleLife && len(r.residents) > residentsKept) {
			r.evict(id)
		}
	}
	r.schedule()
}

// An eviction is an actor's last message. It stops itself, having let go of what it holds.
type eviction struct{ done func() }

func (r *registry) evict(id string) {
	r.stopping.Add(1)
	r.residents[id].send(eviction{r.stopping.Done})
	delete(r.residents, id)
}

// close is called once nobody is using any actor.
func (r *registry) close() {
	r.mu.Lock()
	for id := range r.residents {
		r.evict(id)
	}
	if r.sweeper != nil {
		r.sweeper.Stop()
	}
	r.mu.Unlock()
	r.stopping.Wait()
}
