package actors

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"taskhelix/internal/project"
	m "taskhelix/messages"
)

// A route is the project that a request is for.
type route struct {
	id       string
	founding *project.Founding // set if the request may make it
}

// route finds the project that a request names, or that its ids or the caller's workspace imply.
func (e *Engine) route(ctx context.Context, who visitor, request m.ProjectRequest) (route, error) {
	target := request.Where()
	named := normal(target.Project)
	held, err := projectOfSubjects(request)
	switch {
	case err != nil:
		return route{}, err
	case isProjectID(named) && held != "" && held != named:
		return route{}, twoProjects(named, held)
	case isProjectID(named), named == "" && target.Repo == "" && held != "":
		id := cmp.Or(held, named)
		return route{id: id}, e.checkVisible(ctx, who, id)
	case named != "": // a repository, so its backlog
		if !strings.Contains(named, "/") {
			if repos, err := e.reposNamed(ctx, who, named); err != nil || len(repos) == 0 {
				return route{}, cmp.Or(err, project.NoSuchProject(named))
			}
		}
		target = m.Target{Repo: named, Backlog: true}
	default:
		if start, ok := request.(m.StartProject); ok {
			return e.routeStart(ctx, who, start)
		}
	}

	repo, err := e.repoOf(ctx, who, target)
	switch {
	case err != nil:
		return route{}, err
	case held != "" && held != backlogID(repo):
		return e.routeWithin(ctx, who, repo, held)
	case held == "" && !target.Backlog:
		if where, err := e.routeToPRD(ctx, who, request, repo); where.id != "" || err != nil {
			return where, err
		}
	}
	if !who.sees(backlogID(repo), repo) {
		return route{}, project.NoSuchProject(repo)
	}
	return route{backlogID(repo), &project.Founding{Repo: repo, Backlog: true}}, nil
}

func projectOfSubjects(request m.ProjectRequest) (held string, err error) {
	for _, subject := range request.Subjects() {
		if id := m.ProjectOf(normal(subject)); isProjectID(id) {
			if held != "" && id != held {
				return "", twoProjects(held, id)
			}
			held = id
		}
	}
	return held, nil
}

func twoProjects(a, b string) error {
	return m.Invalid.Errorf("The call names both %s and something in %s, and one call touches one project. Make a call for each.", a, b)
}

func (e *Engine) checkVisible(ctx context.Context, who visitor, id string) error {
	if who.sees(id, "") {
		return nil
	}
	summary, err := e.catalog.get(ctx, id)
	if err == nil && (summary == nil || !who.sees(id, summary.Repo)) {
		return project.NoSuchProject(id)
	}
	return err
}

// routeWithin accepts an id from a PRD project beside the name of its repository.
func (e *Engine) routeWithin(ctx context.Context, who visitor, repo, id string) (route, error) {
	summary, err := e.catalog.get(ctx, id)
	switch {
	case err != nil:
		return route{}, err
	case summary == nil || !who.sees(id, summary.Repo):
		return route{}, project.NoSuchProject(id)
	case summary.Repo != repo:
		return route{}, twoProjects(repo, id)
	}
	return route{id: id}, nil
}

// routeToPRD finds a repository's one unmerged PRD project; it returns no route if there is none.
func (e *Engine) routeToPRD(ctx context.Context, who visitor, request m.Request, repo string) (route, error) {
	projects, err := e.projectsIn(ctx, who, repo)
	if err != nil {
		return route{}, err
	}
	// A repeat belongs where the first call went, though that call may have changed the default.
	if who.RequestID != "" && request.Writes() && (len(projects) > 1 || len(projects) == 1 && projects[0].State == m.Merged) {
		for _, s := range projects {
			if s.State == m.Merged && time.Since(s.UpdatedAt.Std()) > 2*project.ReceiptLife {
				continue
			}
			receipts, err := e.store.Get(ctx, s.ID, []string{project.ReceiptKey(who.Caller)})
			if err != nil || receipts[0] != nil {
				return route{id: s.ID}, err
			}
		}
	}
	switch open := slices.DeleteFunc(projects, isClosed); len(open) {
	case 0:
		return route{}, nil
	case 1:
		return route{id: open[0].ID}, nil
	default:
		return route{}, m.Invalid.Errorf("%s has several open projects: %s. Name one%s, or %q for the backlog.", repo, candidates(open), who.Advice(" as project_id", ""), repo)
	}
}

