package actors

import (
	"cmp"
	"context"
	"maps"
	"slices"

	m "taskhelix/messages"
)

func (e *Engine) listProcesses(ctx context.Context) (*m.ProcessList, error) {
	holding, err := e.catalog.processes(ctx)
	return &m.ProcessList{Processes: slices.Sorted(maps.Keys(holding))}, err
}

// visibleNamed is catalog.list as a caller may see it, latest activity first.
func (e *Engine) visibleNamed(ctx context.Context, who visitor, name string) ([]*m.Summary, error) {
	all, err := e.catalog.list(ctx, name)
	all = slices.DeleteFunc(all, func(s *m.Summary) bool { return !who.sees(s.ID, s.Repo) })
	slices.SortFunc(all, func(a, b *m.Summary) int {
		if a.UpdatedAt == b.UpdatedAt {
			return cmp.Compare(a.ID, b.ID)
		}
		return cmp.Compare(b.UpdatedAt, a.UpdatedAt)
	})
	return all, err
}

func (e *Engine) visibleProjects(ctx context.Context, who visitor) ([]*m.Summary, error) {
	return e.visibleNamed(ctx, who, "")
}

func (e *Engine) projectsIn(ctx context.Context, who visitor, repo string) ([]*m.Summary, error) {
	named, err := e.visibleNamed(ctx, who, repoName(repo))
	return slices.DeleteFunc(named, func(s *m.Summary) bool { return s.Repo != repo }), err
}

// reposNamed returns the repositories of this name that have a project.
func (e *Engine) reposNamed(ctx context.Context, who visitor, name string) (repos []string, err error) {
	named, err := e.visibleNamed(ctx, who, name)
	for _, s := range named {
		repos = append(repos, s.Repo)
	}
	slices.Sort(repos)
	return slices.Compact(repos), err
}

// isClosed is true of all but an unmerged PRD project.
func isClosed(s *m.Summary) bool { return s.Backlog || s.State == m.Merged }

func (e *Engine) openProjects(ctx context.Context, who visitor, repo string) (refs []m.ProjectRef, err error) {
	projects, err := e.projectsIn(ctx, who, repo)
	projects = slices.DeleteFunc(projects, isClosed)
	for _, s := range projects[:min(len(projects), m.DefaultLimit)] {
		refs = append(refs, s.Ref())
	}
	return refs, err
}

func (e *Engine) listProjects(ctx context.Context, who visitor, r m.ListProjects) (*m.ProjectList, error) {
	if r.State != "" && !slices.Contains(m.States, r.State) {
		return nil, m.Invalid.Errorf("status is %.100q. Give active, stuck or merged.", r.State)
	}
	all, err := e.visibleProjects(ctx, who)
	all = slices.DeleteFunc(all, func(s *m.Summary) bool { return r.State != "" && s.State != r.State })
	from, to := r.Window(len(all))
	return &m.ProjectList{Paging: m.Paging{Total: len(all), Offset: r.Offset}, Projects: copies(all[from:to]), Counts: sum(all)}, err
}

func copies(summaries []*m.Summary) []m.Summary {
	values := make([]m.Summary, len(summaries))
	for i, s := range summaries {
		values[i] = *s
	}
	return values
}

func sum(summaries []*m.Summary) (total m.Counts) {
	for _, status := range m.Statuses {
		count := total.Of(status)
		for _, s := range summaries {
			*count += *s.Counts.Of(status)
		}
	}
	return total
}
