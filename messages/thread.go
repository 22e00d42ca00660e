package messages

// A Thread is one subagent's stretch of work.
type Thread struct {
	ID        string `json:"id,omitempty" cbor:"-"`
	TaskID    string `json:"task_id,omitempty" cbor:"-"`
	Intent    string `json:"intent" cbor:"1,keyasint,omitempty"`
	Agent     string `json:"agent" cbor:"2,keyasint,omitempty"`
	Done      bool   `json:"done" cbor:"3,keyasint,omitempty"`
	Summary   string `json:"summary,omitempty" cbor:"4,keyasint,omitempty"` // of its report, in at most 400 bytes
	CreatedAt Time   `json:"created_at" cbor:"5,keyasint,omitempty"`
	UpdatedAt Time   `json:"updated_at" cbor:"6,keyasint,omitempty"`
	// NextIntent is the objective that the thread's reports last set, if any did.
	NextIntent string `json:"next_intent,omitempty" cbor:"7,keyasint,omitempty"`
}

// StartThread opens a thread.
type StartThread struct {
	Write[Prompted]
	Target
	Intent    string
	Task      string
	MaxTokens int
}

func (r StartThread) Subjects() []string { return []string{r.Task} }

// ReportThread appends to a thread's report.
type ReportThread struct {
	Write[Prompted]
	Target
	Thread     string
	Report     string
	NextIntent string
	Done       bool
	MaxTokens  int
}

func (r ReportThread) Subjects() []string { return []string{r.Thread} }

// PreviewPrompt returns the prompt that a new thread would get, and starts none.
type PreviewPrompt struct {
	Read[Prompted]
	Target
	Intent    string
	Task      string
	MaxTokens int
}

func (r PreviewPrompt) Subjects() []string { return []string{r.Task} }

// Prompted carries an evolved prompt.
type Prompted struct {
	Envelope
	Thread Thread
	Prompt string
}

// ListThreads lists threads, newest first. ListMemories reads a whole report.
type ListThreads struct {
	Read[ThreadList]
	Target
	Page
}

// A ThreadList is one page of threads.
type ThreadList struct {
	Envelope
	Paging
	Threads []Thread
}
