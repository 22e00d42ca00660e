package web

import (
	"crypto/rand"
	"sync"
	"time"

	"taskhelix/messages"
)

const (
	sessionLife       = 30 * 24 * time.Hour
	sessionsPerSecret = 32
)

// sessions keep the secrets of those who signed in, so that a cookie holds only a random
// token, which signing out makes worthless. They end with the process.
type sessions struct {
	mutex  sync.Mutex
	byHash map[string]session
}

type session struct {
	secret string
	ends   time.Time
}

// open returns a new session's token. One secret's sessions crowd out only each other.
func (s *sessions) open(secret string) string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.byHash == nil {
		s.byHash = map[string]session{}
	}
	now, held, oldest := time.Now(), 0, ""
	for hash, other := range s.byHash {
		switch {
		case now.After(other.ends):
			delete(s.byHash, hash)
		case other.secret == secret:
			if held++; held == 1 || other.ends.Before(s.byHash[oldest].ends) {
				oldest = hash
			}
		}
	}
	if held >= sessionsPerSecret {
		delete(s.byHash, oldest)
	}
	token := rand.Text()
	s.byHash[messages.Hash(token)] = session{secret, now.Add(sessionLife)}
	return token
}

// secret is empty unless the token's session is open.
func (s *sessions) secret(token string) string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if found := s.byHash[messages.Hash(token)]; time.Now().Before(found.ends) {
		return found.secret
	}
	return ""
}

func (s *sessions) close(token string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	delete(s.byHash, messages.Hash(token))
}
