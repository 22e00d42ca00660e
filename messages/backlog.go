package messages

// An Edit updates the task that ID or an existing Code names, or else creates one.
// Of Fields it ignores the times. Agent, Role and Model stand in for the caller's in this edit alone.
type Edit struct {
	ID string `json:"id,omitempty"` // an id or a code; with it, Code renames the task
	Fields
	Parent    string   `json:"parent_id,omitempty"`  // an id, code or title
	DependsOn []string `json:"depends_on,omitempty"` // the same; replaces the list
	AddIssue  string   `json:"issue_ref,omitempty"`
	Clear     []string `json:"clear,omitempty"` // JSON names of the fields to empty
	Comment   string   `json:"comment,omitempty"`
	ReplyTo   int      `json:"reply_to,omitempty"`
	Claim     string   `json:"claim,omitempty"`
	// Unreadable is why the transport could not read this edit, so that one refusal names every bad edit.
	Unreadable *Error `json:"unreadable,omitempty"`
}

// WriteTasks applies all its edits or none. An edit may name a task that a later one creates.
type WriteTasks struct {
	Write[Written]
	Target
	Edits []Edit
	// Listed has a refusal give the edit's index even if there is only one.
	Listed bool `json:",omitempty"`
}

func (r WriteTasks) Subjects() []string {
	var names []string
	for i := range r.Edits {
		e := &r.Edits[i]
		for _, name := range [...]string{e.ID, e.Parent} {
			if name != "" {
				names = append(names, name)
			}
		}
		names = append(names, e.DependsOn...)
	}
	return names
}

// DeleteTasks cancels tasks, whatever their status.
type DeleteTasks struct {
	Write[Written]
	Target
	Tasks   []string
	Comment string
}

func (r DeleteTasks) Subjects() []string { return r.Tasks }

// Written has one Change for each task that the request named, in order.
type Written struct {
	Envelope
	Changes []Change
	Counts  Counts
}

// A Change is what a write did to one task.
type Change struct {
	Task      Task
	Created   bool
	Changed   []string // JSON names of the fields that now differ, "status" included
	From      Status   // the status before, if it changed
	CommentID int      // the last comment that the write added
	Claim     string   // the token, if the write took the claim
	Freed     Some     // became ready
	Canceled  Some     // descendants canceled with it
	Stranded  Some     // open tasks that wait on it, now that it has failed or been canceled
	// StillCanceled are the canceled descendants of a canceled task that was reopened.
	StillCanceled Some `json:",omitzero"`
}

// A Filter narrows a list or a search. A task must fit all that is given, and have every tag.
type Filter struct {
	Statuses []Status // default: the open ones in a list, all but canceled in a search
	Phase    string
	Priority int
	Tags     []string
	Parent   string
	Ready    *bool
}

// ListTasks lists by priority, then plan order; with a Query or an Issue it searches, best first.
type ListTasks struct {
	Read[TaskList]
	Target
	Filter
	Page
	Query string // may hold key:value filters
	Issue string // "#544" or "544"
}

func (r ListTasks) Subjects() []string { return []string{r.Parent} }

// A TaskList is one page of tasks.
type TaskList struct {
	Envelope
	Paging
	Tasks []Task
	// KeywordOnly says why a search could not go by meaning too; it is empty when it did.
	KeywordOnly string
	// OpenProjects are the unmerged PRD projects of a backlog's repository.
	OpenProjects []ProjectRef
}

// GetTasks shows up to MaxLimit tasks in full.
type GetTasks struct {
	Read[Details]
	Target
	Tasks    []string
	Comments Page
}

func (r GetTasks) Subjects() []string { return r.Tasks }

// Details are tasks in the order asked for. The list ends early once it holds MaxRequestBytes.
type Details struct {
	Envelope
	Tasks []Detail
}

// GetGraph returns up to Limit tasks (default 60, at most 300), nearest to Focus first.
// With no Focus it returns the whole project if that fits, else what surrounds the work at hand.
type GetGraph struct {
	Read[Graph]
	Target
	Focus string
	Limit int
}

func (r GetGraph) Subjects() []string { return []string{r.Focus} }

// A Graph is part of a project's dependency graph, in plan order.
type Graph struct {
	Envelope
	Focus string // its id
	Nodes []Node
	Total int // tasks in the project
}

// A Node is a task in a Graph. Parent and DependsOn name only tasks that are in it too.
type Node struct {
	TaskRef
	Ready     bool
	Holder    string
	Parent    string
	DependsOn []string
	HoldsUp   int // tasks that depend on it directly; 0 once it is completed
	Hidden    int // neighbours that were left out
}
