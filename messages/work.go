package messages

// A Wish is what an agent asks of the tasks that it is handed.
type Wish struct {
	Tags         []string `cbor:"1,keyasint,omitempty"`
	Phase        string   `cbor:"2,keyasint,omitempty"`
	Role         string   `cbor:"3,keyasint,omitempty"`
	LeaseSeconds int      `cbor:"4,keyasint,omitempty"`
}

// PickTask claims Task, or the best ready task that fits the Wish.
type PickTask struct {
	Write[Picked]
	Target
	Wish
	Task        string
	WaitSeconds int
	Resume      bool
}

func (r PickTask) Subjects() []string { return []string{r.Task} }

// A Grant is a claim as its holder sees it.
type Grant struct {
	Task      Task
	Token     string
	ExpiresAt Time
	Brief     string // markdown, with no heading above level 3
	// Kept says that the caller held the task already: this renews or resumes the claim.
	Kept bool
	// TakenFrom is the agent whose stale claim this one replaces.
	TakenFrom string
}

// A Verdict tells an agent with nothing to pick what to do.
type Verdict string

// The verdicts, as replies quote them.
const (
	Wait         Verdict = "wait"
	NeedsAPerson Verdict = "needs a person"
	AllDone      Verdict = "all done"
)

// An Offer is a Grant, or else a Verdict with its Reason in sentences.
type Offer struct {
	Grant   *Grant
	Verdict Verdict
	Reason  string
}

// Picked answers PickTask.
type Picked struct {
	Envelope
	Offer
}

// CompleteTask completes a task that the caller holds, or a ready one that nobody does.
type CompleteTask struct {
	Write[Finished]
	Target
	Task         string
	Evidence     string
	Claim        string
	CommitID     string
	ChangedFiles []string
	Next         bool
}

func (r CompleteTask) Subjects() []string { return []string{r.Task} }

// FailTask marks a task failed.
type FailTask struct {
	Write[Finished]
	Target
	Task   string
	Reason string
	Claim  string
}

func (r FailTask) Subjects() []string { return []string{r.Task} }

// ReleaseTask returns a claimed task to pending.
type ReleaseTask struct {
	Write[Finished]
	Target
	Task    string
	Claim   string
	Force   bool // another's claim; needs a Comment
	Comment string
}

func (r ReleaseTask) Subjects() []string { return []string{r.Task} }

// Finished answers a request that ends a claim.
type Finished struct {
	Envelope
	Change
	Counts Counts
	Next   *Offer // when it was asked for
}

// ClaimTask claims a task, or renews the caller's claim on it.
type ClaimTask struct {
	Write[Picked]
	Target
	Task         string
	Claim        string
	LeaseSeconds int
	Comment      string `json:",omitempty"`
}

func (r ClaimTask) Subjects() []string { return []string{r.Task} }

// ListClaims lists the claims, in plan order.
type ListClaims struct {
	Read[ClaimList]
	Target
	Page
}

// A ClaimList is one page of claims, and the agents that wait for a task on this server.
type ClaimList struct {
	Envelope
	Paging
	Claims       []Claim
	Waiting      []Waiter // the first MaxLimit
	WaitingTotal int
}

// A Claim is a claim as others see it, without its token.
type Claim struct {
	TaskID    string   `json:"task_id"`
	TaskCode  string   `json:"task_code"`
	Title     string   `json:"title"`
	Agent     string   `json:"agent"`
	Key       string   `json:"key,omitempty"`
	Role      string   `json:"role,omitempty"`
	Files     []string `json:"files,omitempty"`
	ClaimedAt Time     `json:"claimed_at"`
	ExpiresAt Time     `json:"expires_at"`
	Stale     bool     `json:"stale"`
}

// A Waiter is an agent in a waiting PickTask.
type Waiter struct {
	Agent string
	Key   string
	Since Time
}

// Undelivered returns the request that gives back the new claim in a reply that never reached
// its caller, or nil. A caller with a request id of its own can ask for the reply again.
func Undelivered(caller Caller, reply any) Request {
	var grant *Grant
	switch r := reply.(type) {
	case *Picked:
		grant = r.Grant
	case *Finished:
		if r.Next != nil {
			grant = r.Next.Grant
		}
	}
	if grant == nil || grant.Kept || caller.RequestID != "" && !caller.Minted {
		return nil
	}
	return ReleaseTask{Task: grant.Task.ID, Claim: grant.Token, Comment: "The agent went away before it learned of this claim."}
}
