package actors

import (
	"context"
	"maps"
	"slices"
	"sync"

	"taskhelix/internal/project"
	m "taskhelix/messages"
	"taskhelix/persistence"
)

// The catalog knows every project's summary, so that listing wakes none. It caches them
// unless the store is shared. Summaries are never changed in place.
type catalog struct {
	store  persistence.Store
	shared bool

	loading sync.Mutex
	loaded  bool

	mu      sync.Mutex
	entries map[string]catalogEntry
	byName  map[string][]string // ids, by their repository's name
}

type catalogEntry struct {
	version uint64
	summary *m.Summary // nil once deleted
}

func (c *catalog) update(id string, version uint64, summary *m.Summary) {
	if c.shared {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil {
		c.entries, c.byName = map[string]catalogEntry{}, map[string][]string{}
	}
	old := c.entries[id]
	if version <= old.version {
		return
	}
	c.entries[id] = catalogEntry{version, summary}
	if old.summary == nil && summary != nil {
		name := repoName(summary.Repo)
		c.byName[name] = append(c.byName[name], id)
	} else if old.summary != nil && summary == nil {
		name := repoName(old.summary.Repo)
		c.byName[name] = slices.DeleteFunc(c.byName[name], func(other string) bool { return other == id })
	}
}

// read visits the stored summaries of the repositories with a name, or of all for "".
func (c *catalog) read(ctx context.Context, name string, visit func(id string, version uint64, s *m.Summary)) error {
	heads, err := c.store.Heads(ctx, name)
	for _, head := range heads {
		if isProjectID(head.Scope) && err == nil {
			var summary *m.Summary
			if summary, err = project.Decode[m.Summary](head.Summary); err == nil {
				visit(head.Scope, head.Version, summary)
			}
		}
	}
	return err
}

func (c *catalog) load(ctx context.Context) (err error) {
	c.loading.Lock()
	defer c.loading.Unlock()
	if !c.loaded {
		err = c.read(ctx, "", c.update)
		c.loaded = err == nil
	}
	return err
}

// list returns, in no order, the projects of the repositories with a name, or all projects for "".
func (c *catalog) list(ctx context.Context, name string) (summaries []*m.Summary, err error) {
	if c.shared {
		err = c.read(ctx, name, func(_ string, _ uint64, s *m.Summary) { summaries = append(summaries, s) })
		return summaries, err
	}
	if err := c.load(ctx); err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	ids := slices.Values(c.byName[name])
	if name == "" {
		ids = maps.Keys(c.entries)
	}
	for id := range ids {
		if s := c.entries[id].summary; s != nil {
			summaries = append(summaries, s)
		}
	}
	return summaries, nil
}

// get returns nil for a project that does not exist.
func (c *catalog) get(ctx context.Context, id string) (*m.Summary, error) {
	if c.shared {
		head, err := c.store.Head(ctx, id)
		if err != nil || len(head.Summary) == 0 {
			return nil, err
		}
		return project.Decode[m.Summary](head.Summary)
	}
	err := c.load(ctx)
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.entries[id].summary, err
}

// processes returns the projects in which each stdio server holds claims.
func (c *catalog) processes(ctx context.Context) (map[string][]string, error) {
	all, err := c.list(ctx, "")
	holding := map[string][]string{}
	for _, s := range all {
		for _, process := range s.Processes {
			holding[process] = append(holding[process], s.ID)
		}
	}
	return holding, err
}
