package messages

// Watch returns the activity after a cursor that the caller may see, waiting up to WaitSeconds for some.
// With no cursor it returns the latest Limit at once. An answer holds at most the latest Limit (default 100).
type Watch struct {
	Read[Feed]
	Cursor      string
	Project     string // only this project's, by id
	Limit       int
	WaitSeconds int
}

// A Feed is recent activity, oldest first.
type Feed struct {
	Cursor   string
	Activity []Activity
	// Changed are the ids of the projects that changed since the cursor, whatever Limit left out.
	Changed []string
	// Gap says that the cursor is too old or from another server's life: anything may have changed.
	Gap bool
}

// An Activity is one call, after its answer.
type Activity struct {
	At      Time
	Action  string
	Agent   string
	Key     string
	Project string // its id
	Name    string // the project's
	Subject string // the first task, thread, handoff or memory that the call named or made
	Code    string `json:",omitempty"` // the Subject's, if it is a task that the reply has
	Outcome string // "ok", or an error's Code
	Micros  int64
}

// GetStats describes the engine and what the caller may see of it. It wakes no project.
type GetStats struct {
	Read[Stats]
	Projects int // how many summaries to return, latest activity first
}

// Stats has figures of the whole engine only for a caller that may see every project.
type Stats struct {
	Projects []Summary
	Others   Counts // over the projects left out
	Budgets  []Budget

	LiveActors    int
	QueueDepth    int // calls admitted and not yet answered, apart from Waiting
	Waiting       int
	StoreBytes    int64
	CommitSeconds Histogram
	BatchSize     Histogram // calls in one commit
}

// A Histogram has Counts[i] observations of at most Bounds[i], cumulatively.
type Histogram struct {
	Bounds []float64
	Counts []uint64
	Count  uint64
	Sum    float64
}

// Ping fails while the store cannot be reached.
type Ping struct{ Read[Done] }

// ListProcesses lists the stdio servers that hold claims, for finding those that died. Only a Local caller may.
type ListProcesses struct{ Read[ProcessList] }

// A ProcessList holds values of Caller.Process.
type ProcessList struct{ Processes []string }

// Leave says that a stdio server has exited, which cuts the leases it took to five minutes.
// Only a Local caller may. Repeating it is harmless.
type Leave struct {
	Write[Left]
	Target  // set by the engine, for each project in turn
	Process string
}

// Left answers Leave.
type Left struct{ Envelope }

// Tell passes a text of at most MaxToldBytes to the other servers of a shared store, if there are any.
// Delivery is not guaranteed. It needs no Caller.
type Tell struct {
	Read[Done]
	Text string
}

// MaxToldBytes fits in a PostgreSQL notification.
const MaxToldBytes = 6900

// Hear waits for the next text that another server tells. It fails at once unless the store is shared.
// Each text goes to one asker. It needs no Caller.
type Hear struct{ Read[Heard] }

// Heard answers Hear.
type Heard struct{ Text string }

// Backup copies the store to a new file at an absolute Path. Only a Local caller may.
type Backup struct {
	Read[StoreSize]
	Path string
}

// Compact shrinks the store's file. Only a Local caller may.
type Compact struct{ Read[StoreSize] }

// StoreSize is the store's size in bytes, before and after.
type StoreSize struct{ Before, After int64 }

// Check reads every project afresh and tests its invariants. Only a Local caller may.
type Check struct{ Read[Checked] }

// Checked has no Problems for a sound store.
type Checked struct {
	Projects int      `json:"projects"`
	Tasks    int      `json:"tasks"`
	Problems []string `json:"problems"`
}
