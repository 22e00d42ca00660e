package web

import (
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"taskhelix/messages"
)

// A visit is one request from someone who was let in.
type visit struct {
	*dashboard
	request *http.Request
	query   url.Values
	caller  messages.Caller
	now     messages.Time
	target  messages.Target // empty outside a project

	// Only pages have these.
	canWrite bool
	status   *messages.ProjectStatus // nil outside a project
}

// admitting runs a handler for those who may come in, and shows its refusal.
func (d *dashboard) admitting(handle func(http.ResponseWriter, *visit) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		caller, err := d.identify(r)
		if err != nil {
			turnAway(w, r, err)
			return
		}
		v := &visit{
			dashboard: d, request: r, query: r.URL.Query(), caller: caller,
			now: messages.At(time.Now()), target: messages.Target{Project: r.PathValue("project")},
		}
		if err := handle(w, v); err != nil {
			refuse(w, r, err)
		}
	})
}

// ask sends a request that stays out of the activity feed.
func ask[R any](v *visit, request messages.Expecting[R]) (*R, error) {
	return act(v, "", request)
}

// act sends a request that the activity feed lists under the name of an action.
func act[R any](v *visit, action string, request messages.Expecting[R]) (*R, error) {
	caller := v.caller
	caller.Action = action
	return messages.Ask(v.request.Context(), v.Asker, caller, request)
}

func (v *visit) hasSession() bool { return sessionToken(v.request) != "" }

func (v *visit) field(name string) string { return strings.TrimSpace(v.request.PostFormValue(name)) }

// number reads a query parameter; anything but a positive number is 0.
func (v *visit) number(name string) int {
	n, err := strconv.ParseInt(v.query.Get(name), 10, 32)
	if err != nil {
		return 0
	}
	return max(int(n), 0)
}

// pageAt is the page whose offset a query parameter holds.
func (v *visit) pageAt(name string, limit int) messages.Page {
	return messages.Page{Limit: limit, Offset: v.number(name)}
}

func projectPath(id string) string { return "/p/" + url.PathEscape(id) }

// path leads to a page or an action of the project at hand, or of the server outside one.
func (v *visit) path(rest string) string {
	if v.target.Project == "" {
		return rest
	}
	return projectPath(v.target.Project) + rest
}

func (v *visit) taskPath(id, rest string) string {
	return v.path("/tasks/" + url.PathEscape(id) + rest)
}

// with is this page's URL with pairs of parameters set; an empty value removes one.
func (v *visit) with(pairs ...string) string {
	query := maps.Clone(v.query)
	for i := 0; i < len(pairs); i += 2 {
		query.Del(pairs[i])
		if pairs[i+1] != "" {
			query.Set(pairs[i], pairs[i+1])
		}
	}
	return (&url.URL{Path: v.request.URL.Path, RawQuery: query.Encode()}).String()
}

// withDrawer is this page's URL with the drawer that the pairs describe, or with none.
func (v *visit) withDrawer(pairs ...string) string {
	return v.with(append([]string{"task", "", "edit", "", "comments", "", "new", "", "thread", ""}, pairs...)...)
}

func (v *visit) taskLink(id string) string { return v.withDrawer("task", id) }
