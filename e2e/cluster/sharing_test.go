//go:build unix

package cluster_test

import (
	"bufio"
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"taskhelix/e2e/trial"
	"taskhelix/internal/testbin"
)

func TestNoReadOrRefusalIsStale(t *testing.T) {
	t.Parallel()
	store := testbin.NewPostgresStore(t).With(withRoot)
	// With no notices, only asking the database can give the right answers.
	override(store, "CREATE FUNCTION pg_notify(text, text) RETURNS void LANGUAGE sql AS 'SELECT'")
	servers := startServers(store, 2)
	one, two := servers[0].As(rootSecret), servers[1].As(rootSecret)
	for round := range 4 {
		one, two = two, one
		title := fmt.Sprint("Round", round)
		task := addTask(one, title)
		contains(t, two.Must("task-read", args{"project_id": shop, "query": title}).Text, task)
		one.Must("task_pick", args{"task_id": task, "agent": "first"})
		refused(t, two, "conflict", "task_pick", args{"task_id": task, "agent": "second"})
		one.Must("claim-manage", args{"task_id": task, "agent": "first", "release": true})
		two.Must("task_pick", args{"task_id": task, "agent": "second"})
		one.Must("task_complete", args{"task_id": task, "agent": "second", "evidence": "Done."})
		contains(t, two.Must("task-read", args{"id": task}).Text, "completed")

		name := fmt.Sprint("key", round)
		secret := store.Must("key", "create", name)
		one.Must("budget_set", args{"api_key": name, "total": 0})
		contains(t, two.Must("budget_status", args{"api_key": secret}).Text, "0 of 0")
		keyed := servers[round%2].As(secret)
		refused(t, keyed, "budget_exhausted", "project_list", nil)
		two.Must("budget_set", args{"api_key": name, "total": 1})
		keyed.Must("project_list", nil)
	}
	task := addTask(one, "Last")
	two.Must("task-read", args{"id": task})
	store.Must("delete", shop, "--yes")
	refused(t, two, "not_found", "task-read", args{"id": task})
}

func TestNewsReachesOtherServers(t *testing.T) {
	t.Parallel()
	for _, cut := range []bool{false, true} {
		t.Run(fmt.Sprint("with LISTEN cut: ", cut), func(t *testing.T) {
			t.Parallel()
			store := testbin.NewPostgresStore(t).With(withRoot)
			secret, name := store.Must("key", "create", "ci"), schemaOf(store)
			writer, follower := store.HTTP().As(rootSecret), store.With("PGAPPNAME="+name).HTTP()
			listener := " FROM pg_stat_activity WHERE application_name = '" + name + " listener' AND query <> '' AND state = 'idle'"
			listening := func() {
				testbin.Eventually(t, "LISTEN", func() bool { return execute(store, "SELECT"+listener) == 1 })
			}
			// elsewhere makes a change whose notice, with the connection cut, the follower never gets.
			elsewhere := func(change func()) {
				if listening(); cut {
					defer freeze(follower)()
					execute(store, "SELECT pg_terminate_backend(pid, 60000)"+listener)
				}
				change()
			}
			writer.Must("task_pick", args{"task_id": addTask(writer, "Held")})

			listening()
			watch := must(http.NewRequest(http.MethodGet, "http://"+follower.Addr+"/events?project="+projectID(writer), nil))
			watch.Header.Set("Authorization", testbin.Bearer(rootSecret))
			stream, err := (&http.Client{Timeout: testbin.Patience}).Do(watch)
			if err != nil {
				t.Fatal(err)
			}
			defer stream.Body.Close()
			events := bufio.NewScanner(stream.Body)
			changed := func() {
				for events.Scan() && events.Text() != "data: changed" {
				}
				if events.Text() != "data: changed" {
					t.Fatalf("the stream ended: %v", events.Err())
				}
			}
			changed() // every stream begins with one
			elsewhere(func() { writer.Must("project_log", args{"project_id": shop, "message": "News."}) })
			changed()

			picked := waitForTask(t, follower, secret)
			var task string
			elsewhere(func() { task = addTask(writer, "Ready") })
			contains(t, soon(t, picked).Text, "Picked: "+task)

			picked = waitForTask(t, follower, secret)
			elsewhere(func() { store.Must("key", "revoke", "ci") })
			contains(t, soon(t, picked).Text, "revoked")
			if got := follower.Post(t.Context(), secret, testbin.Message("ping", nil)); got.Status != http.StatusUnauthorized {
				t.Errorf("the revoked key got %v", got)
			}

			listening()
			writer.Must("project_log", args{"project_id": shop, "message": "More.", "agent": "far-away"})
			testbin.Eventually(t, "the activity", func() bool {
				return strings.Contains(follower.Send(t.Context(), http.MethodGet, "/activity", "", "Authorization", testbin.Bearer(rootSecret)).Body, "far-away")
			})
		})
	}
}

