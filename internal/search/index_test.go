package search

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

func indexOf(documents ...Document) *Index {
	ix := NewIndex()
	for id, d := range documents {
		ix.Put(uint32(id), d)
	}
	return ix
}

func titled(titles ...string) *Index {
	ix := NewIndex()
	for id, title := range titles {
		ix.Put(uint32(id), Document{Title: title})
	}
	return ix
}

func expect(t *testing.T, ix *Index, q Query, want ...uint32) {
	t.Helper()
	if got := ix.Search(q); !slices.Equal(got.IDs, want) || got.Total != len(want) {
		t.Errorf("%q finds %v of %d, want %v", q.Text, got.IDs, got.Total, want)
	}
}

func TestWordsAreFoundInTheirOtherForms(t *testing.T) {
	for title, queries := range map[string][]string{
		"Running migrations":                {"run", "MIGRATION", "migrating", "migr", "migartions", "migratons", "nigrations"},
		"Call parseConfigFile once":         {"config", "parse file", "parseconfigfile", "parse_config_file", "parseConfigFile()", "parseConf"},
		"Read MAX_RETRY_COUNT":              {"retry", "maxRetryCount", "max_retry_count"},
		"HTTPServer leaks URLs":             {"http", "server", "httpserver", "url"},
		"Edit src/auth/token_store.go":      {"auth", "token_store.go", "TokenStore", "src/auth", `src\auth\token_store.go`, "./src/auth/token_store.go:12"},
		"Publish on github":                 {"GitHub"},
		"Fix the sign-in page":              {"signin", "sign in", "sign-in"},
		"Add authentication":                {"auth", "authenticat", "autentication", "athentcation"},
		"Café Straße in Łódź":               {"cafe", "CAFÉ", "cafe\u0301", "strasse", "lodz"},
		"Исправить вход":                    {"ВХОД", "исправ"},
		"修复用户登录页面的OAuth错误":                  {"登录", "登", "用户登录", "oauth", "页面 错误"},
		"ログイン画面のバグを直す":                      {"ログイン", "ﾛｸﾞｲﾝ", "画面", "バグ", "直"},
		"로그인을 고치다":                          {"로그인"},
		"The user's cart isn't saved":       {"users", "user’s cart"},
		"Revert 9fceb02d0ae598e95dc970b747": {"9fceb02"},
		"Upgrade to v1.2.3 for #544":        {"v1.2.3", "544", "#544"},
		"To be or not":                      {"to be"},
	} {
		ix := titled("Something else entirely", title)
		for _, query := range queries {
			expect(t, ix, Query{Text: query}, 1)
		}
	}
}

