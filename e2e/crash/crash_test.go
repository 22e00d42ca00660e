// Package crash_test kills the real binary under load, and compares the store with what its clients were told.
package crash_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"taskhelix/e2e/trial"
	"taskhelix/internal/testbin"
	"taskhelix/messages"
)

func TestMain(m *testing.M) { testbin.Main(m) }

func TestKillsUnderLoad(t *testing.T) { run(t, 1, (*rig).killUnderLoad) }

func TestKillsDuringAFold(t *testing.T) { run(t, 1, (*rig).killInFold) }

func TestKillsDuringATakeover(t *testing.T) { run(t, 3, (*rig).killInTakeover) }

func TestKillsDuringAnImport(t *testing.T) { run(t, 1, (*rig).killInImport) }

func TestKillsDuringCompact(t *testing.T) { run(t, 1, (*rig).killInCompact) }

// run makes attempts until enough kills have hit their situation. Each round has a new store, and ends with an audit.
func run(t *testing.T, processes int, attempt func(*rig) (hit bool)) {
	t.Parallel()
	rounds, hitsEach := trial.Size[uint64](1, 10), trial.Size(3, 10)
	tally, aim := new(trial.Tally), &aim{window: 20 * time.Millisecond}
	for round := range rounds {
		seed := trial.Seed(t) + round
		passed := t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := newRig(t, seed, processes, tally)
			r.aim = aim
			for hits, misses := 0, 0; hits < hitsEach && !t.Failed(); {
				for _, server := range r.servers {
					server.Start()
				}
				r.awaitWrites(10 + r.random.IntN(60))
				if attempt(r) {
					hits, misses = hits+1, 0
				} else if misses++; misses == 40 {
					t.Fatalf("%d kills in a row missed their moment", misses)
				}
				r.check()
			}
			if !t.Failed() {
				r.audit()
			}
		})
		if !passed {
			break
		}
	}
	t.Log(tally)
}

// An aim learns how long a situation lasts on this machine, so that kills cover all of it and few come too late.
type aim struct{ window time.Duration }

func (r *rig) takeAim() { time.Sleep(time.Duration(r.random.Int64N(int64(r.aim.window)))) }

type timing int

const (
	early timing = iota
	onTime
	late
)

func lateUnless(hit bool) timing {
	if hit {
		return onTime
	}
	return late
}

// score counts a kill, and corrects the aim.
func (r *rig) score(was timing, situation string) (hit bool) {
	factor := map[timing]float64{early: 1.5, onTime: 1.25, late: 0.5}[was]
	r.aim.window = min(max(time.Duration(float64(r.aim.window)*factor), 100*time.Microsecond), 5*time.Second)
	if was != onTime {
		situation = "that missed their moment"
	}
	r.Add("kills "+situation, 1)
	return was == onTime
}

func (r *rig) killUnderLoad() bool {
	time.Sleep(time.Duration(r.random.IntN(20_000)) * time.Microsecond)
	busy := r.inFlight.Load() > 0
	r.kill(r.servers[0].Kill)
	return r.score(lateUnless(busy), "with calls in flight")
}

func (r *rig) killInFold() bool {
	// More than the journal may hold unfolded.
	r.bulky.writeMany(200, strings.Repeat("Filler. ", 512))
	r.takeAim()
	r.kill(r.servers[0].Kill)
	return r.score(foldTiming(r.t, r.store.Path), "with a fold partly on disk")
}

// killInTakeover kills the owner, and then one of the processes that are racing to replace it.
func (r *rig) killInTakeover() bool {
	owner := trial.Owner(r.store, r.servers...)
	heirs := slices.DeleteFunc(slices.Clone(r.servers), func(s *trial.Server) bool { return s == owner })
	r.kill(owner.Kill)
	r.Add("kills of an owner that others had joined", 1)
	r.takeAim()
	vacant := r.store.Owner() == 0
	r.kill(heirs[r.random.IntN(len(heirs))].Kill)
	return r.score(lateUnless(vacant), "of a second process before any had taken over")
}