func TestTheFirstKeyClosesEveryServer(t *testing.T) {
	t.Parallel()
	store := testbin.NewPostgresStore(t)
	server := store.HTTP()
	server.Must("project_list", nil)
	store.Must("key", "create", "ci")
	testbin.Eventually(t, "a refusal", func() bool {
		return server.Post(t.Context(), "", testbin.Message("ping", nil)).Status == http.StatusUnauthorized
	})
}

func TestABudgetIsExactAcrossServers(t *testing.T) {
	t.Parallel()
	const total, callers, each = 300, 24, 20
	store := testbin.NewPostgresStore(t)
	secret, servers := store.Must("key", "create", "ci"), startServers(store, 3)
	store.Must("call", "budget_set", fmt.Sprintf(`{"api_key": "ci", "total": %d}`, total))
	var outcomes trial.Tally
	var calling sync.WaitGroup
	for n := range callers {
		client := servers[n%3].As(secret)
		calling.Go(func() {
			for range each {
				outcomes.Add(string(trial.Send(t.Context(), client, "task_add", args{"project_id": shop, "title": "Paid"}).Outcome), 1)
			}
		})
	}
	calling.Wait()
	if outcomes.Count("ok") != total || outcomes.Count("budget_exhausted") != callers*each-total {
		t.Errorf("the calls ended:%s", &outcomes)
	}
	contains(t, store.Must("check"), fmt.Sprint(total, " tasks"))
}

func TestOnlyTheDatabasesClockCounts(t *testing.T) {
	t.Parallel()
	for _, skew := range []int{-10, 10} {
		t.Run(fmt.Sprint(skew, " years ahead"), func(t *testing.T) {
			t.Parallel()
			store := testbin.NewPostgresStore(t).With(withRoot)
			start := time.Now().AddDate(skew, 0, 0)
			override(store, "CREATE TABLE clock AS SELECT timestamptz '"+start.Format(time.RFC3339)+"' AS reading; "+
				"CREATE FUNCTION now() RETURNS timestamptz LANGUAGE sql STABLE AS 'SELECT reading FROM clock'")
			pass := func(interval string) { execute(store, "UPDATE clock SET reading = reading + '"+interval+"'") }
			one, two := store.HTTP().As(rootSecret), store.HTTP().As(rootSecret)

			leased, offered := addTask(one, "Leased"), addTask(one, "Offered")
			one.Must("task_pick", args{"task_id": leased, "agent": "first", "lease_seconds": 600})
			pass("599 seconds")
			refused(t, two, "conflict", "task_pick", args{"task_id": leased, "agent": "second"})
			pass("2 seconds")
			two.Must("task_pick", args{"task_id": leased, "agent": "second"})

			one.Must("task_pick", args{"task_id": offered, "agent": "first"})
			offer := args{"task_id": offered, "agent": "first", "summary": "Yours.", "expires_at": start.Add(time.Hour).Format(time.RFC3339)}
			handoff := one.Must("handoff-write", offer).ID("handoff_")
			contains(t, two.Must("handoff-read", args{"id": handoff}).Text, "pending")
			pass("1 hour")
			contains(t, two.Must("handoff-read", args{"id": handoff}).Text, "expired")

			id := rand.Text()
			for tool, call := range map[string]func(int) args{
				"task_add":   func(n int) args { return args{"project_id": shop, "title": "Once", "priority": n, "request_id": id} },
				"budget_set": func(n int) args { return args{"api_key": "nobody", "total": n, "request_id": id} },
			} {
				one.Must(tool, call(1))
				pass("23 hours")
				refused(t, two, "conflict", tool, call(2))
				pass("2 hours")
				two.Must(tool, call(2))
			}
		})
	}
}
