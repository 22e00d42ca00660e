// Package rights crosses everything that an HTTP server offers with every kind of key, on the real binary.
package rights

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"taskhelix/internal/testbin"
)

type args = testbin.Args

const rootSecret = "the-root-secret"

func TestMain(m *testing.M) { testbin.Main(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type project struct {
	named, id, repo, word string
	// asMissing turns whatever names this project into the same for one that does not exist.
	asMissing *strings.Replacer
}

type caller struct {
	name, secret string
	has          need
	only         []*project // nil for all
	cookie       string     // of a session that it opened while it could
}

func (c *caller) sees(p *project) bool { return c.only == nil || slices.Contains(c.only, p) }

type site struct {
	*testing.T
	server   *testbin.HTTP
	root     *testbin.Client
	projects []*project
	callers  []*caller
}

func newSite(t *testing.T) *site {
	store := testbin.NewStore(t).With("TASKHELIX_API_KEY=" + rootSecret)
	must(0, os.WriteFile(filepath.Join(store.Dir, "plan.md"), []byte("- [ ] On the disk\n"), 0o600))
	s := &site{T: t, server: store.HTTP()}
	s.root = s.server.As(rootSecret)
	ours, ourBacklog := s.addProject("acme/shop", "Albatross", false), s.addProject("acme/shop", "Bittern", true)
	s.addProject("zeta/vault", "Cormorant", false)
	s.addProject("zeta/vault", "Dunlin", true)

	key := func(name string, has need, only []*project, flags ...string) *caller {
		return &caller{name: name, secret: store.Must(append([]string{"key", "create", name}, flags...)...), has: has, only: only}
	}
	s.callers = []*caller{
		{name: "root", secret: rootSecret, has: theRootKey},
		key("full", aKeyThatWrites, nil),
		key("by-repo", aKeyThatWrites, []*project{ours, ourBacklog}, "--projects", "acme/shop"),
		key("by-id", aKeyThatWrites, []*project{ours}, "--projects", ours.id),
		key("read-only", aKey, nil, "--read-only"),
		key("read-only-by-id", aKey, []*project{ours}, "--read-only", "--projects", ours.id),
		key("revoked", nothing, nil),
		{name: "unknown", secret: "not-a-secret"},
		{name: "none"},
	}
	for _, c := range s.callers {
		c.cookie, _, _ = strings.Cut(s.send(c, row{kind: "endpoint", name: "POST"}, "/signin key="+c.secret).Header.Get("Set-Cookie"), ";")
	}
	store.Must("key", "revoke", "revoked")
	store.Must("key", "create", "bystander")
	store.Must("budget", "bystander", "7")
	return s
}

func (s *site) addProject(repo, word string, backlog bool) *project {
	const missingRepo, letters = "nobody/nothing", len("proj_")
	p, missingID := &project{named: repo, repo: repo, word: word}, "proj_aaaaaaaaaaaa"
	plan := args{"repo": repo, "name": word, "prd_content": "# " + word + "\n\n- [ ] " + word + " task\n", "json": true}
	if backlog {
		plan["project_id"] = repo
		// A backlog's id follows from its name, whether or not it exists.
		missingID = s.root.Must("task-read", args{"repo": missingRepo, "json": true}).ID("proj_")
	}
	if p.id = s.root.Must("project_start", plan).ID("proj_"); !backlog {
		p.named = p.id
	}
	p.asMissing = strings.NewReplacer(p.id[letters:], missingID[letters:], repo, missingRepo, url.PathEscape(repo), url.PathEscape(missingRepo))
	s.projects = append(s.projects, p)
	return p
}

var gap = regexp.MustCompile(`\{[A-Z]+\}`)

// fill makes what a request needs in a project, and puts it in.
func (s *site) fill(request string, p *project) string {
	made := func(tool, prefix string, arguments args) string {
		arguments["project_id"], arguments["agent"] = p.id, p.word+"'s agent"
		return s.root.Must(tool, arguments).ID(prefix)
	}
	var claim struct{ Claim string }
	return gap.ReplaceAllStringFunc(request, func(name string) string {
		switch name {
		case "{TASK}":
			return made("task_add", "task_", args{"title": p.word + " task"})
		case "{HELD}":
			task := made("task_add", "task_", args{"title": p.word + " task"})
			s.root.Must("task_pick", args{"task_id": task, "agent": p.word + "'s agent", "json": true}).Decode(&claim)
			return task
		case "{THREAD}":
			return made("thread_start", "thread_", args{"intent": p.word})
		case "{HANDOFF}":
			return made("handoff-write", "handoff_", args{"summary": p.word})
		case "{MEMORY}":
			return made("memory-write", "mem_", args{"title": p.word, "content": p.word})
		}
		return map[string]string{
			"{P}": p.named, "{PATH}": url.PathEscape(p.named), "{ID}": p.id, "{REPO}": p.repo,
			"{WORD}": p.word, "{CLAIM}": claim.Claim, "{SECRET}": name,
		}[name]
	})
}

// send uses a caller's session for a page, and its key for all else.
func (s *site) send(c *caller, r row, request string) testbin.Response {
	request = strings.ReplaceAll(request, "{SECRET}", c.secret)
	rpc := func(method string, params args) testbin.Response {
		return s.server.Post(s.Context(), c.secret, testbin.Message(method, params))
	}
	switch r.kind {
	case "tool":
		return rpc("tools/call", args{"name": r.name, "arguments": json.RawMessage(request)})
	case "resource":
		return rpc("resources/read", args{"uri": request})
	case "prompt":
		return rpc("prompts/get", args{"name": r.name, "arguments": json.RawMessage(request)})
	case "method":
		return rpc(r.name, gjson.Parse(request).Value().(args))
	}
	method, _, _ := strings.Cut(r.name, " ")
	path, form, _ := strings.Cut(request, " ")
	headers := []string{"Content-Type", "application/x-www-form-urlencoded", "Authorization", testbin.Bearer(c.secret)}
	if r.kind == "page" && c.cookie != "" {
		headers[2], headers[3] = "Cookie", c.cookie
	}
	return s.server.Send(s.Context(), method, path, form, headers...)
}

var refusal = regexp.MustCompile(`"Error \[(\w+)\]`)

func outcome(r testbin.Response) string {
	byStatus := map[int]string{http.StatusUnauthorized: "no key", http.StatusForbidden: "forbidden", http.StatusNotFound: "not_found", http.StatusSeeOther: "ok"}
	switch code := refusal.FindStringSubmatch(r.Body); {
	case r.Status != http.StatusOK:
		return cmp.Or(byStatus[r.Status], fmt.Sprint("status ", r.Status))
	case code != nil:
		return code[1]
	case gjson.Get(r.Body, "error.code").Exists():
		return "a protocol error"
	}
	return "ok"
}

// expected is the whole policy. The project is nil for a request that names none.
func expected(c *caller, r row, p *project) (outcomes []string) {
	if r.needs > nothing && c.has == nothing {
		return []string{"no key"}
	}
	if r.needs > c.has {
		outcomes = append(outcomes, "forbidden")
	}
	if p != nil && !c.sees(p) && r.gives != depends {
		outcomes = append(outcomes, "not_found")
	}
	switch {
	case outcomes != nil:
		return outcomes
	case r.gives == depends:
		return []string{"ok", "invalid", "forbidden", "not_found"}
	}
	return []string{cmp.Or(r.gives, "ok")}
}

func TestWhoMayDoWhat(t *testing.T) {
	s := newSite(t)
	s.checkNothingLacksARow()
	for _, r := range table {
		projects := []*project{nil}
		if gap.MatchString(strings.ReplaceAll(r.request, "{SECRET}", "")) {
			projects = s.projects
		}
		for _, p := range projects {
			request, usedUp := r.request, true
			for _, c := range s.callers {
				if p != nil && usedUp {
					request = s.fill(r.request, p)
				}
				usedUp = s.check(c, r, p, request) == "ok" && r.needs == aKeyThatWrites
			}
		}
	}
}

// check makes one request, and returns its outcome.
func (s *site) check(c *caller, r row, p *project, request string) string {
	fail := func(format string, values ...any) {
		s.Errorf("%s, %s %s: %s", c.name, r.name, request, fmt.Sprintf(format, values...))
	}
	hidden := p != nil && !c.sees(p)
	mustChangeNothing := r.needs >= aKeyThatWrites && (r.needs > c.has || hidden)
	var before string
	if mustChangeNothing {
		before = s.standing()
	}
	got := s.send(c, r, request)
	if want := expected(c, r, p); !slices.Contains(want, outcome(got)) {
		fail("got %s, want %s: %.600s", outcome(got), want, got.Body)
	}
	if mustChangeNothing && s.standing() != before {
		fail("it changed something: %.600s", got.Body)
	}
	for _, secret := range s.secretsFrom(c) {
		if strings.Contains(got.Body, secret) && !strings.Contains(request, secret) {
			fail("the reply holds %q: %.2000s", secret, got.Body)
		}
	}
	if hidden {
		missing := s.send(c, r, p.asMissing.Replace(request))
		// Both go through the replacer, since a reply may name the caller's own repository.
		if a, b := p.asMissing.Replace(got.Body), p.asMissing.Replace(missing.Body); got.Status != missing.Status || a != b {
			fail("another's project gave\n%d %.1500s\nand a missing one\n%d %.1500s", got.Status, a, missing.Status, b)
		}
	}
	return outcome(got)
}

// standing changes with any write: it has every project's counts and time of change, and a budget.
func (s *site) standing() string {
	return s.root.Must("project_list", args{"json": true, "limit": 100}).Text + s.root.Must("budget_status", args{"api_key": "bystander"}).Text
}

// secretsFrom are the texts that a caller must never be the first to mention.
func (s *site) secretsFrom(c *caller) (secrets []string) {
	for _, p := range s.projects {
		if c.has == nothing || !c.sees(p) {
			secrets = append(secrets, p.id[len("proj_"):], p.word)
		}
	}
	if c.has == nothing || c.only != nil {
		secrets = append(secrets, "zeta", "vault")
	}
	if c.has != theRootKey {
		secrets = append(secrets, "bystander")
	}
	for _, other := range s.callers {
		if other.secret != "" {
			secrets = append(secrets, other.secret)
		}
	}
	return secrets
}

func (s *site) checkNothingLacksARow() {
	var offered []string
	for method, path := range map[string]string{"tools/list": "tools.#.name", "prompts/list": "prompts.#.name", "resources/templates/list": "resourceTemplates.#.uriTemplate"} {
		names := gjson.Get(s.server.Post(s.Context(), rootSecret, testbin.Message(method, args{})).Body, "result."+path).Array()
		if len(names) == 0 {
			s.Fatalf("%s lists nothing", method)
		}
		for _, name := range names {
			offered = append(offered, name.Str)
		}
	}
	// A ServeMux cannot list its routes, so they come from its source.
	routes := regexp.MustCompile(`mux\.Handle(?:Func)?\("([^"]+)"`).FindAllSubmatch(must(os.ReadFile("../../transport/web/web.go")), -1)
	if len(routes) == 0 {
		s.Fatal("the dashboard's routes have moved")
	}
	for _, route := range routes {
		offered = append(offered, string(route[1]))
	}
	for _, name := range offered {
		if !slices.ContainsFunc(table, func(r row) bool { return r.name == name }) {
			s.Errorf("the table has no row for %s", name)
		}
	}
}
