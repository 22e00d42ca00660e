package actors

import (
	"context"
	"errors"
	"slices"
	"time"

	"taskhelix/internal/project"
	m "taskhelix/messages"
	"taskhelix/persistence"
)

// The stored format of sign-ins: a scope for each key, with one record. It is not listed, so migrating signs everyone out.
const (
	sessionsScope  = "sessions/" // and the hash of the key's name
	sessionsRecord = "sessions"
	sessionsPerKey = 32
)

type storedSession struct {
	Hash string `cbor:"1,keyasint,omitempty"`
	Seal string `cbor:"2,keyasint,omitempty"`
	Ends m.Time `cbor:"3,keyasint,omitempty"`
}

// sessions are one key's open sessions, oldest first.
type sessions struct {
	scope   string
	version uint64
	now     m.Time
	open    []storedSession
	wanted  int // the place of the one that was asked for, or -1
}

func (e *Engine) readSessions(ctx context.Context, wanted m.Session) (s sessions, err error) {
	s.scope = sessionsScope + m.Hash(wanted.Key)
	changes, err := e.store.Since(ctx, s.scope, 0)
	stored := new([]storedSession)
	if err == nil && len(changes.Records) > 0 {
		stored, err = project.Decode[[]storedSession](changes.Records[0].Value)
	}
	if err != nil {
		return s, unreadable(err)
	}
	s.version, s.now = changes.Version, m.At(changes.Now)
	s.open = slices.DeleteFunc(*stored, func(one storedSession) bool { return one.Ends <= s.now })
	s.wanted = slices.IndexFunc(s.open, func(one storedSession) bool { return one.Hash == wanted.Hash })
	return s, nil
}

func (e *Engine) getSession(ctx context.Context, r m.GetSession) (*m.FoundSession, error) {
	s, err := e.readSessions(ctx, r.Session)
	if err != nil || s.wanted < 0 {
		return &m.FoundSession{}, err
	}
	return &m.FoundSession{Seal: s.open[s.wanted].Seal}, nil
}

// setSession opens a session, or with no seal closes it.
func (e *Engine) setSession(ctx context.Context, session m.Session, seal string) (*m.Done, error) {
	for began := time.Now(); time.Since(began) < contentionLimit; {
		s, err := e.readSessions(ctx, session)
		opening := seal != ""
		switch {
		case err != nil, opening == (s.wanted >= 0):
			return &m.Done{}, err
		case opening:
			s.open = append(s.open[max(len(s.open)+1-sessionsPerKey, 0):], storedSession{session.Hash, seal, s.now.Add(m.SessionLife)})
		default:
			s.open = slices.Delete(s.open, s.wanted, s.wanted+1)
		}
		// Opening is lazy, so that it waits for no disk: if it is lost, one only signs in again.
		batch := persistence.Batch{Records: []persistence.Record{{Key: sessionsRecord, Value: project.Encode(s.open)}}, Lazy: opening}
		if err := e.store.Commit(ctx, s.scope, s.version, batch); err == nil {
			return &m.Done{}, nil
		} else if !errors.Is(err, persistence.ErrConflict) {
			return nil, unsaved(err)
		}
	}
	return nil, errContended
}
