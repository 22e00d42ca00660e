package messages

// The limits of the wire contract. A KB is 1,000 bytes.
const (
	MaxRequestBytes = 8 << 20
	MaxReplyBytes   = 80_000
	MaxTitleChars   = 500
	MaxTextBytes    = 64_000
	MaxCodeBytes    = 100
	MaxPatternBytes = 1024 // of one of a task's files
	MaxItems        = 1000 // in one bulk call, and in any list of one task
	MaxTasks        = 200_000
	MaxDepth        = 32

	DefaultLimit = 20
	MaxLimit     = 100

	MaxWaitSeconds      = 50
	DefaultLeaseSeconds = 3600
	MaxLeaseSeconds     = 604_800

	DefaultPromptTokens = 6000
	MinPromptTokens     = 500
	MaxPromptTokens     = 19_000

	MinRequestIDChars = 16
)

// A Page asks for part of a list.
type Page struct {
	Limit  int `json:"limit,omitempty"`
	Offset int `json:"offset,omitempty"`
}

// Window returns the positions [from, to) that the page covers in a list of this length.
func (p Page) Window(total int) (from, to int) {
	from = min(max(p.Offset, 0), total)
	return from, min(from+p.Size(), total)
}

// Size is the limit in force.
func (p Page) Size() int {
	if p.Limit <= 0 {
		return DefaultLimit
	}
	return min(p.Limit, MaxLimit)
}

// Paging says which part of a list a reply holds.
type Paging struct {
	Total  int `json:"total"`
	Offset int `json:"offset"`
}
