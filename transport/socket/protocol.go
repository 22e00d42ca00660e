package socket

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"sync"

	"taskhelix/messages"
)

// framing changes with the frames or their meaning. A hello's own form must never change.
const framing = 1

// A Peer is what each side says of itself before anything else.
type Peer struct {
	Protocol string `json:"protocol"`
	Version  string `json:"version"`
	PID      int    `json:"pid"`
}

func self(version string) Peer { return Peer{protocol(), version, os.Getpid()} }

// protocol sums up the shape of every message, so that builds which would drop
// each other's fields refuse to talk, and nobody has to remember to count them up.
var protocol = sync.OnceValue(func() string {
	sum := sha256.New()
	seen := map[reflect.Type]bool{}
	describe(sum, reflect.TypeFor[messages.Caller](), seen)
	for _, request := range messages.Requests {
		fmt.Fprint(sum, nameOf(request))
		describe(sum, reflect.TypeOf(request), seen)
		describe(sum, reflect.TypeOf(request.NewReply()), seen)
	}
	return fmt.Sprintf("%d-%x", framing, sum.Sum(nil)[:8])
})

func describe(w io.Writer, t reflect.Type, seen map[reflect.Type]bool) {
	fmt.Fprint(w, t.Kind())
	if seen[t] {
		return
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		describe(w, t.Elem(), seen)
	case reflect.Struct:
		for field := range t.Fields() {
			fmt.Fprintln(w, field.Name, field.Tag.Get("json"))
			describe(w, field.Type, seen)
		}
	}
}

func (w *wire) readHello() (Peer, error) {
	var peer Peer
	m, err := w.next()
	if err != nil {
		return peer, err
	}
	if m.kind != kindHello {
		return peer, errors.New("the peer did not start with a hello")
	}
	err = json.Unmarshal(m.body, &peer)
	return peer, err
}

func nameOf(request messages.Request) string { return reflect.TypeOf(request).Name() }

var requestTypes = sync.OnceValue(func() map[string]reflect.Type {
	types := map[string]reflect.Type{}
	for _, request := range messages.Requests {
		types[`"`+nameOf(request)+`"`] = reflect.TypeOf(request)
	}
	return types
})

func decodeAsk(body []byte) (caller messages.Caller, _ messages.Request, _ error) {
	name, body, _ := bytes.Cut(body, []byte("\n"))
	who, body, _ := bytes.Cut(body, []byte("\n"))
	t, known := requestTypes()[string(name)]
	if !known {
		return caller, nil, fmt.Errorf("the store's owner knows no request named %.60s", name)
	}
	request := reflect.New(t)
	if err := errors.Join(json.Unmarshal(who, &caller), json.Unmarshal(body, request.Interface())); err != nil {
		return caller, nil, fmt.Errorf("the store's owner could not read a %s: %w", t.Name(), err)
	}
	return caller, request.Elem().Interface().(messages.Request), nil
}
