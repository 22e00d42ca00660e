package httpserver

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"taskhelix/messages"
)

// stall starts a request of the largest size and sends none of its body.
// The status is 100 if the server has taken room for it.
func (s running) stall(authorization []string) (status int) {
	conn, err := net.Dial("tcp", s.Addr())
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { conn.Close() })
	fmt.Fprintf(conn, "POST /mcp HTTP/1.1\r\nHost: localhost\r\n%s\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n", strings.Join(authorization, ": "), messages.MaxRequestBytes)
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusServiceUnavailable && response.Header.Get("Retry-After") == "" {
		s.t.Error("no Retry-After")
	}
	return response.StatusCode
}

func TestFloodsAreBoundedAndStarveNobody(t *testing.T) {
	s := start(t, configured(t, Config{}))
	for i, want := range []int{7, 7, 1} {
		key, admitted := s.createKey(fmt.Sprint("flood", i)), 0
		for range 10 {
			if s.stall(key) == http.StatusContinue {
				admitted++
			}
		}
		if admitted != want {
			t.Errorf("key %d had %d requests admitted, want %d", i, admitted, want)
		}
	}
	s.ping(200, s.createKey("modest")...)
}

func TestRoomIsGivenBack(t *testing.T) {
	var a admission
	full := []*pass{{admission: &a, key: "a"}, {admission: &a, key: "b"}}
	for _, p := range full {
		if err := p.take(roomPerKey); err != nil {
			t.Fatal(err)
		}
	}
	late := pass{admission: &a, key: "c"}
	if assured, more := late.take(assuredRoom), late.take(1); assured != nil || !messages.Busy.Is(more) {
		t.Errorf("the assured room gave %v, and more gave %v", assured, more)
	}
	for _, p := range append(full, &late) {
		p.leave()
	}
	if a.total != 0 || len(a.byKey) != 0 {
		t.Errorf("%d bytes are left, of %v", a.total, a.byKey)
	}
}

func TestBodyOfUnknownLength(t *testing.T) {
	s := start(t, configured(t, Config{}))
	chunked := func(size int) io.Reader {
		return io.MultiReader(strings.NewReader(ping), strings.NewReader(strings.Repeat(" ", size-len(ping))))
	}
	s.want(200, "/mcp", chunked(messages.MaxRequestBytes))
	s.want(413, "/mcp", chunked(messages.MaxRequestBytes+1))
}

func TestRefusalReachesAClientThatSendsEverythingFirst(t *testing.T) {
	const size = 3 * messages.MaxRequestBytes
	conn, err := net.Dial("tcp", start(t, configured(t, Config{})).Addr())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	fmt.Fprintf(conn, "POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n", size)
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if text, err := io.ReadAll(response.Body); err != nil || !strings.Contains(string(text), "too_large") {
		t.Errorf("before any of the body was sent, the answer was %q: %v", text, err)
	}
	if _, err := conn.Write(make([]byte, size)); err != nil {
		t.Error(err)
	}
}
