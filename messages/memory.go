package messages

// A MemoryType says what kind of thing a memory keeps.
type MemoryType string

// The types of memory. Completing a task writes its TaskArchive; a ThreadReport is a thread read by its id.
const (
	Decision     MemoryType = "decision"
	CodeFact     MemoryType = "code_fact"
	Mistake      MemoryType = "mistake"
	Pattern      MemoryType = "pattern"
	TaskArchive  MemoryType = "task_archive"
	ThreadReport MemoryType = "thread_report"
)

// WrittenMemoryTypes are the types that WriteMemory takes.
var WrittenMemoryTypes = []MemoryType{Decision, CodeFact, Mistake, Pattern}

// A Memory is something that the project has learned.
type Memory struct {
	ID        string     `json:"id,omitempty" cbor:"-"`
	TaskID    string     `json:"task_id,omitempty" cbor:"-"`
	Code      string     `json:"code" cbor:"1,keyasint,omitempty"`
	Type      MemoryType `json:"type" cbor:"2,keyasint,omitempty"`
	Title     string     `json:"title" cbor:"3,keyasint,omitempty"`
	Content   string     `json:"content" cbor:"4,keyasint,omitempty"`
	Tags      []string   `json:"tags,omitzero" cbor:"5,keyasint,omitempty"`
	Agent     string     `json:"agent" cbor:"6,keyasint,omitempty"`
	CreatedAt Time       `json:"created_at" cbor:"7,keyasint,omitempty"`
	UpdatedAt Time       `json:"updated_at" cbor:"8,keyasint,omitempty"`
}

// WriteMemory keeps a memory, or changes what is given of the one with this Code.
type WriteMemory struct {
	Write[MemoryWritten]
	Target
	Code    string
	Type    MemoryType
	Title   string
	Content string
	Tags    []string
}

// MemoryWritten answers WriteMemory.
type MemoryWritten struct {
	Envelope
	Memory  Memory
	Created bool
}

// ListMemories returns the one that Name means (a memory's id or code, or a thread's id, whose
// whole report may be longer than a reply), or searches, or lists: written ones, then archives, newest first.
type ListMemories struct {
	Read[MemoryList]
	Target
	Page
	Name  string
	Query string
	Type  MemoryType
}

func (r ListMemories) Subjects() []string { return []string{r.Name} }

// A MemoryList is one page of memories.
type MemoryList struct {
	Envelope
	Paging
	Memories    []Memory
	KeywordOnly string // as in TaskList
}
