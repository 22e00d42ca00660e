// Package planted_test shows that each harness can fail. It builds the product with one bug at a time,
// through go's -overlay flag, and expects the harness's short run to name that bug.
package planted_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"taskhelix/e2e/trial"
)

const root = "../.."

// An edit replaces text that its file has exactly once.
type edit struct{ file, old, new string }

type bug struct {
	name          string
	harness, test string // a folder, from e2e, and a pattern for -run
	verdict       string // a pattern that the failure must match
	edits         []edit
}

var bugs = []bug{
	{"a parent is ready before its children", "model", "TestToolsAgreeWithTheModel", `the model`, []edit{
		{"internal/project/graph.go", " && d.openChildren == 0", ""},
	}},

	{"a shared name ends a later holder's claim", "swarm", "TestASwarm", `completed by a former holder`, []edit{
		{"internal/project/claims.go", "return c.heldBy(&p.call.Caller) && !c.needsToken()", "return c.heldBy(&p.call.Caller)"},
	}},
	{"any token will do", "swarm", "TestASwarm", `completed by a former holder`, []edit{
		{"internal/project/claims.go", "return token == c.Token", "return true"},
	}},
	{"dependencies hold nothing back", "swarm", "TestASwarm", `claimed before its dependency`, []edit{
		{"internal/project/graph.go", "canStart() bool { return ", "canStart() bool { return true || "},
	}},

	{"a namesake takes a live claim", "linear", "TestOneServer", `history of task_\S+ is not linearizable`, []edit{
		{"internal/project/claims.go", "if !p.node(n).stale {", "if !p.node(n).stale && !old.heldBy(&p.call.Caller) {"},
	}},
	{"an old handoff takes a later holder's claim", "linear", "TestSeveralProcesses", `history of task_\S+ is not linearizable`, []edit{
		{"internal/project/handoffs.go", "(c.Token == h.Token ||", "(true ||"},
	}},
	{"a budget allows one call too many", "linear", "TestOneServer", `history of the budget is not linearizable`, []edit{
		{"actors/budget.go", "b.Spent >= b.Total", "b.Spent > b.Total"},
	}},

	{"a write is acknowledged before it is on disk", "crash", "TestKillsUnderLoad", `rests on acknowledged writes failed|0 times, not 1`, []edit{
		{"persistence/bolt/commit.go", "if batch.Lazy && ", `if (batch.Lazy || scope[0] == 'p') && `},
	}},
	{"no receipt is kept", "crash", "TestKillsUnderLoad", `a repeat of|rests on acknowledged writes failed|2 times, not 1`, []edit{
		{"internal/project/receipts.go", `if r.key == "" || `, `if true || `},
	}},
	{"a write does not take its charge to the disk", "crash", "TestKillsUnderLoad", `must have spent from`, []edit{
		{"persistence/bolt/writer.go", "lazy := s.takeLazy()", "var lazy *table\nif s.closed { lazy = s.takeLazy() }"},
	}},
	{"a fold is marked done after its first step", "crash", "TestKillsDuringAFold", `is not sound|0 times, not 1`, []edit{
		{"persistence/bolt/fold.go", "if err == nil && done == f.length() {", "if err == nil {"},
	}},
	{"a call loses its request_id on the way to the next owner", "crash", "TestKillsDuringATakeover", `a repeat of|rests on acknowledged writes failed|2 times, not 1`, []edit{
		{"internal/node/retry.go", "repeated = true", `repeated, caller.RequestID = true, ""`},
		{"actors/project.go", "a.deliver()", "time.Sleep(5 * time.Millisecond)\na.deliver()"},
	}},
	{"an import is two commits", "crash", "TestKillsDuringAnImport", `is not sound|is not whole|did not outlive`, []edit{
		{"actors/project.go", "began, version := time.Now(), a.state.Version()", `began, version := time.Now(), a.state.Version()
			if half := batch; len(batch.Records) > 2000 {
				half.Records = half.Records[:1000]
				_ = a.store.Commit(context.Background(), a.id, version, half)
				version++
				time.Sleep(4 * time.Second)
			}`},
	}},
	{"compact removes the old file first", "crash", "TestKillsDuringCompact", `taskhelix check: exit code 1|compact failed|rests on acknowledged writes failed`, []edit{
		{"persistence/bolt/upkeep.go", "return withDraft(s.file.path, ", "os.Remove(s.file.path)\nreturn withDraft(s.file.path, "},
	}},

	{"a failed commit stays in memory", "../actors", "TestAnyCommitMayFail/before", `memory is not what the store has`, []edit{
		{"actors/project.go", "a.state.Rollback()", "a.state.Saved(a.state.Version())"},
	}},
	{"lists miss a commit that only seemed to fail", "../actors", "TestAnyCommitMayFail/after", `memory is not what the store has`, []edit{
		{"actors/project.go", "_ = a.catchUp()", ""},
	}},
	{"an actor keeps its state after a panic", "../actors", "TestAPanic", `Lost\.`, []edit{
		{"actors/project.go", "a.state = nil\n\t\trefuse(slices.Concat(", "refuse(slices.Concat("},
	}},
	{"one key may fill the engine", "../actors", "TestATenfoldFlood", `want 18432`, []edit{
		{"actors/gate.go", "g.byKey[p] >= room[p.lane].perKey || ", ""},
	}},
	{"a search refuses a quote", "../actors", "FuzzQuery", `a syntax error`, []edit{
		{"internal/project/list.go", "q := p.parseQuery(r.Query)", `if strings.Count(r.Query, "\"")%2 == 1 { return nil, m.Invalid.Errorf("a syntax error") }
			q := p.parseQuery(r.Query)`},
	}},

	{"a write that finds no room is acknowledged", "faults", "TestAFileThatMayNotGrow", `never ran out of room`, []edit{
		{"persistence/bolt/writer.go", "s.land(boarded, err)", "s.land(boarded, nil)"},
	}},
	{"a newer format is opened", "faults", "TestAnUnusableFile/a_newer", `exit code 0`, []edit{
		{"persistence/bolt/open.go", "if found > format {", "if false {"},
		{"e2e/faults/files_test.go", `{"serve", "--addr", "127.0.0.1:0"}, `, ""}, // it would serve until the test's patience ends
	}},
	{"checksums are not compared", "faults", "TestADamagedRecord", `A tusk`, []edit{
		{"persistence/bolt/format.go", "ensure(end >= 0 && ", "ensure(end >= 0 || "},
	}},

	{"a key has all the server's room", "overload", "TestATenfoldFlood", `calls were admitted`, []edit{
		{"transport/httpserver/admission.go", "mine > roomPerKey || ", ""},
	}},
	{"each wait leaks a goroutine", "overload", "TestVanishedClients", `gave up waiting for go_goroutines`, []edit{
		{"actors/asking.go", "ctx, cancel := who.whileValid(ctx)", "ctx, cancel := who.whileValid(ctx)\ngo func() { select {} }()"},
	}},
	{"each call leaks memory", "overload", "TestASoak", `next_gc_bytes grew`, []edit{
		{"actors/feed.go", "func (f *feed) add(e event) {\n\tf.mu.Lock()", "var leaked [][]byte\nfunc (f *feed) add(e event) {\nf.mu.Lock()\nleaked = append(leaked, make([]byte, 4096))"},
	}},
	{"a text may be one byte too long", "overload", "TestEachLimit/stdio", `of size 64001`, []edit{
		{"internal/project/checks.go", "if len(text) > m.MaxTextBytes {", "if len(text) > m.MaxTextBytes+1 {"},
	}},
	{"a task is walked once for each edit that names it", "overload", "TestInputsWithin/one_wide", `out of memory|cannot allocate`, []edit{
		{"internal/project/cycles.go", "relinked = distinct(relinked, itself)", ""},
	}},

	{"a read-only key may write", "rights", "TestWhoMayDoWhat", `read-only, .* want \[forbidden\]`, []edit{
		{"actors/rights.go", "if key.ReadOnly && ", "if false && "},
	}},
	{"the activity feed shows every project", "rights", "TestWhoMayDoWhat", `/activity: the reply holds`, []edit{
		{"actors/feed.go", " && e.checkVisible(ctx, who, ev.Project) == nil", ""},
	}},
	{"another's project is refused in other words than a missing one", "rights", "TestWhoMayDoWhat", `another's project gave`, []edit{
		{"actors/routing.go", "if err == nil && (summary == nil || ", `if summary != nil && !who.sees(id, summary.Repo) { return m.NotFound.Errorf("Not yours.") }
			if err == nil && (summary == nil || `},
	}},
	{"a tool has no row", "rights", "TestWhoMayDoWhat", `no row for project_purge`, []edit{
		{"transport/tools/table.go", "budgetSet, budgetStatus,", `budgetSet, budgetStatus, {Name: "project_purge"},`},
	}},

	{"a stored field changes its number", "fixture", "TestEachFixture", `want conflict`, []edit{
		{"internal/project/records.go", "Ousted []string `cbor:\"8,", "Ousted []string `cbor:\"18,"},
	}},
	{"the journal is not replayed", "fixture", "TestTheBinaryReads", `, want |exit code 1`, []edit{
		{"persistence/bolt/journal.go", "for len(in) > 0 {", "for false {"},
	}},

	{"a commit checks no version", "cluster", "TestASwarm", `not linearizable|two holders|completed \d+ times|in the export|task_complete: not_found`, []edit{
		{"persistence/postgres/schema.sql", "AND version = $2", "AND $2 > 0"},
	}},
	{"a budget is read from the cache", "cluster", "TestASwarm", `history of the budget is not linearizable`, []edit{
		{"actors/budget.go", "a.current && a.shared == nil", "a.current"},
	}},
	{"a commit does not wait for the log", "cluster", "TestASwarm", `not linearizable|two holders|completed \d+ times|in the export|refused its holder|former holder`, []edit{
		{"persistence/postgres/connection.go", "replace(current_setting('synchronous_commit'), 'off', 'on')", "'off'"},
	}},
}

