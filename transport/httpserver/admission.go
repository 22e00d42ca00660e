package httpserver

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"sync"

	"taskhelix/messages"
	"taskhelix/transport/tools"
)

// Memory is bounded by the bytes of the requests in progress, each counted with requestCost more.
const (
	requestCost = 8 << 10
	roomPerKey  = 64 << 20
	roomInAll   = 128 << 20
	// assuredRoom is each key's even when others have taken roomInAll.
	assuredRoom = 1 << 20
)

var errBusy = messages.Busy.Errorf("The server has too many requests in progress, and did nothing with this one. Try again in a second.")

type admission struct {
	mu    sync.Mutex
	total int64
	byKey map[string]int64
}

// A pass is the room that one request holds.
type pass struct {
	admission *admission
	key       string
	held      int64
}

// admit is for a request whose body is read elsewhere.
func (a *admission) admit(key string, size int64) (leave func(), err error) {
	p := &pass{admission: a, key: key}
	return p.leave, p.take(requestCost + size)
}

func (p *pass) take(size int64) error {
	a := p.admission
	a.mu.Lock()
	defer a.mu.Unlock()
	mine := a.byKey[p.key] + size
	if mine > roomPerKey || mine > assuredRoom && a.total+size > roomInAll {
		return errBusy
	}
	if a.byKey == nil {
		a.byKey = map[string]int64{}
	}
	a.byKey[p.key], a.total, p.held = mine, a.total+size, p.held+size
	return nil
}

func (p *pass) leave() {
	if p.held == 0 {
		return
	}
	a := p.admission
	a.mu.Lock()
	defer a.mu.Unlock()
	a.total -= p.held
	if a.byKey[p.key] -= p.held; a.byKey[p.key] == 0 {
		delete(a.byKey, p.key)
	}
	p.held = 0
}

// readBody takes room for the body before it reads it.
func (p *pass) readBody(r *http.Request) ([]byte, error) {
	size := max(r.ContentLength, 0)
	if r.Method != http.MethodPost {
		return nil, nil
	}
	if size > messages.MaxRequestBytes {
		return nil, tools.ErrRequestTooLarge
	}
	if err := p.take(requestCost + size); err != nil {
		return nil, err
	}
	if r.ContentLength < 0 {
		return p.readChunks(r.Body)
	}
	body := make([]byte, size)
	if _, err := io.ReadFull(r.Body, body); err != nil {
		return nil, unfinished(err)
	}
	return body, nil
}

// readChunks reads a body of unknown length, taking room as it grows.
func (p *pass) readChunks(from io.Reader) ([]byte, error) {
	var body bytes.Buffer
	for {
		_, err := io.CopyN(&body, from, requestCost)
		switch {
		case body.Len() > messages.MaxRequestBytes:
			return nil, tools.ErrRequestTooLarge
		case errors.Is(err, io.EOF):
			return body.Bytes(), nil
		case err != nil:
			return nil, unfinished(err)
		}
		if err := p.take(requestCost); err != nil {
			return nil, err
		}
	}
}

func unfinished(cause error) error {
	return messages.Invalid.Errorf("The request's body did not arrive whole: %v. Send it again.", cause)
}
