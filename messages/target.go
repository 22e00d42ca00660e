package messages

import "strings"

// The prefixes of ids. All but a project's go on with the project's own letters and an underscore.
const (
	ProjectPrefix = "proj_"
	TaskPrefix    = "task_"
	ThreadPrefix  = "thread_"
	HandoffPrefix = "handoff_"
	MemoryPrefix  = "mem_"
)

// ProjectLetters is the length of a project's id after its prefix.
const ProjectLetters = 12

// A Target says which project a request is for, as the caller wrote it.
// What it leaves out comes from the ids in the request, then from the caller's workspaces.
type Target struct {
	Project string `json:"project,omitempty"` // a project's id, or "owner/repo"
	Owner   string `json:"owner,omitempty"`
	Repo    string `json:"repo,omitempty"` // "repo" or "owner/repo"
	// Backlog picks the repository's backlog when no project is named, instead of its one unmerged PRD project.
	Backlog bool `json:"backlog,omitempty"`
}

// A ProjectRequest is a request that embeds a Target.
type ProjectRequest interface {
	Request
	Where() Target
	// Subjects are the tasks, threads, handoffs or memories that the request names, by id or otherwise.
	Subjects() []string
}

func (t Target) Where() Target    { return t }
func (Target) Subjects() []string { return nil }

// ProjectOf returns the id of the project that an id holds, or "" if it is not such an id.
func ProjectOf(id string) string {
	kind, rest, _ := strings.Cut(id, "_")
	if len(rest) < ProjectLetters+2 || rest[ProjectLetters] != '_' {
		return ""
	}
	switch id[:len(kind)+1] {
	case TaskPrefix, ThreadPrefix, HandoffPrefix, MemoryPrefix:
		return ProjectPrefix + rest[:ProjectLetters]
	}
	return ""
}

// NeedsWorkspace reports whether the caller's workspaces could decide which project a request is for.
// Finding them costs a round trip to the client, so a transport asks this first.
func NeedsWorkspace(request Request) bool {
	aimed, ok := request.(ProjectRequest)
	if !ok {
		return false
	}
	t := aimed.Where()
	if t.Project != "" || strings.Contains(t.Repo, "/") || t.Owner != "" && t.Repo != "" {
		return false
	}
	for _, subject := range aimed.Subjects() {
		if ProjectOf(subject) != "" {
			return false
		}
	}
	return true
}

// A ProjectRef names the project that answered.
type ProjectRef struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Repo    string `json:"repo,omitempty"`
	Backlog bool   `json:"backlog,omitempty"` // the standing project of Repo
}

// An Envelope is embedded in the reply to every ProjectRequest.
type Envelope struct {
	Project ProjectRef `json:"project"`
	// Notices are sentences that the agent should read, each delivered once.
	Notices []string `json:"notices,omitempty"`
}

// Enveloped is the reply to any ProjectRequest.
type Enveloped interface{ Cover() *Envelope }

func (e *Envelope) Cover() *Envelope { return e }
