package messages

// A State is where a project stands.
type State string

// The states of a project.
const (
	Active State = "active"
	Stuck  State = "stuck"
	Merged State = "merged"
)

// States lists them all.
var States = []State{Active, Stuck, Merged}

// A Summary is what is known of a project without waking it.
type Summary struct {
	ID        string `json:"id" cbor:"1,keyasint,omitempty"`
	Name      string `json:"name" cbor:"2,keyasint,omitempty"`
	Repo      string `json:"repo,omitempty" cbor:"3,keyasint,omitempty"`
	Backlog   bool   `json:"backlog,omitempty" cbor:"4,keyasint,omitempty"`
	State     State  `json:"status" cbor:"5,keyasint,omitempty"`
	PRDPath   string `json:"prd_path,omitempty" cbor:"6,keyasint,omitempty"`
	Counts    Counts `json:"counts" cbor:"7,keyasint"`
	Signals   int    `json:"stuck_signals" cbor:"8,keyasint,omitempty"`
	Handoffs  int    `json:"pending_handoffs" cbor:"9,keyasint,omitempty"`
	CreatedAt Time   `json:"created_at" cbor:"10,keyasint,omitempty"`
	UpdatedAt Time   `json:"updated_at" cbor:"11,keyasint,omitempty"`
	// FirstLeaseEnd is the earliest end of any claim's lease: once it has passed, a claim is stale.
	FirstLeaseEnd Time `json:"first_lease_end,omitempty" cbor:"12,keyasint,omitempty"`
	// Processes are the stdio servers that hold claims.
	Processes []string `json:"-" cbor:"13,keyasint,omitempty"`
}

// Ref names the project.
func (s *Summary) Ref() ProjectRef {
	return ProjectRef{ID: s.ID, Name: s.Name, Repo: s.Repo, Backlog: s.Backlog}
}

// StartProject makes a project of a plan. It merges the plan into Target.Project if that is given,
// or into the unmerged project that was started from the same Path.
// Otherwise the Target only says which repository the new project belongs to.
type StartProject struct {
	Write[Started]
	Target
	Plan   Plan
	Name   string // overrides the plan's
	Path   string // absolute; empty for inline content
	DryRun bool   // answer as usual, but keep nothing
}

// Started answers StartProject.
type Started struct {
	Envelope
	Merged   bool // into a project that existed
	Added    int
	Known    int
	Tasks    Some // the plan's, the first 50
	Counts   Counts
	Order    Order
	Warnings []string // the plan's, then the project's own
}

// GetStatus describes a project.
type GetStatus struct {
	Read[ProjectStatus]
	Target
}

// A ProjectStatus is a project at a glance. Each list is cut to its first few.
type ProjectStatus struct {
	Envelope
	Summary  Summary
	Order    Order
	Claims   []Claim // of Summary.Counts.InProgress
	Ready    Some    // best first
	Stranded Some    // open, and waiting on a failed or canceled task
	Threads  []Thread
	Signals  []Signal // of Summary.Signals
}

// A Signal says that an agent is stuck.
type Signal struct {
	TaskID    string `json:"task_id,omitempty" cbor:"-"`
	TaskCode  string `json:"task_code,omitempty" cbor:"-"`
	Reason    string `json:"reason" cbor:"1,keyasint,omitempty"`
	Agent     string `json:"agent" cbor:"2,keyasint,omitempty"`
	CreatedAt Time   `json:"created_at" cbor:"3,keyasint,omitempty"`
}

// ListProjects lists what the caller may see, latest activity first. It wakes no project.
type ListProjects struct {
	Read[ProjectList]
	Page
	State State
}

// A ProjectList is one page of projects.
type ProjectList struct {
	Paging
	Projects []Summary
	Counts   Counts // over all Total projects
}

// MergeProject closes a project that has no open task.
type MergeProject struct {
	Write[Standing]
	Target
	AllowFailed bool
}

// RaiseSignal marks the project stuck, and blocks Task if one is named.
type RaiseSignal struct {
	Write[Standing]
	Target
	Reason string
	Task   string
	Claim  string
}

func (r RaiseSignal) Subjects() []string { return []string{r.Task} }

// ResumeProject clears the stuck signals (Task's alone, if named) and keeps Guidance.
// With no signal to clear, it only keeps the guidance.
type ResumeProject struct {
	Write[Standing]
	Target
	Guidance string
	Task     string
}

func (r ResumeProject) Subjects() []string { return []string{r.Task} }

// DeleteProject removes a project and all its history for good. Only an Admin may.
type DeleteProject struct {
	Write[Standing]
	Target
	// CreatedAt, if set, spares a backlog that has been started afresh under the same id.
	CreatedAt Time
}

// Standing answers a request that changes a project's state.
type Standing struct {
	Envelope
	Summary Summary
	Moved   Some // the tasks that were blocked, or returned to pending
	Cleared int  // signals
}

// GetPRD returns the plan that the project was last started or merged from.
type GetPRD struct {
	Read[PRD]
	Target
}

// A PRD is a plan's whole text; a backlog may have none.
type PRD struct {
	Envelope
	Path   string
	Format string
	Text   string
}

// ExportProject returns everything in a project, as a plan that StartProject reads back.
type ExportProject struct {
	Read[Exported]
	Target
}

// Exported answers ExportProject.
type Exported struct {
	Envelope
	Plan Plan
}

// GetTrend counts tasks by the UTC day on which they were created and completed.
type GetTrend struct {
	Read[Trend]
	Target
}

// A Trend has the days on which something happened, oldest first.
type Trend struct {
	Envelope
	Days []Day
}

// A Day starts at Date.
type Day struct {
	Date      Time
	Created   int
	Completed int
}
