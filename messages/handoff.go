package messages

import "encoding/json"

// A HandoffStatus is pending until it is settled, once.
type HandoffStatus string

// The statuses of a handoff.
const (
	HandoffPending  HandoffStatus = "pending"
	HandoffAccepted HandoffStatus = "accepted"
	HandoffRejected HandoffStatus = "rejected"
	HandoffExpired  HandoffStatus = "expired"
)

// HandoffStatuses lists them all.
var HandoffStatuses = []HandoffStatus{HandoffPending, HandoffAccepted, HandoffRejected, HandoffExpired}

// A Handoff passes context, and perhaps a claim, from one agent to another.
type Handoff struct {
	ID        string          `json:"id,omitempty" cbor:"-"`
	TaskID    string          `json:"task_id,omitempty" cbor:"-"`
	TaskCode  string          `json:"task_code,omitempty" cbor:"-"`
	From      string          `json:"from_agent" cbor:"1,keyasint,omitempty"`
	To        string          `json:"to_agent" cbor:"2,keyasint,omitempty"` // anyone, if empty
	Summary   string          `json:"summary" cbor:"3,keyasint,omitempty"`
	Context   json.RawMessage `json:"context,omitempty" cbor:"4,keyasint,omitempty"` // any JSON value
	Status    HandoffStatus   `json:"status" cbor:"5,keyasint,omitempty"`
	SettledBy string          `json:"settled_by,omitempty" cbor:"6,keyasint,omitempty"`
	CreatedAt Time            `json:"created_at" cbor:"7,keyasint,omitempty"`
	UpdatedAt Time            `json:"updated_at" cbor:"8,keyasint,omitempty"`
	ExpiresAt Time            `json:"expires_at" cbor:"9,keyasint,omitempty"`
}

// OfferHandoff creates a pending handoff from the caller.
type OfferHandoff struct {
	Write[HandoffWritten]
	Target
	Task      string
	Claim     string
	To        string
	Summary   string
	Context   json.RawMessage `json:",omitempty"`
	ExpiresAt Time
}

func (r OfferHandoff) Subjects() []string { return []string{r.Task} }

// SettleHandoff accepts, rejects or expires a pending handoff.
type SettleHandoff struct {
	Write[HandoffWritten]
	Target
	ID     string
	Status HandoffStatus
}

func (r SettleHandoff) Subjects() []string { return []string{r.ID} }

// HandoffWritten has a Grant when accepting moved a claim to the caller.
type HandoffWritten struct {
	Envelope
	Handoff Handoff
	Grant   *Grant
}

// ListHandoffs returns the one with ID, or those that fit: newest first, or best first for a Query.
type ListHandoffs struct {
	Read[HandoffList]
	Target
	Page
	ID     string
	Query  string
	Status HandoffStatus
	From   string
	To     string
}

func (r ListHandoffs) Subjects() []string { return []string{r.ID} }

// A HandoffList is one page of handoffs.
type HandoffList struct {
	Envelope
	Paging
	Handoffs []Handoff
}
