package messages

// Kinds of log entry that mean something to the project. Callers may use others.
const (
	LogNote     = "note"
	LogGuidance = "guidance" // enters every later brief and prompt
	LogStuck    = "stuck"
	LogEvent    = "event" // written by the project itself
)

// An Entry is one line of a project's log.
type Entry struct {
	Number    int    `json:"id" cbor:"-"` // counts from 1
	TaskID    string `json:"task_id,omitempty" cbor:"-"`
	TaskCode  string `json:"task_code,omitempty" cbor:"-"`
	Kind      string `json:"kind" cbor:"1,keyasint,omitempty"`
	Message   string `json:"message" cbor:"2,keyasint,omitempty"`
	Agent     string `json:"agent" cbor:"3,keyasint,omitempty"`
	CreatedAt Time   `json:"created_at" cbor:"4,keyasint,omitempty"`
}

// WriteLog adds an entry.
type WriteLog struct {
	Write[Logged]
	Target
	Message string
	Kind    string
	Task    string
}

func (r WriteLog) Subjects() []string { return []string{r.Task} }

// Logged answers WriteLog.
type Logged struct {
	Envelope
	Entry Entry
}

// ListLog lists entries, newest first: all, one task's, or only the guidance.
type ListLog struct {
	Read[Log]
	Target
	Page
	Task     string
	Guidance bool
}

func (r ListLog) Subjects() []string { return []string{r.Task} }

// A Log is one page of entries.
type Log struct {
	Envelope
	Paging
	Entries []Entry
}
