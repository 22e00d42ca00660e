package web

import (
	"cmp"
	"slices"
	"strings"

	"taskhelix/messages"
)

// graphSizes are the numbers of tasks to draw that the page offers; the first is the default.
var graphSizes = []int{30, 60, 150}

type graphView struct {
	*messages.Graph
	drawing
	size    int
	focus   *messages.Node
	problem string // why the focus was refused
}

func showGraph(v *visit) (view, error) {
	shown := graphView{size: cmp.Or(v.number("size"), graphSizes[0])}
	request := messages.GetGraph{Target: v.target, Focus: strings.TrimSpace(v.query.Get("focus")), Limit: shown.size}
	graph, err := ask(v, request)
	if request.Focus != "" && (messages.NotFound.Is(err) || messages.Invalid.Is(err)) {
		shown.problem, request.Focus = messages.AsError(err).Message, ""
		graph, err = ask(v, request)
	}
	if err != nil {
		return view{}, err
	}
	shown.Graph, shown.drawing = graph, draw(graph.Nodes)
	if i := slices.IndexFunc(graph.Nodes, func(n messages.Node) bool { return n.ID == graph.Focus }); i >= 0 {
		shown.focus = &graph.Nodes[i]
	}
	return view{tab: graphTab, body: graphPage(v, shown)}, nil
}

// obstructs reports whether a task that others wait for will not finish by itself.
func obstructs(node *messages.Node) bool {
	return node.Status == messages.Failed || node.Status == messages.Blocked || node.Status == messages.Canceled
}