// apply returns the edited file.
func (e edit) apply(t *testing.T) []byte {
	source, err := os.ReadFile(filepath.Join(root, e.file))
	if count := strings.Count(string(source), e.old); err != nil || count != 1 {
		t.Fatalf("the bug no longer applies: %s has %q %d times (%v)", e.file, e.old, count, err)
	}
	return []byte(strings.Replace(string(source), e.old, e.new, 1))
}

func TestEachBugFitsTheSource(t *testing.T) {
	for _, bug := range bugs {
		t.Run(bug.harness+": "+bug.name, func(t *testing.T) {
			for _, e := range bug.edits {
				e.apply(t)
			}
		})
	}
}

func TestEachHarnessCatchesAPlantedBug(t *testing.T) {
	if !trial.Long() {
		t.Skip("set TASKHELIX_TEST_LONG=1: it builds the binary once for each bug")
	}
	for _, bug := range bugs {
		t.Run(bug.harness+": "+bug.name, func(t *testing.T) {
			if bug.harness == "cluster" && os.Getenv("TASKHELIX_TEST_POSTGRES") == "" {
				t.Skip("needs TASKHELIX_TEST_POSTGRES, which .ci/postgres can give")
			}
			folder := t.TempDir()
			overlay, binary := "-overlay="+writeOverlay(t, folder, bug.edits), filepath.Join(folder, "taskhelix")
			if output, err := goCommand(nil, "build", overlay, "-buildvcs=false", "-ldflags=-w", "-o", binary, "./cmd/taskhelix"); err != nil {
				t.Fatalf("the bug no longer builds: %v\n%s", err, output)
			}
			// Whether a kill meets a bug depends on its moment, so the harness may try several seeds.
			var output string
			var err error
			for seed := 1; seed <= 5 && err == nil; seed++ {
				env := []string{"TASKHELIX_TEST_LONG=", "TASKHELIX_TEST_SEED=" + strconv.Itoa(seed), "TASKHELIX_TEST_BINARY=" + binary, "TMPDIR=" + folder}
				output, err = goCommand(env, "test", overlay, "-vet=off", "-count=1", "-failfast", "-run", bug.test, "./e2e/"+bug.harness)
			}
			verdict := regexp.MustCompile(`.*(` + bug.verdict + `).*`).FindString(output)
			switch {
			case err == nil:
				t.Fatalf("the harness stayed green:\n%s", output)
			case verdict == "":
				t.Fatalf("the harness failed, but not with %q:\n%s", bug.verdict, output)
			}
			t.Logf("%.200s", strings.TrimSpace(verdict))
		})
	}
}

func writeOverlay(t *testing.T, folder string, edits []edit) string {
	write := func(name string, data []byte) string {
		path := filepath.Join(folder, strings.ReplaceAll(name, "/", "-"))
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	replace := map[string]string{}
	for _, e := range edits {
		replace[e.file] = write(e.file, e.apply(t))
	}
	overlay, err := json.Marshal(map[string]any{"Replace": replace})
	if err != nil {
		t.Fatal(err)
	}
	return write("overlay.json", overlay)
}

func goCommand(env []string, args ...string) (string, error) {
	command := exec.Command("go", args...)
	command.Dir, command.Env = root, append(os.Environ(), env...)
	output, err := command.CombinedOutput()
	return string(output), err
}
