package messages

import "time"

// SessionLife is how long a dashboard's sign-in lasts.
const SessionLife = 30 * 24 * time.Hour

// A Session is the store's half of a sign-in, which any server can then honour.
// The requests about one need no Caller, and are Reads because read-only keys sign in too.
type Session struct {
	Key  string // the name of the key that signed in
	Hash string // of the cookie
}

// OpenSession keeps a session. Past 32 of one key, it ends the oldest. Repeating it is harmless.
type OpenSession struct {
	Read[Done]
	Session
	Seal string // opens the cookie
}

// GetSession finds a session.
type GetSession struct {
	Read[FoundSession]
	Session
}

// A FoundSession has no Seal unless the session is open.
type FoundSession struct{ Seal string }

// CloseSession ends a session, if it is open.
type CloseSession struct {
	Read[Done]
	Session
}
