package messages

import "encoding/json"

// Priorities run from 1, the highest, to 5.
const (
	HighestPriority = 1
	DefaultPriority = 3
	LowestPriority  = 5
)

// Fields are what a task says about itself, apart from its links to other tasks.
// The cbor numbers, here and on other records, are the stored format: never change or reuse one.
type Fields struct {
	Code         string          `json:"task_code" cbor:"1,keyasint,omitempty"`
	Title        string          `json:"title" cbor:"2,keyasint,omitempty"`
	Description  string          `json:"description" cbor:"3,keyasint,omitempty"`
	Checklist    []CheckItem     `json:"checklist,omitzero" cbor:"4,keyasint,omitempty"`
	Status       Status          `json:"status" cbor:"5,keyasint,omitempty"`
	Priority     int             `json:"priority" cbor:"6,keyasint,omitempty"`
	Phase        string          `json:"phase" cbor:"7,keyasint,omitempty"`
	Agent        string          `json:"agent" cbor:"8,keyasint,omitempty"`
	Role         string          `json:"role" cbor:"9,keyasint,omitempty"`
	Model        string          `json:"model" cbor:"10,keyasint,omitempty"`
	Assignee     string          `json:"assignee" cbor:"11,keyasint,omitempty"`
	Tags         []string        `json:"tags,omitzero" cbor:"12,keyasint,omitempty"`
	Metadata     json.RawMessage `json:"metadata,omitzero" cbor:"13,keyasint,omitempty"` // an object
	DocPath      string          `json:"doc_path" cbor:"14,keyasint,omitempty"`
	DecisionRefs []string        `json:"decision_refs,omitzero" cbor:"15,keyasint,omitempty"`
	IssueRefs    []string        `json:"issue_refs,omitzero" cbor:"16,keyasint,omitempty"` // "#544"
	Files        []string        `json:"files,omitzero" cbor:"17,keyasint,omitempty"`
	EstTokens    int             `json:"est_tokens" cbor:"18,keyasint,omitempty"`
	CommitID     string          `json:"commit_id" cbor:"19,keyasint,omitempty"`
	ChangedFiles []string        `json:"changed_files,omitzero" cbor:"20,keyasint,omitempty"`
	CreatedAt    Time            `json:"created_at" cbor:"21,keyasint,omitempty"`
	UpdatedAt    Time            `json:"updated_at" cbor:"22,keyasint,omitempty"`
	CompletedAt  Time            `json:"completed_at,omitempty" cbor:"23,keyasint,omitempty"`
}

// A CheckItem is one line of a task's checklist.
type CheckItem struct {
	Text string `json:"text" cbor:"1,keyasint,omitempty"`
	Done bool   `json:"done" cbor:"2,keyasint,omitempty"`
}

// A Task is the wire form of a task. Its lists and metadata are never nil.
type Task struct {
	ID string `json:"id"`
	Fields
	ParentID  *string  `json:"parent_id"` // null for a top-level task
	DependsOn []string `json:"depends_on"`
	Ready     bool     `json:"ready"`
	Stale     bool     `json:"stale,omitempty"` // in progress, past its lease
}

// A TaskRef is enough of a task to name it.
type TaskRef struct {
	ID     string `json:"id"`
	Code   string `json:"task_code"`
	Title  string `json:"title"`
	Status Status `json:"status"`
}

// Some are the first tasks of a list that may be long.
type Some struct {
	Tasks []TaskRef `json:"tasks,omitempty"`
	Total int       `json:"total"`
}

// A Comment is one entry in a task's history, which only grows.
type Comment struct {
	ID             int    `json:"id" cbor:"-"` // counts from 1 within its task
	Text           string `json:"comment" cbor:"1,keyasint,omitempty"`
	Agent          string `json:"agent" cbor:"2,keyasint,omitempty"`
	Role           string `json:"role" cbor:"3,keyasint,omitempty"`
	Model          string `json:"model" cbor:"4,keyasint,omitempty"`
	PreviousStatus Status `json:"previous_status" cbor:"5,keyasint,omitempty"`
	NextStatus     Status `json:"next_status" cbor:"6,keyasint,omitempty"`
	ReplyTo        int    `json:"reply_to,omitempty" cbor:"7,keyasint,omitempty"`
	// Replaced holds, by field, what an edit overwrote.
	Replaced  map[string]string `json:"replaced,omitempty" cbor:"8,keyasint,omitempty"`
	CreatedAt Time              `json:"created_at" cbor:"9,keyasint,omitempty"`
	// Automatic says that the project wrote the text, so search passes over it.
	Automatic bool `json:"automatic,omitempty" cbor:"10,keyasint,omitempty"`
}

// Coordination says who holds a task and who is about to.
type Coordination struct {
	ActiveClaimAgent      *string `json:"active_claim_agent"`
	ClaimExpiresAt        Time    `json:"claim_expires_at"`
	Stale                 bool    `json:"stale"`
	PendingHandoffID      *string `json:"pending_handoff_id"`
	PendingHandoffSummary *string `json:"pending_handoff_summary"`
}

// A Detail is a task with its surroundings. Children and DependedBy hold at most MaxLimit tasks.
type Detail struct {
	Task
	Comments        []Comment    `json:"comments"` // the page asked for, counted from the newest, oldest first
	CommentsTotal   int          `json:"comments_total"`
	Parent          *TaskRef     `json:"parent,omitempty"`
	Children        []TaskRef    `json:"children"`
	ChildrenTotal   int          `json:"children_total"`
	Dependencies    []TaskRef    `json:"dependencies"`
	DependedBy      []TaskRef    `json:"depended_by"`
	DependedByTotal int          `json:"depended_by_total"`
	Coordination    Coordination `json:"coordination"`
	// WaitsFor says why a pending task is not ready.
	WaitsFor string   `json:"waits_for,omitempty"`
	Moves    []Status `json:"moves"` // the statuses it may move to
}
