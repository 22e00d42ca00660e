package mcp

import (
	"crypto/rand"
	"encoding/base64"
	"strconv"
	"strings"
	"sync/atomic"
	"unicode"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/mark3labs/mcp-go/mcp"
)

// A client is what a program has said of itself.
type client struct {
	name       string
	tellsRoots bool
	showsForms bool
}

func describe(name string, can *mcp.ClientCapabilities) client {
	c := client{name: tidyName(name)}
	if can != nil {
		c.tellsRoots = can.Roots != nil
		c.showsForms = can.Elicitation != nil && (can.Elicitation.Form != nil || can.Elicitation.URL == nil)
	}
	return c
}

// tidyName makes a self-reported name fit to be part of an agent's.
func tidyName(name string) string {
	const most = 40
	kept := 0
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if kept++; kept > most || !unicode.IsPrint(r) {
			return -1
		}
		return r
	}, name))
}

// A session is a stdio connection, or the requests over HTTP that share an Mcp-Session-Id. A nil session is none.
type session struct {
	id      string // for mcp-go, which finds the call to cancel by it
	client  atomic.Pointer[client]
	roots   atomic.Pointer[roots]
	deleted atomic.Bool
}

func newSession(id string, c client) *session {
	s := &session{id: id}
	s.client.Store(&c)
	s.forgetRoots()
	return s
}

// forgetRoots swaps in an empty cache, so that an answer already on its way fills only the old one.
func (s *session) forgetRoots() {
	if s != nil {
		s.roots.Store(&roots{turn: make(chan struct{}, 1)})
	}
}

// sessions are those of HTTP. An id holds its key's name and what the client said of itself,
// so any server can carry on with it, and what is kept here is only a cache.
type sessions struct {
	recent *lru.Cache[sessionKey, *session]
}

// A sessionKey keeps apart two keys' uses of one id.
type sessionKey struct{ key, id string }

const (
	mostSessions     = 10_000
	longestSessionID = 512
	sessionIDPrefix  = "th1"
)

var idPart = base64.RawURLEncoding

func newSessions() *sessions {
	recent, _ := lru.New[sessionKey, *session](mostSessions) // fails only for a size below 1
	return &sessions{recent}
}

func mintSessionID(key string, c client) string {
	return strings.Join([]string{
		sessionIDPrefix, rand.Text(), idPart.EncodeToString([]byte(key)), idPart.EncodeToString([]byte(c.name)),
		strconv.FormatBool(c.tellsRoots)[:1], strconv.FormatBool(c.showsForms)[:1],
	}, ".")
}

// find returns nil for an id that was deleted, or minted for another key.
// It takes an id of any other form, since some clients never start afresh after their server has been replaced.
func (s *sessions) find(key, id string) *session {
	found, ok := s.recent.Get(sessionKey{key, id})
	if !ok {
		if len(id) > longestSessionID {
			return nil
		}
		var c client
		if parts := strings.Split(id, "."); len(parts) == 6 && parts[0] == sessionIDPrefix {
			name, err := idPart.DecodeString(parts[3])
			if err != nil || parts[2] != idPart.EncodeToString([]byte(key)) {
				return nil
			}
			c = client{name: tidyName(string(name)), tellsRoots: parts[4] == "t", showsForms: parts[5] == "t"}
		}
		found = newSession(strconv.Quote(key)+id, c)
		if earlier, raced, _ := s.recent.PeekOrAdd(sessionKey{key, id}, found); raced {
			found = earlier
		}
	}
	if found.deleted.Load() {
		return nil
	}
	return found
}
