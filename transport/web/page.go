package web

import (
	"net/http"
	"time"

	"github.com/a-h/templ"

	"taskhelix/messages"
)

// A view is the part of a page inside the shell.
type view struct {
	tab  tab
	body templ.Component
	// refresh is how soon the view is out of date though no event comes; 0 means idleRefresh.
	refresh time.Duration
}

// idleRefresh keeps ages such as "2m ago" true.
const idleRefresh = 10 * time.Second

type tab struct{ name, path string }

var (
	projectsTab = tab{"Overview", "/"}
	overviewTab = tab{"Overview", ""}
	boardTab    = tab{"Tasks", "/tasks"}
	graphTab    = tab{"Graph", "/graph"}
	arenaTab    = tab{"Agent Arena", "/agents"}
	threadsTab  = tab{"Threads", "/threads"}
	activityTab = tab{"Activity", "/activity"}
	importTab   = tab{"Import", "/import"}
	refusalTab  = tab{name: "Not shown"}
)

func (v *visit) tabs() []tab {
	if v.status == nil {
		return []tab{projectsTab, activityTab}
	}
	return []tab{overviewTab, boardTab, graphTab, arenaTab, threadsTab, activityTab}
}

func (v *visit) title(current tab) string {
	if v.status == nil {
		return current.name + " · taskhelix"
	}
	return current.name + " · " + v.status.Summary.Name
}

// page serves a view, or the reason why there is none, inside the shell.
func (d *dashboard) page(show func(*visit) (view, error)) http.Handler {
	return d.admitting(func(w http.ResponseWriter, v *visit) error {
		var shown view
		code, err := http.StatusOK, v.prepare()
		if err == nil {
			shown, err = show(v)
		}
		if err != nil {
			code, shown = statusOf(err), view{tab: refusalTab, body: refusalView(v, messages.AsError(err).Message)}
		}
		if shown.refresh == 0 {
			shown.refresh = idleRefresh
		}
		if v.status != nil {
			shown.refresh = min(shown.refresh, v.untilStale(&v.status.Summary))
		}
		render(w, v.request, code, shell(v, shown, drawerOf(v)))
		return nil
	})
}

// prepare asks for what the shell shows: the project at hand, and whether to offer changes.
func (v *visit) prepare() (err error) {
	// Until the project is found, the shell's links must lead outside it.
	wanted := v.target
	v.target = messages.Target{}
	if v.canWrite, err = v.mayWrite(); err != nil || wanted.Project == "" {
		return err
	}
	if v.status, err = ask(v, messages.GetStatus{Target: wanted}); err != nil {
		return err
	}
	v.target.Project = v.status.Summary.ID
	return nil
}

func (v *visit) mayWrite() (bool, error) {
	if v.caller.KeyHash == "" {
		return true, nil
	}
	found, err := ask(v, messages.Authenticate{Hash: v.caller.KeyHash})
	if err != nil {
		return false, err
	}
	return found.Key == nil || !found.Key.ReadOnly, nil
}

// untilStale is how long until a project's next lease lapses, which no event announces.
// A summary knows only the first lease to end, so once that has passed the page keeps looking.
func (v *visit) untilStale(project *messages.Summary) time.Duration {
	switch {
	case project.FirstLeaseEnd == 0:
		return idleRefresh
	case project.FirstLeaseEnd > v.now:
		return project.FirstLeaseEnd.Sub(v.now)
	case project.Counts.InProgress > 1:
		return 2 * time.Second
	}
	return idleRefresh
}

// drawerOf is the drawer that the URL asks for, or nil.
func drawerOf(v *visit) templ.Component {
	var drawer templ.Component
	var err error
	switch {
	case v.query.Has("new") && v.canWrite:
		drawer = newTaskDrawer(v)
	case v.status == nil:
	case v.query.Has("task"):
		drawer, err = showTask(v)
	case v.query.Has("thread"):
		drawer, err = showReport(v)
	}
	if err != nil {
		return refusalDrawer(v, messages.AsError(err).Message)
	}
	return drawer
}

func showNothing(*visit) (view, error) {
	return view{}, messages.NotFound.Errorf("There is no page at this address.")
}
