// Package socket carries messages between the processes that share a store file:
// a Server for any messages.Asker, and a Client that is one.
package socket

import (
	"encoding/binary"
	"errors"
	"io"
	"slices"
)

// A message travels as frames: a header of call (8 bytes), kind (1), more (1) and length (2), then a payload.
// Frames of different calls may alternate, so a long message holds up no other.
const (
	headerBytes   = 12
	maxFrameBytes = 1<<16 - 1
	// maxMessageBytes also bounds the sum of a connection's unfinished messages.
	maxMessageBytes = 1<<31 - 1
)

type kind byte

const (
	kindHello   kind = iota + 1 // a Peer, once each way
	kindAsk                     // lines: the request's name, the caller, the request
	kindCancel                  // nothing; the call is still answered
	kindReply                   // the reply
	kindRefusal                 // a messages.Error
	kindPing                    // nothing; the server sends it back
)

type message struct {
	call uint64
	kind kind
	body []byte
}

var errOversize = errors.New("the peer sent more than a message may hold")

// writeFrame writes the next frame of m and takes it off m's body.
func writeFrame(w io.Writer, m *message) (more bool, err error) {
	size := min(len(m.body), maxFrameBytes)
	more = size < len(m.body)
	var header [headerBytes]byte
	binary.BigEndian.PutUint64(header[:], m.call)
	header[8] = byte(m.kind)
	if more {
		header[9] = 1
	}
	binary.BigEndian.PutUint16(header[10:], uint16(size))
	if _, err = w.Write(header[:]); err == nil {
		_, err = w.Write(m.body[:size])
	}
	m.body = m.body[size:]
	return more, err
}

// An assembler joins frames into messages. It allocates only as bytes arrive.
type assembler struct {
	in         io.Reader
	room       int // bytes that unfinished messages may still take
	unfinished map[uint64][]byte
	header     [headerBytes]byte
}

func newAssembler(in io.Reader, room int) *assembler {
	return &assembler{in: in, room: room, unfinished: map[uint64][]byte{}}
}

func (a *assembler) next() (message, error) {
	for {
		if _, err := io.ReadFull(a.in, a.header[:]); err != nil {
			return message{}, err
		}
		m := message{call: binary.BigEndian.Uint64(a.header[:]), kind: kind(a.header[8])}
		more, size := a.header[9] != 0, int(binary.BigEndian.Uint16(a.header[10:]))
		if m.kind == kindCancel && size == 0 {
			return m, nil // it may overtake the end of its own request
		}
		if a.room -= size; a.room < 0 || len(a.unfinished) > maxUnsent {
			return message{}, errOversize
		}
		body := a.unfinished[m.call]
		if cap(body)-len(body) < size {
			body = slices.Grow(body, max(size, len(body)))
		}
		body = body[:len(body)+size]
		if _, err := io.ReadFull(a.in, body[len(body)-size:]); err != nil {
			return message{}, err
		}
		if more {
			a.unfinished[m.call] = body
			continue
		}
		delete(a.unfinished, m.call)
		a.room += len(body)
		m.body = body
		return m, nil
	}
}