func TestUnrelatedQueriesFindNothing(t *testing.T) {
	ix := indexOf(Document{Code: "T120", Title: "Test the case", Body: "It's in バグ 1234, for the recipe"})
	for _, query := range []string{"", "  ", `"*?(/\`, "\xff\x00", "cake", "text", "T12", "123", "ハク", "banana bread recipe", "the banana", "s"} {
		expect(t, ix, Query{Text: query})
	}
}

func TestFieldsAreWeighted(t *testing.T) {
	ix := indexOf(
		Document{Title: "Speed up the cache"},
		Document{Title: "One", Comments: []string{"old", "cache"}},
		Document{Title: "Two", Tags: []string{"backend-cache"}},
		Document{Title: "Three", Body: "The cache is slow"},
	)
	expect(t, ix, Query{Text: "cache"}, 0, 2, 3, 1)
}

func TestExactMatchesComeFirst(t *testing.T) {
	ix := indexOf(
		Document{Code: "AUTH-7", Title: "Rotate keys"},
		Document{Code: "T02", Title: "AUTH-7 follow-up to AUTH-7", Body: "auth-7"},
		Document{Title: "Tidy up", Comments: []string{"see parseConfigFile"}},
		Document{Title: "Parse config file"},
		Document{Title: "Logging"},
		Document{Title: "Login logic"},
	)
	expect(t, ix, Query{Text: " auth-7 "}, 0, 1)
	expect(t, ix, Query{Text: "auth-7", Allow: func(id uint32) bool { return id != 0 }}, 1)
	expect(t, ix, Query{Text: "what about (t02)?"}, 1)
	expect(t, ix, Query{Text: "parseConfigFile"}, 2, 3)
	expect(t, ix, Query{Text: "log"}, 4, 5)
	ix.Put(6, Document{Code: "auth-7", Title: "A handoff shares its task's code"})
	expect(t, ix, Query{Text: "Auth-7"}, 6, 0, 1)
}

func TestWeakMatchesGiveWayToFullOnes(t *testing.T) {
	ix := indexOf(
		Document{Title: "Payment page"}, Document{Title: "Retry uploads"}, Document{Title: "Chores", Body: "retry the payment"},
	)
	expect(t, ix, Query{Text: "payment retry"}, 2)
	expect(t, ix, Query{Text: "payment retry", Allow: func(id uint32) bool { return id != 2 }}, 0, 1)
}

func TestHugeInputIsBounded(t *testing.T) {
	var words strings.Builder
	for i := range 200_000 {
		fmt.Fprintf(&words, "word%d ", i)
	}
	ix := indexOf(Document{Title: strings.Repeat("aB-", 50_000), Comments: []string{"oldest", words.String(), "newest"}})
	expect(t, ix, Query{Text: "newest"}, 0)
	expect(t, ix, Query{Text: "oldest"})
	expect(t, ix, Query{Text: words.String()}, 0)
	if p := ix.parse(words.String(), maxGuessed); len(p.clauses) != maxClauses {
		t.Errorf("read %d words of the query", len(p.clauses))
	}
}

var someText = rapid.Custom(func(t *rapid.T) string {
	word := rapid.OneOf(rapid.SampledFrom([]string{
		"run", "running", "runs", "cache", "cahce", "cached", "the", "token_store", "tokenStore", "a/b.c", "登录页", "T1", "tok",
	}), rapid.StringN(0, 6, -1))
	return strings.Join(rapid.SliceOfN(word, 0, 4).Draw(t, "words"), " ")
})

// However an index came to hold its documents, it answers as a fresh one would, and keeps nothing else.
func TestChangesLeaveNoTrace(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		changed, held := NewIndex(), map[uint32]Document{}
		for range rapid.IntRange(1, 30).Draw(t, "changes") {
			id := rapid.Uint32Range(0, 7).Draw(t, "id")
			switch rapid.IntRange(0, 4).Draw(t, "action") {
			case 0:
				changed.Remove(id)
				delete(held, id)
			case 1:
				teach(changed, 2, scattered)
			default:
				held[id] = Document{Code: fmt.Sprint("T", id), Title: someText.Draw(t, "title"), Comments: []string{someText.Draw(t, "comment")}}
				changed.Put(id, held[id])
			}
		}
		fresh := NewIndex()
		for id, d := range held {
			fresh.Put(id, d)
		}
		teachAll(changed, scattered)
		teachAll(fresh, scattered)
		if got, want := sizes(changed), sizes(fresh); got != want {
			t.Fatalf("keeps %v, want %v", got, want)
		}
		text := someText.Draw(t, "query")
		for _, q := range []Query{{Text: text}, {Text: text, Vector: scattered(text)}} {
			if got, want := changed.Search(q), fresh.Search(q); !reflect.DeepEqual(got, want) {
				t.Fatalf("finds %v, want %v", got, want)
			}
		}
	})
}

func sizes(ix *Index) [8]int {
	v := ix.vocabulary
	n := [8]int{ix.count, 0, len(v.words), len(v.terms), len(v.byPrefix), ix.unembedded}
	for _, t := range v.terms {
		n[6] += len(t.postings)
	}
	for _, w := range v.words {
		n[1] += int(w.codes)
	}
	for _, list := range v.byLength {
		n[7] += len(list)
	}
	return n
}

func TestPagesMakeUpTheWholeResult(t *testing.T) {
	ix := generated(600)
	teachAll(ix, scattered)
	for _, q := range []Query{{Text: vocabularyWord(0)}, {Text: vocabularyWord(1) + " " + vocabularyWord(2) + " nonesuch"}} {
		for _, q.Vector = range []Vector{nil, scattered(ix.entries[7].text())} {
			q.Allow = func(id uint32) bool { return id%5 != 0 }
			q.Offset, q.Limit = 0, 0
			whole := ix.Search(q)
			var paged []uint32
			for q.Limit = 7; q.Offset < whole.Total+7; q.Offset += q.Limit {
				page := ix.Search(q)
				if paged = append(paged, page.IDs...); page.Total != whole.Total {
					t.Fatalf("a page's total is %d, want %d", page.Total, whole.Total)
				}
			}
			distinct := slices.Compact(slices.Sorted(slices.Values(paged)))
			if !slices.Equal(paged, whole.IDs) || len(distinct) != whole.Total || whole.Total == 0 ||
				slices.ContainsFunc(paged, func(id uint32) bool { return !q.Allow(id) }) {
				t.Errorf("%q: pages give %v, want the %d of %v", q.Text, paged, whole.Total, whole.IDs)
			}
		}
	}
}

func TestConcurrentUse(t *testing.T) {
	ix := NewIndex()
	var users sync.WaitGroup
	for id := range uint32(4) {
		users.Go(func() {
			for round := range 30 {
				word := fmt.Sprintf("w%dr%d", id, round)
				ix.Put(id, Document{Title: "shared " + word})
				teach(ix, 2, scattered)
				ix.Related(Topic{Text: "shared", Vector: scattered(word)}, 3)
				expect(t, ix, Query{Text: word}, id)
			}
		})
	}
	users.Wait()
}