const importedTasks = 2000

// killInImport kills the importer, the server that it has joined, or an importer that owns the store.
func (r *rig) killInImport() bool {
	if r.imports == 0 { // an import is too long for the aim to find its end in a few kills
		began := time.Now()
		name, importer := r.startImport()
		importer.Wait()
		r.aim.window = time.Since(began)
		r.auditImport(name, true)
	}
	server, variant := r.servers[0], r.imports%3
	victim := []string{"an importer that had joined a server", "the server that an importer had joined", "an importer that owned the store"}[variant]
	if variant == 2 {
		r.kill(server.Kill)
		r.Add("kills to leave the store to an importer", 1)
	}
	name, importer := r.startImport()
	r.takeAim()
	if variant == 1 {
		hit := !importer.Exited()
		r.kill(server.Kill)
		if importer.Wait() != 0 {
			r.t.Fatalf("the import did not outlive its server: %s", importer.Stderr)
		}
		r.auditImport(name, true)
		return r.score(lateUnless(hit), "of "+victim)
	}
	r.kill(importer.Kill)
	code := importer.Wait()
	if code > 0 {
		r.t.Fatalf("the import failed: %s", importer.Stderr)
	}
	if variant == 0 {
		// The server may still be at work on it, so only the last audit can tell.
		r.ledger.expect(catalog, code == 0, projectFact(name, messages.Active, 0, importedTasks))
	} else {
		r.auditImport(name, code == 0)
	}
	return r.score(lateUnless(code != 0), "of "+victim)
}

func (r *rig) startImport() (name string, importer *testbin.Process) {
	r.imports++
	name, file := r.ledger.mark(), filepath.Join(r.t.TempDir(), "plan.md")
	var plan strings.Builder
	for n := range importedTasks {
		fmt.Fprintf(&plan, "- [ ] Part %d of %s\n", n, name)
	}
	if err := os.WriteFile(file, []byte(plan.String()), 0o600); err != nil {
		r.t.Fatal(err)
	}
	return name, testbin.Start(r.t, r.store.Command("import", file, "--name", name))
}

// auditImport wants the whole project once, or nothing of one that was not acknowledged. Then it deletes the project.
func (r *rig) auditImport(name string, acknowledged bool) {
	found := slices.DeleteFunc(r.projects(), func(s messages.Summary) bool { return s.Name != name })
	if len(found) == 0 && !acknowledged {
		r.Add("imports absent", 1)
		return
	}
	if len(found) != 1 {
		r.t.Fatalf("an import made %d projects", len(found))
	}
	tasks := trial.Export(r.store, found[0].ID).Tasks
	for n := range importedTasks {
		if len(tasks) != importedTasks || tasks[n].Title != fmt.Sprintf("Part %d of %s", n, name) {
			r.t.Fatalf("an import is not whole: it has %d tasks", len(tasks))
		}
	}
	r.Add("imports whole", 1)
	r.store.Must("delete", found[0].ID, "--yes")
}

func (r *rig) killInCompact() bool {
	r.bulky.writeMany(100, strings.Repeat("Filler. ", 256))
	copying := func() bool {
		drafts, _ := filepath.Glob(r.store.Path + ".partial-*")
		return len(drafts) > 0
	}
	command := testbin.Start(r.t, r.store.Command("compact"))
	for began := time.Now(); !copying() && !command.Exited() && time.Since(began) < testbin.Patience; {
		time.Sleep(200 * time.Microsecond)
	}
	r.takeAim()
	hit := copying()
	r.kill(r.servers[0].Kill)
	// The command takes over and compacts again, unless it is killed too.
	if r.random.IntN(2) == 0 {
		r.takeAim()
		r.kill(command.Kill)
	}
	if code := command.Wait(); code > 0 {
		r.t.Fatalf("compact failed: %s", command.Stderr)
	} else if code < 0 {
		r.Add("kills of the command too", 1)
	}
	return r.score(lateUnless(hit), "while the compacted copy was being made")
}
