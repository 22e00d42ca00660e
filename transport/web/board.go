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
	*messages.TaskList
}

type boardView struct {
	columns  []column
	filtered bool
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
	board := boardView{filtered: slices.ContainsFunc(filterNames, func(name string) bool { return v.query.Get(name) != "" })}
	for _, status := range messages.Statuses {
		request.Statuses, request.Page = []messages.Status{status}, v.pageAt(string(status), cardsPerColumn)
		list, err := ask(v, request)
		if messages.Invalid.Is(err) {
			// The filters stay on the page, to be corrected.
			list, board.problem = &messages.TaskList{}, messages.AsError(err).Message
		} else if err != nil {
			return view{}, err
		}
		board.columns = append(board.columns, column{status, list})
		board.matches += list.Total
	}
	return view{tab: boardTab, body: boardPage(v, board)}, nil
}

func checked(checklist []messages.CheckItem) (done int) {
	for _, item := range checklist {
		if item.Done {
			done++
		}
	}
	return done
}
