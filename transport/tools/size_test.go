package tools

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"taskhelix/messages"
)

// The rig fails any reply that is over 80 KB or malformed; these tests add that what is left out can be had.

// awkward text grows when it is put in JSON, and has characters that a cut could split.
func awkward(size int) string { return strings.Repeat("é\"\n\x01語", size/8) }

func TestLongListsArePagedWithoutLoss(t *testing.T) {
	r := newRig(t)
	const total = 60
	for i := range total {
		r.ok("task_add", `{"title":"%d %s"}`, i, strings.Repeat("😀", 490))
		r.ok("project_log", `{"message":"%d %s"}`, i, strings.Repeat("x", 9000))
	}
	for tool, list := range map[string]string{"task-read": "tasks", "project_logs": "entries"} {
		seen, pages := map[string]bool{}, 0
		for offset := int64(0); ; pages++ {
			page := r.json(tool, `{"limit":100,"offset":%d}`, offset)
			for _, id := range page.Get(list + ".#.id").Array() {
				seen[id.Raw] = true
			}
			if offset = page.Get("next_offset").Int(); offset == 0 {
				break
			}
		}
		if len(seen) != total || pages == 0 {
			t.Errorf("%s showed %d of %d, with %d more pages", tool, len(seen), total, pages)
		}
		first := r.ok(tool, `{"limit":100}`).has(" of 60. For more")
		if shown, next := strings.Count(first.string, "\n[")+strings.Count(first.string, "\n- "), first.after("offset: "); strconv.Itoa(shown) != next {
			t.Errorf("%s showed %d, and goes on from %s", tool, shown, next)
		}
	}
}

func TestLongReportIsReadOn(t *testing.T) {
	r := newRig(t)
	thread := r.ok("thread_start", `{"intent":"Write at length"}`).after("Thread started: ")
	part := "<" + awkward(60_000) + ">"
	for range 3 {
		r.json("thread_report", `{"thread_id":%q,"report":%s,"max_tokens":19000}`, thread, quote(part))
	}
	var whole strings.Builder
	for offset := int64(0); ; {
		page := r.json("memory-read", `{"id":%q,"offset":%d}`, thread, offset)
		whole.WriteString(page.Get("content").Str)
		if offset = page.Get("next_offset").Int(); offset == 0 {
			break
		}
	}
	if n := strings.Count(whole.String(), part); n != 3 {
		t.Errorf("the pages hold %d of the 3 parts", n)
	}
	r.ok("memory-read", `{"id":%q}`, thread).has("For the rest, repeat with offset: ")
}

func TestHugeTaskIsCutAndReadByField(t *testing.T) {
	r := newRig(t)
	description := "<" + awkward(63_000) + ">"
	metadata := map[string]int{}
	for i := range 4000 {
		metadata[fmt.Sprint("key", i)] = i
	}
	created := r.json("task-write", `{"title":"Huge","description":%s,"metadata":%s}`, quote(description), marshal(metadata))
	if !strings.Contains(created.Get("truncated").Str, "description") || created.Get("title").Str != "Huge" {
		t.Errorf("the reply does not say what it cut: %.300s", created.Get("truncated"))
	}
	r.ok("task-read", `{"code":"T01"}`).has("Cut to fit", `a field, such as "description"`)
	r.json("task_pick", `{}`)
	var whole strings.Builder
	for from := int64(0); ; {
		page := r.json("task-read", `{"code":"T01","field":"description","from":%d}`, from)
		whole.WriteString(page.Get("value").Str)
		if from = page.Get("next_from").Int(); from == 0 {
			break
		}
	}
	if whole.String() != description {
		t.Errorf("read %d bytes of the description's %d", whole.Len(), len(description))
	}
	r.refused(messages.NotFound, "task-read", `{"code":"T01","field":"@pretty"}`)
}

func TestLongCommentsArePagedFromTheNewest(t *testing.T) {
	r := newRig(t)
	r.ok("task_add", `{"title":"Talked about"}`)
	for range 5 {
		r.ok("task-write", `{"code":"T01","comment":%q}`, strings.Repeat("x", 30_000))
	}
	wantJSON(t, r.json("task-read", `{"code":"T01"}`), "comments.#.id", "[4,5]", "comments_next_offset", "2", "truncated", "")
	wantJSON(t, r.json("task-read", `{"code":"T01","offset":4}`), "comments.#.id", "[1]", "comments_next_offset", "")
	r.ok("task-read", `{"code":"T01","limit":1}`).has("for older ones, repeat with offset: 1.")
}

func TestFullBulkWriteNamesEveryTask(t *testing.T) {
	r := newRig(t)
	items := strings.Repeat(`,{"title":"A title of the usual length, more or less"}`, messages.MaxItems)[1:]
	wantJSON(t, r.json("task-write", `{"tasks":[%s]}`, items), "tasks.#", "1000", "tasks.999.task_code", `"T1000"`)
	if n := strings.Count(r.ok("task-write", `{"tasks":[%s]}`, items).string, "Added: task_"); n != messages.MaxItems {
		t.Errorf("the reply names %d tasks", n)
	}
}

func TestAnyJSONShrinksToFit(t *testing.T) {
	for name, value := range map[string]string{
		"deep":        strings.Repeat(`{"aaaaaaaaaaaaaaaa":`, 5000) + "1" + strings.Repeat("}", 5000),
		"wide":        "[" + strings.Repeat("1,", 100_000) + "1]",
		"long key":    `{"` + strings.Repeat("k", 100_000) + `":1}`,
		"long number": strings.Repeat("1", 100_000),
	} {
		r := reply{out: []byte(`,"id":"task_1","metadata":` + value)}
		if got := r.finishJSON(); len(got) > messages.MaxReplyBytes || !strings.Contains(got, `"id":"task_1"`) || !strings.Contains(got, "80 KB: metadata") {
			t.Errorf("%s: %d bytes: %.200s", name, len(got), got)
		}
	}
}

func TestPromptOfABusyProjectKeepsWhatMatters(t *testing.T) {
	r := newRig(t)
	r.ok("project_start", `{"prd_content":%s}`, samplePlan)
	r.ok("task_complete", `{"task_id":"T01","evidence":"The schema is in db/shop.sql"}`)
	task := r.ok("task_pick", `{}`).after("Picked: ")
	r.ok("handoff-write", `{"task_id":%q,"summary":"The token refresh is half done"}`, task)
	for i := range 1000 {
		thread := r.ok("thread_start", `{"intent":"Look into part %d","max_tokens":500}`, i).after("Thread started: ")
		r.ok("thread_report", `{"thread_id":%q,"report":"Part %d works. %s","max_tokens":500}`, thread, i, strings.Repeat("It was checked twice. ", 20))
	}
	prompt := text{t, r.json("thread_start", `{"intent":"Finish the API","task_id":%q,"max_tokens":1000}`, task).Get("prompt").Str}
	if prompt.has("db/shop.sql", "token refresh", "memory-read"); len(prompt.string) > 4000 {
		t.Errorf("the prompt takes %d bytes", len(prompt.string))
	}
}
