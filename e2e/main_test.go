// Package e2e tests the real binary, from outside.
package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"taskhelix/internal/testbin"
)

type args = testbin.Args

func TestMain(m *testing.M) { testbin.Main(m) }

func contains(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, part := range wanted {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func decode[T any](text string) (value T) {
	must(0, json.Unmarshal([]byte(text), &value))
	return value
}

// awaitWaiter waits until the store's owner has a pick waiting.
func awaitWaiter(t *testing.T, store *testbin.Store) {
	t.Helper()
	testbin.Eventually(t, "a waiting pick", func() bool { return store.Waiting() > 0 })
}

// holdOnlyTask makes a project in which a pick has to wait, and returns the task that it waits for.
func holdOnlyTask(client *testbin.Client) string {
	id := client.Must("task_add", args{"project_id": "acme/shop", "title": "First"}).ID("task_")
	client.Must("task_add", args{"project_id": "acme/shop", "title": "Second", "depends_on": id})
	client.Must("task_pick", args{"task_id": id, "agent": "holder"})
	return id
}

var waitingPick = args{"project_id": "acme/shop", "agent": "waiter", "wait_seconds": 50}

func get(client *http.Client, url string) (status int, body string) {
	response, err := client.Get(url)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}
