package web

import (
	"slices"
	"strings"

	"taskhelix/messages"
)

// cardsPerColumn keeps a board's cost the same however many tasks there are.
const cardsPerColumn = 25

var filterNames = []string{"q", "priority", "phase", "tag", "ready"}

type column struct {
	status messages.Status
	tasks  []messages.Task
	total  int
}

type boardView struct {
	columns  []column
	filtered bool
	searched bool // the board is one page of matches, and its columns have no pages of their own
	matches  int
	problem  string // why the filters were refused
}

func showBoard(v *visit) (view, error) {
	request := messages.ListTasks{
		Target: v.target, Query: strings.TrimSpace(v.query.Get("q")),
		Filter: messages.Filter{
			Phase: strings.TrimSpace(v.query.Get("phase")), Priority: v.number("priority"), Tags: splitList(v.query.Get("tag"), ","),
		},
	}
	if v.query.Get("ready") != "" {
		request.Ready = new(true)
	}
	board := boardView{
		filtered: slices.ContainsFunc(filterNames, func(name string) bool { return v.query.Get(name) != "" }),
		searched: request.Query != "",
	}
	for _, status := range messages.Statuses {
		board.columns = append(board.columns, column{status: status})
	}
	fill := board.list
	if board.searched {
		fill = board.search
	}
	if err := fill(v, request); messages.Invalid.Is(err) {
		// The filters stay on the page, to be corrected.
		board.problem = messages.AsError(err).Message
	} else if err != nil {
		return view{}, err
	}
	return view{tab: boardTab, body: boardPage(v, board)}, nil
}

func (b *boardView) list(v *visit, request messages.ListTasks) error {
	seen := map[string]bool{}
	for i := range b.columns {
		c := &b.columns[i]
		request.Statuses, request.Page = []messages.Status{c.status}, v.pageAt(string(c.status), cardsPerColumn)
		list, err := ask(v, request)
		if err != nil {
			return err
		}
		// A task that moves between two of these calls must not get two cards.
		for _, task := range list.Tasks {
			if !seen[task.ID] {
				seen[task.ID], c.tasks = true, append(c.tasks, task)
			}
		}
		c.total = list.Total
		b.matches += list.Total
	}
	return nil
}

// search asks once for all columns: the best matches are the best overall, and a query may name statuses itself.
func (b *boardView) search(v *visit, request messages.ListTasks) error {
	request.Page = v.pageAt("matches", messages.MaxLimit)
	list, err := ask(v, request)
	if err != nil {
		return err
	}
	for _, task := range list.Tasks {
		c := &b.columns[slices.Index(messages.Statuses, task.Status)]
		c.tasks, c.total = append(c.tasks, task), c.total+1
	}
	b.matches = list.Total
	return nil
}

func checked(checklist []messages.CheckItem) (done int) {
	for _, item := range checklist {
		if item.Done {
			done++
		}
	}
	return done
}
