package socket

import (
	"bytes"
	"errors"
	"testing"

	"taskhelix/messages"
)

// alternate writes the messages' frames in turn.
func alternate(queue ...message) []byte {
	var out bytes.Buffer
	for ; len(queue) > 0; queue = queue[1:] {
		if m := queue[0]; must(writeFrame(&out, &m)) {
			queue = append(queue, m)
		}
	}
	return out.Bytes()
}

func TestShortMessagesOvertakeLongOnes(t *testing.T) {
	long := message{1, kindAsk, bytes.Repeat([]byte("0123456789"), 20_000)}
	cancel := message{1, kindCancel, nil}
	short := message{2, kindAsk, []byte("{}")}
	in := newAssembler(bytes.NewReader(alternate(long, cancel, short)), len(long.body))
	for _, want := range []message{cancel, short, long} {
		if got := must(in.next()); got.call != want.call || got.kind != want.kind || !bytes.Equal(got.body, want.body) {
			t.Errorf("got call %d of kind %d and %d bytes, want %d, %d and %d", got.call, got.kind, len(got.body), want.call, want.kind, len(want.body))
		}
	}
}

func TestUnfinishedMessagesShareOneLimit(t *testing.T) {
	body := make([]byte, 3*maxFrameBytes)
	in := newAssembler(bytes.NewReader(alternate(message{1, kindAsk, body}, message{2, kindAsk, body})), 4*maxFrameBytes)
	if _, err := in.next(); !errors.Is(err, errOversize) {
		t.Errorf("got %v", err)
	}
}

func FuzzFrames(f *testing.F) {
	for _, request := range messages.Requests {
		f.Add(alternate(message{1, kindAsk, must(encode([]any{nameOf(request), messages.Caller{}, request}))}))
	}
	f.Add([]byte{0, 0, 0, 0, 0, 0, 0, 1, 2, 1, 0, 1, 'a', 0, 0, 0, 0, 0, 0, 0, 1, 2, 0, 255, 255})
	f.Fuzz(func(t *testing.T, data []byte) {
		const room = 2000
		in := newAssembler(bytes.NewReader(data), room)
		for total := 0; ; {
			m, err := in.next()
			if err != nil {
				return
			}
			if total += len(m.body); len(m.body) > room || total > len(data) {
				t.Fatalf("%d bytes made a message of %d", len(data), len(m.body))
			}
			if _, request, err := decodeAsk(m.body); (request == nil) == (err == nil) {
				t.Fatalf("got request %v and error %v", request, err)
			}
			if reply, err := decodeAnswer(messages.PickTask{}, m); (reply == nil) == (err == nil) {
				t.Fatalf("got reply %v and error %v", reply, err)
			}
		}
	})
}
