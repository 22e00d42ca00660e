package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"taskhelix/actors"
	"taskhelix/messages"
	"taskhelix/persistence/storetest"
)

const rootSecret = "the-root-secret-of-these-tests"

// A rig calls tools on a real engine, and checks what must hold of every reply.
type rig struct {
	testing.TB
	set    *Set
	engine messages.Asker
	caller messages.Caller
}

func newRig(t testing.TB) *rig {
	engine := actors.New(storetest.NewMemory(), actors.Options{})
	t.Cleanup(func() { _ = engine.Close() })
	r := &rig{TB: t, engine: engine, caller: messages.Caller{Agent: "tester", Local: true, Workspaces: []string{"acme/shop"}}}
	r.through(engine)
	return r
}

// through puts an Asker between the tools and the engine.
func (r *rig) through(asker messages.Asker) {
	r.set = &Set{config: Config{Asker: asker, RootKeyHash: messages.Hash(rootSecret)}, listed: table}
}

type askerFunc func(context.Context, messages.Caller, messages.Request) (any, error)

func (f askerFunc) Ask(ctx context.Context, caller messages.Caller, request messages.Request) (any, error) {
	return f(ctx, caller, request)
}

func (r *rig) call(tool, format string, args ...any) Result {
	r.Helper()
	result := r.set.Call(r.Context(), r.caller, tool, fmt.Appendf(nil, format, args...))
	if len(result.Text) > messages.MaxReplyBytes || !utf8.ValidString(result.Text) || result.JSON && !json.Valid([]byte(result.Text)) {
		r.Fatalf("%s gave a bad reply of %d bytes: %.300s", tool, len(result.Text), result.Text)
	}
	return result
}

func (r *rig) ok(tool, format string, args ...any) text {
	r.Helper()
	result := r.call(tool, format, args...)
	if result.IsError {
		r.Fatalf("%s: %s", tool, result.Text)
	}
	return text{r.TB, result.Text}
}

// json adds json: true to the arguments.
func (r *rig) json(tool, format string, args ...any) gjson.Result {
	r.Helper()
	members := strings.TrimPrefix(format, "{")
	if members != "}" {
		members = "," + members
	}
	return gjson.Parse(r.ok(tool, `{"json":true`+members, args...).string)
}

func (r *rig) refused(code messages.Code, tool, format string, args ...any) text {
	r.Helper()
	result := r.call(tool, format, args...)
	if !result.IsError || !strings.HasPrefix(result.Text, "Error ["+string(code)+"]: ") {
		r.Fatalf("%s %.200s: want %s, got %.300s", tool, format, code, result.Text)
	}
	return text{r.TB, result.Text}
}

type text struct {
	t testing.TB
	string
}

func (x text) has(parts ...string) text {
	x.t.Helper()
	for _, part := range parts {
		if !strings.Contains(x.string, part) {
			x.t.Errorf("no %q in:\n%.2000s", part, x.string)
		}
	}
	return x
}

func (x text) lacks(part string) {
	x.t.Helper()
	if strings.Contains(x.string, part) {
		x.t.Errorf("%q in:\n%.2000s", part, x.string)
	}
}

// after returns the word that follows the first marker, as a script would find it.
func (x text) after(marker string) string {
	x.t.Helper()
	_, rest, found := strings.Cut(x.string, marker)
	if !found {
		x.t.Fatalf("no %q in:\n%.2000s", marker, x.string)
	}
	return strings.TrimRight(strings.Fields(rest)[0], ".:")
}

// wantJSON compares values at paths, given in pairs with their JSON.
func wantJSON(t testing.TB, got gjson.Result, pairs ...string) {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if value := got.Get(pairs[i]).Raw; value != pairs[i+1] {
			t.Errorf("%s is %.200s, want %.200s, in %.1000s", pairs[i], value, pairs[i+1], got.Raw)
		}
	}
}

const samplePlan = `"# Shop\n\nSell things.\n\n- [ ] Set up the database\n- [ ] Create the API\n  > Needs OAuth2.\n  > Depends on: set up the database\n"`
