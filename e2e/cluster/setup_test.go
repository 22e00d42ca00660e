//go:build unix

package cluster_test

import (
	"crypto/rand"
	"net/url"
	"os"
	"strings"
	"testing"

	"taskhelix/e2e/trial"
	"taskhelix/internal/testbin"
)

func TestServersStartAtOnceOnAnEmptyDatabase(t *testing.T) {
	t.Parallel()
	store := testbin.NewPostgresStore(t)
	var processes []*testbin.Process
	for range 6 {
		processes = append(processes, testbin.Start(t, store.Command("serve", "--http-addr", "127.0.0.1:0")))
	}
	var added []<-chan testbin.Result
	for _, process := range processes {
		client := testbin.NewClient(t, process.Await(process.Stderr, `mcp=(\S+)`), "")
		added = append(added, client.Go("task_add", args{"project_id": shop, "title": "First"}))
	}
	for _, result := range added {
		(<-result).ID("task_")
	}
	contains(t, store.Must("check"), "is sound: 1 project, 6 tasks")
}

func hides(t *testing.T, password string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if strings.Contains(text, password) {
			t.Errorf("the password is in: %s", text)
		}
	}
}

func TestNoMistakeShowsThePassword(t *testing.T) {
	t.Parallel()
	const password = "hunter2"
	store := testbin.NewPostgresStore(t)
	database := must(url.Parse(store.Path))
	server := "taskhelix@" + database.Host
	wrong := "postgres://taskhelix:" + password + "@" + database.Host + "/postgres"
	fails := func(run *testbin.Process) {
		t.Helper()
		if run.Wait() == 0 {
			t.Errorf("it succeeded: %s", run.Stdout)
		}
		hides(t, password, run.Stdout.String(), run.Stderr.String())
	}
	for _, setting := range []string{
		wrong, wrong + "?sslmode=maybe", wrong + "%zz", `"` + wrong + `"`, "jdbc:" + wrong, strings.Replace(wrong, "//", "/", 1),
		strings.Replace(wrong, password, "a/b@c#"+password, 1), strings.TrimPrefix(wrong, "postgres://"),
		"postgres://" + server + "/postgres?password=" + password,
		"postgres://" + database.User.String() + "@" + database.Host + "/postgres&password=" + password,
		"host=127.0.0.1 port=" + database.Port() + " user=taskhelix password=" + password,
		"password = '" + password + "' host=127.0.0.1 port=" + database.Port(),
	} {
		mistaken := *store
		mistaken.Path = setting
		fails(mistaken.Run("check"))
		fails(mistaken.Run("call", "task_add", `{"title": "Lost"}`))
		fails(store.Run("migrate", "--to", setting))
		fails(store.Run("migrate", setting)) // without --to
		hides(t, password, mistaken.Must("serve", "--help"))
	}
	fails(store.Run(wrong))
	fails(store.Run("migrate", "-to="+wrong))
	if left := must(os.ReadDir(store.Dir)); len(left) > 0 {
		t.Errorf("a setting was taken for a file: %v", left)
	}
}

func TestMigratingKeepsKeysBudgetsClaimsAndReceipts(t *testing.T) {
	t.Parallel()
	file, database, back := testbin.NewStore(t), testbin.NewPostgresStore(t), testbin.NewStore(t)
	secret, revoked := file.Must("key", "create", "ci", "--projects", shop), file.Must("key", "create", "old")
	file.Must("key", "revoke", "old")
	file.Must("call", "budget_set", `{"api_key": "ci", "total": 100}`)
	server := file.HTTP()
	pick := args{"task_id": addTask(server.As(secret), "Held"), "agent": "holder", "request_id": rand.Text()}
	var first struct{ Claim string }
	server.As(secret).Must("task_pick", trial.With(pick, "json", true)).Decode(&first)
	server.Stop()

	for i, from := range []*testbin.Store{file, database} {
		to := []*testbin.Store{database, back}[i]
		contains(t, from.Must("migrate", "--to", to.Path), "Copied and verified")
		for _, command := range [][]string{{"export", shop, "--json"}, {"key", "list", "--json"}, {"call", "budget_status", `{"api_key": "ci"}`}} {
			if got, want := to.Must(command...), from.Must(command...); got != want {
				t.Errorf("%v became:\n%s\nfrom:\n%s", command, got, want)
			}
		}
		if again := from.Run("migrate", "--to", to.Path); again.Wait() == 0 {
			t.Error("a store that is not empty was written over")
		}
		server := to.HTTP()
		client := server.As(secret)
		contains(t, client.Must("task_pick", pick).Text, "Claim: "+first.Claim)
		refused(t, client, "conflict", "task_pick", args{"task_id": pick["task_id"], "agent": "rival"})
		contains(t, client.Must("budget_status", nil).Text, []string{"96 of 100", "94 of 100"}[i])
		if got := server.Post(t.Context(), revoked, testbin.Message("ping", nil)); got.Status != 401 {
			t.Errorf("the revoked key got %v", got)
		}
		server.Stop()
		contains(t, to.Must("check"), "is sound: 1 project, 1 task")
	}

	execute(database, `UPDATE taskhelix_records SET value = '\xff' WHERE NOT paged AND scope LIKE 'proj%'`)
	if check := database.Run("check"); check.Wait() != 1 || !strings.Contains(check.Stdout.String(), "is not sound") {
		t.Errorf("check missed the damage: %s%s", check.Stdout, check.Stderr)
	}
}