// routeStart finds the open project that came from the same file, or names a new one.
func (e *Engine) routeStart(ctx context.Context, who visitor, r m.StartProject) (route, error) {
	if r.Path != "" {
		all, err := e.visibleProjects(ctx, who)
		if err != nil {
			return route{}, err
		}
		if i := slices.IndexFunc(all, func(s *m.Summary) bool { return s.PRDPath == r.Path && !isClosed(s) }); i >= 0 {
			return route{id: all[i].ID}, nil
		}
	}
	target := r.Target
	exported := r.Plan.CreatedAt != 0 && target.Owner+target.Repo == "" && !who.limited()
	if exported {
		target.Repo = r.Plan.Repo
	}
	var repo string
	if target.Owner+target.Repo != "" || !exported && len(who.workspaces()) == 1 {
		var err error
		if repo, err = e.repoOf(ctx, who, target); err != nil {
			return route{}, err
		}
	}
	if !who.sees("", repo) {
		return route{}, m.Forbidden.Errorf("This key may start projects only in the repositories that it was granted (it has %s). Name one%s.",
			strings.Join(who.key.Projects, ", "), who.Advice(" as repo", ""))
	}
	id := m.ProjectPrefix + randomLetters(m.ProjectLetters)
	if who.RequestID != "" {
		id = derivedID("request", who.Key, who.Agent, who.RequestID)
	}
	return route{id, &project.Founding{Repo: repo}}, nil
}

// repoOf completes the owner and repository of a target.
func (e *Engine) repoOf(ctx context.Context, who visitor, target m.Target) (string, error) {
	owner, name := normal(target.Owner), normal(target.Repo)
	if strings.Contains(name, "/") {
		if owner != "" && !strings.HasPrefix(name, owner+"/") {
			return "", m.Invalid.Errorf("owner is %.100q, but repo is %.100q. Leave one of the owners out.", owner, name)
		}
		return name, checkRepo(name)
	}
	if owner != "" && name != "" {
		return owner + "/" + name, checkRepo(owner + "/" + name)
	}

	var repos []string
	workspaces := who.workspaces()
	if name != "" {
		var err error
		if repos, err = e.reposNamed(ctx, who, name); err != nil {
			return "", err
		}
		if here := slices.DeleteFunc(slices.Clone(workspaces), func(w string) bool { return repoName(w) != name }); len(repos) != 1 && len(here) > 0 {
			repos = here
		}
	}
	if len(repos) == 0 {
		for _, workspace := range workspaces {
			workspaceOwner, workspaceName, _ := strings.Cut(workspace, "/")
			repos = append(repos, cmp.Or(owner, workspaceOwner)+"/"+cmp.Or(name, workspaceName))
		}
	}
	switch repos = slices.Compact(slices.Sorted(slices.Values(repos))); len(repos) {
	case 1:
		return repos[0], checkRepo(repos[0])
	case 0:
		all, err := e.visibleProjects(ctx, who)
		return "", cmp.Or(err, m.Invalid.Errorf("It is not clear which project is meant. %s as owner/repo. The projects here: %s.",
			who.Advice("Give project_id, or repo", "Name it by its id, or"), candidates(all)))
	}
	return "", m.Invalid.Errorf("It is not clear which repository is meant: %s. Name one%s.",
		strings.Join(repos[:min(len(repos), m.DefaultLimit)], ", "), who.Advice(" as repo or project_id", ""))
}

func candidates(projects []*m.Summary) string {
	var names []string
	for _, s := range projects[:min(len(projects), m.DefaultLimit)] {
		names = append(names, fmt.Sprintf("%s (%.80q)", s.ID, s.Name))
	}
	if more := len(projects) - len(names); more > 0 {
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	return cmp.Or(strings.Join(names, ", "), "none yet")
}
