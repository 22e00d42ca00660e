package messages

// An Order is what a plan implies about when its tasks become ready.
type Order string

// The orders.
const (
	Declared Order = "declared" // dependencies alone
	Phases   Order = "phases"   // a phase opens when those before it are done
	Sequence Order = "sequence" // file order; neighbours marked parallel run together
)

// Orders lists them all.
var Orders = []Order{Declared, Phases, Sequence}

// A Plan is a project as a file holds it. It has no ids, so it reads the same in any store:
// tasks name each other by position, and the other records name a task by its TaskCode.
type Plan struct {
	Name     string     `json:"name"`
	Goal     string     `json:"goal,omitempty"` // the PRD's opening words, at most 1,000 bytes
	Format   string     `json:"format,omitempty"`
	Order    Order      `json:"order"`
	Source   string     `json:"source,omitempty"` // the whole PRD
	Tasks    []PlanTask `json:"tasks"`
	Warnings []string   `json:"warnings,omitempty"`

	// The rest comes from exports. Each list is oldest first.
	Repo      string       `json:"repo,omitempty"`
	Merged    bool         `json:"merged,omitempty"`
	CreatedAt Time         `json:"created_at,omitempty"`
	Log       []Entry      `json:"log,omitempty"`
	Signals   []Signal     `json:"signals,omitempty"`
	Threads   []PlanThread `json:"threads,omitempty"`
	Memories  []Memory     `json:"memories,omitempty"`
	Handoffs  []Handoff    `json:"handoffs,omitempty"`
}

// A PlanTask is a task in a Plan. Only its title is required; Code is empty unless the file declares one.
type PlanTask struct {
	Fields
	// Parent and DependsOn are positions in Plan.Tasks, counted from 1.
	Parent    int   `json:"parent,omitempty"`
	DependsOn []int `json:"depends_on,omitempty"`
	// Stage carries the Order: a task is reached when every task of a lower stage is completed or
	// canceled. 0 is outside the order. The project moves a task's prerequisites up to its stage.
	Stage int `json:"stage,omitempty"`
	// ForRole is the role that the task was written for, when that is no longer its Role.
	ForRole  string    `json:"for_role,omitempty"`
	Comments []Comment `json:"comments,omitempty"`
	Line     int       `json:"line,omitempty"` // in the file, for messages
}

// A PlanThread is a thread with the parts of its report.
type PlanThread struct {
	Thread
	TaskCode string   `json:"task_code,omitempty"`
	Reports  []string `json:"reports,omitempty"`
}
