package messages

// A Status is where a task stands in its lifecycle.
type Status string

// The statuses of a task.
const (
	Backlog    Status = "backlog"
	Pending    Status = "pending"
	InProgress Status = "in_progress"
	Blocked    Status = "blocked"
	Failed     Status = "failed"
	Completed  Status = "completed"
	Canceled   Status = "canceled"
)

// Statuses lists every status, in the order of a board's columns.
var Statuses = []Status{Backlog, Pending, InProgress, Blocked, Failed, Completed, Canceled}

// Open reports whether a task in this status still stands in the way of a merge.
func (s Status) Open() bool { return s == Backlog || s == Pending || s == InProgress || s == Blocked }

// Settled reports whether a task in this status needs no more work.
func (s Status) Settled() bool { return s == Completed || s == Canceled }

// Counts are a project's tasks by status.
type Counts struct {
	Backlog    int `json:"backlog" cbor:"1,keyasint,omitempty"`
	Pending    int `json:"pending" cbor:"2,keyasint,omitempty"`
	InProgress int `json:"in_progress" cbor:"3,keyasint,omitempty"`
	Blocked    int `json:"blocked" cbor:"4,keyasint,omitempty"`
	Failed     int `json:"failed" cbor:"5,keyasint,omitempty"`
	Completed  int `json:"completed" cbor:"6,keyasint,omitempty"`
	Canceled   int `json:"canceled" cbor:"7,keyasint,omitempty"`
}

// Of points to the count of a status; it is nil for a word that is no status.
func (c *Counts) Of(s Status) *int {
	switch s {
	case Backlog:
		return &c.Backlog
	case Pending:
		return &c.Pending
	case InProgress:
		return &c.InProgress
	case Blocked:
		return &c.Blocked
	case Failed:
		return &c.Failed
	case Completed:
		return &c.Completed
	case Canceled:
		return &c.Canceled
	}
	return nil
}

// Open counts the open tasks.
func (c Counts) Open() int { return c.Backlog + c.Pending + c.InProgress + c.Blocked }

// Total counts all but the canceled tasks: progress is Completed out of Total.
func (c Counts) Total() int { return c.Open() + c.Failed + c.Completed }
