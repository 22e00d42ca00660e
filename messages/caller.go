package messages

import (
	"crypto/sha256"
	"encoding/hex"
)

// RootKey is the name of the key in TASKHELIX_API_KEY.
const RootKey = "root"

// A Caller says who is asking. The transport vouches for it; the engine looks up the key's rights.
type Caller struct {
	// Key is the name of the caller's key, and KeyHash the Hash of its secret.
	// Both are empty for a local caller with no key, and on a server that has none.
	Key     string `json:"key,omitempty"`
	KeyHash string `json:"key_hash,omitempty"`

	Agent string `json:"agent"`
	Named bool   `json:"named,omitempty"` // Agent was given in the call, not a default
	Role  string `json:"role,omitempty"`
	Model string `json:"model,omitempty"`

	Local  bool `json:"local,omitempty"`  // stdio or the command line
	Person bool `json:"person,omitempty"` // the dashboard or the command line: may override claims

	// Process identifies a stdio server, whose claims are cut short when it exits.
	Process string `json:"process,omitempty"`
	// Workspaces are the "owner/repo" of the client's roots, else of its working directory.
	Workspaces []string `json:"workspaces,omitempty"`

	// Action names the tool or page action in the activity feed. Reads without one stay out of it.
	Action string `json:"action,omitempty"`
	// RequestID makes a write safe to repeat.
	RequestID string `json:"request_id,omitempty"`
	// Minted says that a transport made RequestID up for its own retries, so it is kept only briefly.
	Minted bool `json:"minted,omitempty"`
}

// Admin reports whether the caller may see every project and manage budgets.
func (c Caller) Admin() bool { return c.Key == "" || c.Key == RootKey }

// Advice chooses a refusal's next step: an agent is told which tool or argument to use, and a person has neither.
func (c Caller) Advice(forAgent, forPerson string) string {
	if c.Person {
		return forPerson
	}
	return forAgent
}

// Hash stands in for a secret in every message and record.
func Hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}
