package web_test

import (
	"context"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"taskhelix/actors"
	"taskhelix/messages"
	"taskhelix/persistence/storetest"
	"taskhelix/transport/web"
)

// A rig is the dashboard on a real engine. It needs no key until one is created.
type rig struct {
	testing.TB
	engine  *actors.Engine
	handler http.Handler
}

func newRig(t testing.TB) *rig {
	engine := actors.New(storetest.NewMemory(), actors.Options{})
	t.Cleanup(func() {
		if err := engine.Close(); err != nil {
			t.Error(err)
		}
	})
	authenticate := func(ctx context.Context, secret string) (messages.Caller, error) {
		found, err := messages.Ask(ctx, engine, messages.Caller{}, messages.Authenticate{Hash: messages.Hash(secret)})
		switch {
		case err != nil:
			return messages.Caller{}, err
		case found.Key != nil:
			return keyHolder(found.Key.Name), nil
		case found.Required:
			return messages.Caller{}, messages.Forbidden.Errorf("No such key.")
		}
		return messages.Caller{}, nil
	}
	return &rig{t, engine, web.New(web.Config{Asker: engine, Authenticate: authenticate})}
}

func secretOf(key string) string { return "secret-of-" + key }

func keyHolder(key string) messages.Caller {
	return messages.Caller{Key: key, KeyHash: messages.Hash(secretOf(key)), Agent: key}
}

// by sends a request as a local agent, and expects it to succeed.
func by[R any](r *rig, agent string, request messages.Expecting[R]) *R {
	r.Helper()
	action := strings.TrimPrefix(fmt.Sprintf("%T", request), "messages.")
	caller := messages.Caller{Agent: agent, Named: true, Local: true}
	if request.Writes() {
		caller.Action = action
	}
	reply, err := messages.Ask(r.Context(), r.engine, caller, request)
	if err != nil {
		r.Fatalf("%s: %v", action, err)
	}
	return reply
}

// createKey returns the new key's secret.
func (r *rig) createKey(key messages.Key) string {
	by(r, "admin", messages.CreateKey{Key: key, Hash: messages.Hash(secretOf(key.Name))})
	return secretOf(key.Name)
}

// A project has the tasks T01, T02 and so on.
type project struct {
	*rig
	messages.Target
	path string
}

func (r *rig) start(name string, tasks ...messages.PlanTask) project {
	started := by(r, "planner", messages.StartProject{Plan: messages.Plan{Name: name, Order: messages.Declared, Tasks: tasks}})
	return project{r, messages.Target{Project: started.Project.ID}, "/p/" + started.Project.ID}
}

func titled(title string, dependsOn ...int) messages.PlanTask {
	return messages.PlanTask{Fields: messages.Fields{Title: title}, DependsOn: dependsOn}
}

// shop has a chain of two tasks, and one that is free.
func (r *rig) shop() project {
	return r.start("Shop", titled("Design the schema"), titled("Build the checkout", 1), titled("Write the manual"))
}

func (p project) task(code string) messages.Detail {
	p.Helper()
	return by(p.rig, "reader", messages.GetTasks{Target: p.Target, Tasks: []string{code}}).Tasks[0]
}

func (p project) pick(agent, code string) {
	p.Helper()
	by(p.rig, agent, messages.PickTask{Target: p.Target, Task: code})
}

func (p project) edit(agent string, edit messages.Edit) {
	p.Helper()
	by(p.rig, agent, messages.WriteTasks{Target: p.Target, Edits: []messages.Edit{edit}})
}

// views are a project's pages, with each of its drawers.
var views = []string{"", "/tasks", "/tasks?task=T01", "/tasks?task=T01&edit=1", "/tasks?new=task", "/graph", "/agents", "/threads", "/activity"}

type answer struct {
	*httptest.ResponseRecorder
	t    testing.TB
	name string
}

// send takes headers as names and values in turn.
func (r *rig) send(method, target string, body io.Reader, headers ...string) answer {
	request := httptest.NewRequestWithContext(r.Context(), method, target, body)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	recorder := httptest.NewRecorder()
	r.handler.ServeHTTP(recorder, request)
	return answer{recorder, r.TB, method + " " + target}
}

func (r *rig) get(target string, headers ...string) answer {
	return r.send(http.MethodGet, target, nil, headers...)
}

func (r *rig) post(target string, form url.Values, headers ...string) answer {
	return r.send(http.MethodPost, target, strings.NewReader(form.Encode()), append(headers, "Content-Type", "application/x-www-form-urlencoded")...)
}

// is checks the status, and that each text is in the body.
func (a answer) is(status int, texts ...string) answer {
	a.t.Helper()
	if a.Code != status {
		a.t.Fatalf("%s: status %d, want %d: %.600s", a.name, a.Code, status, a.Body)
	}
	body := html.UnescapeString(a.Body.String())
	for _, text := range texts {
		if !strings.Contains(body, text) {
			a.t.Errorf("%s lacks %q: %.600s", a.name, text, body[max(strings.Index(body, "<main"), 0):])
		}
	}
	return a
}

// lacks checks the body as it was sent, so that escaped text does not count as markup.
func (a answer) lacks(markup ...string) answer {
	a.t.Helper()
	for _, text := range markup {
		if strings.Contains(a.Body.String(), text) {
			a.t.Errorf("%s has %q", a.name, text)
		}
	}
	return a
}

func (a answer) cookie() *http.Cookie {
	a.t.Helper()
	cookie, err := http.ParseSetCookie(a.Header().Get("Set-Cookie"))
	if err != nil {
		a.t.Fatalf("%s set no cookie: %v", a.name, err)
	}
	return cookie
}

// session is the Cookie header that a browser would send after this answer.
func (a answer) session() []string {
	return []string{"Cookie", a.cookie().Name + "=" + a.cookie().Value}
}
