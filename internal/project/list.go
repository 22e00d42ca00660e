package project

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"

	m "taskhelix/messages"
)

var (
	openStatuses     = []m.Status{m.Backlog, m.Pending, m.InProgress, m.Blocked}
	searchedStatuses = append(slices.Clone(openStatuses), m.Failed, m.Completed)
)

func (p *Project) listTasks(r m.ListTasks) (*m.TaskList, error) {
	if err := checkText("query", r.Query); err != nil {
		return nil, err
	}
	q := p.parseQuery(r.Query)
	if r.Issue != "" {
		q.filters = append(q.filters, p.facets.get(issueFacet, fold(issueRef(r.Issue))))
	}
	statuses := slices.Concat(r.Statuses, q.statuses)
	switch {
	case len(statuses) > 0:
	case blank(r.Query) && r.Issue == "":
		statuses = openStatuses
	default:
		statuses = searchedStatuses
	}
	fitting, err := p.fitting(r.Filter, statuses, q.filters)
	if err != nil {
		return nil, err
	}

	reply := &m.TaskList{Paging: m.Paging{Offset: r.Offset}}
	var page []int
	if q.text == "" {
		reply.Total = count(fitting)
		from, to := r.Window(reply.Total)
		page = byPriority(from, to, func(priority string) *roaring.Bitmap {
			return roaring.And(fitting, p.facets.get(priorityFacet, priority))
		})
	} else {
		found, err := p.search(p.taskIndex(), q.text, r.Page, fitting.Contains)
		if err != nil {
			return nil, err
		}
		page, reply.Total, reply.KeywordOnly = found.page, found.total, found.keywordOnly
	}
	reply.Tasks = mapped(page, p.view)
	return reply, nil
}

// byPriority returns positions [from, to) of a list that goes by priority, then plan order.
func byPriority(from, to int, tasksOf func(priority string) *roaring.Bitmap) (page []int) {
	for priority := m.HighestPriority; priority <= m.LowestPriority && to > 0; priority++ {
		tasks := tasksOf(rank(priority))
		page = slice(page, tasks, from, to)
		from, to = from-count(tasks), to-count(tasks)
	}
	return page
}

func (p *Project) withStatus(status m.Status) *roaring.Bitmap {
	return p.facets.get(statusFacet, string(status))
}

// bestReady returns the first ready tasks, as an agent with no filters would get them.
func (p *Project) bestReady(limit int) []int {
	return byPriority(0, limit, func(priority string) *roaring.Bitmap { return p.facets.get(readyFacet, priority) })
}

func (p *Project) fitting(f m.Filter, statuses []m.Status, filters []*roaring.Bitmap) (*roaring.Bitmap, error) {
	for _, status := range statuses {
		if err := checkChoice("status", status, m.Statuses); err != nil {
			return nil, err
		}
	}
	if err := cmp.Or(checkRange("priority", f.Priority, m.HighestPriority, m.LowestPriority), checkCount("tags", len(f.Tags))); err != nil {
		return nil, err
	}
	filters = append(filters, p.labelled(f.Phase, f.Tags)...)
	if f.Priority != 0 {
		filters = append(filters, p.facets.get(priorityFacet, rank(f.Priority)))
	}
	if f.Parent != "" {
		parent, err := p.findLinked(f.Parent)
		if err != nil {
			return nil, err
		}
		filters = append(filters, p.facets.get(childFacet, strconv.Itoa(parent)))
	}
	tasks := intersect(roaring.FastOr(mapped(distinct(statuses, itself), p.withStatus)...), filters)
	if f.Ready == nil {
		return tasks, nil
	}
	ready := roaring.New()
	for _, members := range p.facets[readyFacet] {
		ready.Or(members)
	}
	if *f.Ready {
		return roaring.And(tasks, ready), nil
	}
	return roaring.AndNot(tasks, ready), nil
}

func (p *Project) labelled(phase string, tags []string) (filters []*roaring.Bitmap) {
	if phase != "" {
		filters = append(filters, p.facets.get(phaseFacet, fold(phase)))
	}
	for _, tag := range tags {
		filters = append(filters, p.facets.get(tagFacet, fold(tag)))
	}
	return filters
}

// intersect returns tasks itself when there is no filter.
func intersect(tasks *roaring.Bitmap, filters []*roaring.Bitmap) *roaring.Bitmap {
	for _, filter := range filters {
		tasks = roaring.And(tasks, filter)
	}
	return tasks
}

// A query is a search's text, and the filters that were written in it.
type query struct {
	text     string
	statuses []m.Status
	filters  []*roaring.Bitmap
}

var inlineFilter = regexp.MustCompile(`(?:^|\s)([^\s:"]+):("[^"]+"|\S+)`)

// parseQuery has no syntax errors: what is not a filter is text.
func (p *Project) parseQuery(text string) (q query) {
	if strings.Contains(text, ":") {
		text = inlineFilter.ReplaceAllStringFunc(text, func(term string) string {
			key, value, _ := strings.Cut(fold(term), ":")
			if p.addFilter(&q, key, fold(strings.Trim(value, `"`))) {
				return " "
			}
			return term
		})
	}
	q.text = strings.TrimSpace(text)
	return q
}

func (p *Project) addFilter(q *query, key, value string) bool {
	tagged := p.facets.get(tagFacet, key+":"+value)
	priority, _ := strconv.Atoi(value)
	switch statuses := statusesIn(value); {
	case key == "status" && statuses != nil:
		q.statuses = append(q.statuses, statuses...)
		return true
	case key == "priority" && priority >= m.HighestPriority && priority <= m.LowestPriority:
		tagged = p.facets.get(priorityFacet, rank(priority))
	case key == "phase":
		tagged = p.facets.get(phaseFacet, value)
	case key == "tag":
		tagged = p.facets.get(tagFacet, value)
	case key == "agent" && value != "":
		tagged = roaring.Or(p.facets.get(agentFacet, value), p.facets.get(assigneeFacet, value))
	case tagged.IsEmpty():
		return false
	}
	q.filters = append(q.filters, tagged)
	return true
}

// statusesIn reads "all" or statuses separated by commas; it returns nil for anything else.
func statusesIn(value string) (statuses []m.Status) {
	if value == "all" {
		return m.Statuses
	}
	for word := range strings.SplitSeq(strings.ReplaceAll(value, "-", "_"), ",") {
		if !slices.Contains(m.Statuses, m.Status(word)) {
			return nil
		}
		statuses = append(statuses, m.Status(word))
	}
	return statuses
}
