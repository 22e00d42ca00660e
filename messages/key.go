package messages

// A Key is a credential's public side.
type Key struct {
	Name      string   `json:"name" cbor:"1,keyasint,omitempty"`
	Projects  []string `json:"projects,omitempty" cbor:"2,keyasint,omitempty"` // ids or "owner/repo"; none means all
	ReadOnly  bool     `json:"read_only" cbor:"3,keyasint,omitempty"`
	CreatedAt Time     `json:"created_at" cbor:"4,keyasint,omitempty"`
	RevokedAt Time     `json:"revoked_at,omitempty" cbor:"5,keyasint,omitempty"`
}

// Authenticate finds the stored key whose secret has this Hash. It needs no Caller.
// The root key is not stored: each process checks its own.
type Authenticate struct {
	Read[Authenticated]
	Hash string
}

// Authenticated has no Key for an unknown or revoked secret.
type Authenticated struct {
	Key *Key
	// Required says that a key has been created, so callers over HTTP need one.
	// Revoking the last key does not open the server.
	Required bool
}

// CreateKey stores a key under the Hash of a secret that the caller made. Only a Local caller may.
// Repeating it with the same Hash is harmless.
type CreateKey struct {
	Write[Key]
	Key  Key
	Hash string
}

// RevokeKey ends a key and its calls in progress. Only a Local caller may. Repeating it is harmless.
type RevokeKey struct {
	Write[Key]
	Name string
}

// ListKeys lists the stored keys, revoked ones included. Only an Admin may.
type ListKeys struct{ Read[KeyList] }

// A KeyList is sorted by name.
type KeyList struct{ Keys []Key }

// Unlimited is the Total and Remaining of a key with no budget.
const Unlimited = -1

// A Budget counts a key's calls since it was last set.
type Budget struct {
	Key       string `json:"key"` // its name; empty if no such key can sign in
	Total     int64  `json:"total"`
	Spent     int64  `json:"spent"`
	Remaining int64  `json:"remaining"`
}

// Low reports whether the budget is in its last tenth.
func (b Budget) Low() bool { return b.Total != Unlimited && b.Remaining <= b.Total/10 }

// Charge takes one call from the caller's budget, or fails with BudgetExhausted.
// With Refund it gives one back. It is a Read because read-only keys pay too.
type Charge struct {
	Read[Budget]
	Refund bool
}

// SetBudget gives a key Total calls from now on, or Unlimited. Only an Admin may.
type SetBudget struct {
	Write[BudgetSet]
	// KeyHash is the Hash of the key's name or of its secret.
	// A transport that is given its own root secret sends the Hash of RootKey.
	KeyHash string
	Total   int64
}

// BudgetSet lists, when Budget.Key is empty, the names of the keys that can sign in.
type BudgetSet struct {
	Budget
	Known []string
}

// GetBudget reads the caller's budget, or for an Admin that of KeyHash (as in SetBudget).
type GetBudget struct {
	Read[Budget]
	KeyHash string
}

// ListBudgets lists the keys that have a budget: all for an Admin, else the caller's own.
type ListBudgets struct{ Read[BudgetList] }

// A BudgetList is sorted by key.
type BudgetList struct{ Budgets []Budget }
