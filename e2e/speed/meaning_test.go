package speed_test

import (
	"strings"
	"testing"
	"time"

	"taskhelix/internal/embed"
)

// BenchmarkMeaning times the calls that use the real model, which it downloads. The model has read all of
// the small project. It is still reading the large one, as it would be for a while after an import.
func BenchmarkMeaning(b *testing.B) {
	model := embed.New("")
	defer model.Close()
	if err := model.Pull(b.Context(), nil); err != nil {
		b.Fatal(err)
	}
	folder, err := model.Folder()
	if err != nil {
		b.Fatal(err)
	}
	store, table := newStore(b).With("TASKHELIX_EMBEDDINGS="+folder), &timings{}
	projects, server := seed(store, mixed), store.Stdio()
	for _, n := range []int{small, large} {
		w := worker{timings: table, client: server.Client, project: projects[n], column: sizeName(n), words: newWords()}
		unread := func() bool {
			return strings.Contains(server.Must("task-read", args{"project_id": w.project, "query": "anything"}).Text, "yet to read")
		}
		for unread() && n == small {
			time.Sleep(time.Second)
		}
		for range samples {
			query := w.words.some(4)
			w.call("task-read", "search", args{"query": query})
			w.call("task-read", "its next page", args{"query": query, "offset": 5})
		}
		for range samples {
			thread := firstID(w.call("thread_start", "", args{"intent": w.words.some(6)}))
			w.call("thread_report", "", args{"thread_id": thread, "report": w.words.sentences(8)})
		}
	}
	table.print("With the model, ms over stdio")
}
