package web_test

import (
	"fmt"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"taskhelix/messages"
)

// A stream counts the events that a browser would get.
type stream struct {
	*httptest.ResponseRecorder
	events atomic.Int32
	ended  atomic.Bool
	stall  chan struct{} // if not nil, writes wait for it to close
}

func (s *stream) WriteString(text string) (int, error) {
	if s.stall != nil {
		<-s.stall
	}
	s.events.Add(int32(strings.Count(text, "data:")))
	return len(text), nil
}

func (p project) listen(stall chan struct{}, header ...string) *stream {
	s := &stream{ResponseRecorder: httptest.NewRecorder(), stall: stall}
	request := httptest.NewRequestWithContext(p.Context(), "GET", "/events?project="+p.Project, nil)
	if header != nil {
		request.Header.Set(header[0], header[1])
	}
	go func() {
		p.handler.ServeHTTP(s, request)
		s.ended.Store(true)
	}()
	time.Sleep(time.Second)
	return s
}

func TestEventsArePromptAndFew(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newRig(t).shop()
		stall := make(chan struct{})
		defer close(stall)
		p.listen(stall)
		s := p.listen(nil)
		want := func(when string, least, most int32) {
			t.Helper()
			synctest.Wait()
			if got := s.events.Swap(0); got < least || got > most {
				t.Errorf("%s: %d events, want %d to %d", when, got, least, most)
			}
		}
		want("on connecting", 1, 1)
		p.start("Another", titled("Elsewhere"))
		time.Sleep(time.Minute)
		want("while only another project changed", 0, 0)
		p.pick("builder", "T01")
		want("straight after a change", 1, 1)
		for i := range 300 {
			time.Sleep(10 * time.Millisecond)
			p.edit("builder", messages.Edit{ID: "T01", Comment: fmt.Sprint("Step ", i)})
		}
		want("in three busy seconds", 6, 10)
	})
}

func TestStreamEndsWithItsRight(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newRig(t).shop()
		revoked := p.listen(nil, bearer(p.createKey(messages.Key{Name: "gone"}))...)
		session := p.get("/?token=" + p.createKey(messages.Key{Name: "lead"})).session()
		signedOut := p.listen(nil, session...)

		by(p.rig, "admin", messages.RevokeKey{Name: "gone"})
		synctest.Wait()
		if !revoked.ended.Load() || signedOut.ended.Load() {
			t.Errorf("ended: the revoked key's stream %v, the other %v", revoked.ended.Load(), signedOut.ended.Load())
		}
		p.post("/signout", nil, session...)
		p.pick("builder", "T01")
		synctest.Wait()
		if !signedOut.ended.Load() || signedOut.events.Load() != 1 {
			t.Errorf("after signing out: ended %v, with %d events", signedOut.ended.Load(), signedOut.events.Load())
		}
	})
}
