package testbin

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"strconv"
	"strings"
)

// A Response has its whole body, or the first line of a stream of events.
type Response struct {
	Status int
	Header http.Header
	Body   string
}

// browser keeps no connection open, so that a test can count the server's, and follows no redirect.
var browser = &http.Client{
	Transport:     &http.Transport{DisableKeepAlives: true},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	Timeout:       2 * Patience,
}

// Send makes any request. The headers are names and values in turn; an empty value is left out.
// A failure has the status 0, and its cause as the body.
func (h *HTTP) Send(ctx context.Context, method, path, body string, headers ...string) Response {
	request, err := http.NewRequestWithContext(ctx, method, "http://"+h.Addr+path, strings.NewReader(body))
	if err != nil {
		return Response{Body: err.Error()}
	}
	for i := 0; i < len(headers); i += 2 {
		if headers[i+1] != "" {
			request.Header.Set(headers[i], headers[i+1])
		}
	}
	response, err := browser.Do(request)
	if err != nil {
		return Response{Body: err.Error()}
	}
	defer response.Body.Close()
	var text []byte
	if response.Header.Get("Content-Type") == "text/event-stream" {
		text, err = bufio.NewReader(response.Body).ReadBytes('\n')
	} else {
		text, err = io.ReadAll(response.Body)
	}
	if err != nil {
		return Response{Body: err.Error()}
	}
	return Response{response.StatusCode, response.Header, string(text)}
}

// Bearer is the Authorization header of a secret; there is none for no secret.
func Bearer(secret string) string {
	if secret == "" {
		return ""
	}
	return "Bearer " + secret
}

// Message is a JSON-RPC request.
func Message(method string, params Args) string { return string(request(1, method, params)) }

// Post sends a message to the MCP endpoint as a script would, with no handshake.
func (h *HTTP) Post(ctx context.Context, secret, message string) Response {
	return h.Send(ctx, http.MethodPost, "/mcp", message, "Content-Type", "application/json", "Authorization", Bearer(secret))
}

// Metrics scrapes the server. A series goes by its name and its labels, as they are printed.
func (h *HTTP) Metrics(secret string) map[string]float64 {
	t := h.store.T
	t.Helper()
	scrape := h.Send(t.Context(), http.MethodGet, "/metrics", "", "Authorization", Bearer(secret))
	if scrape.Status != http.StatusOK {
		t.Fatalf("/metrics: %d %s", scrape.Status, scrape.Body)
	}
	values := map[string]float64{}
	for line := range strings.Lines(scrape.Body) {
		if gap := strings.LastIndexByte(line, ' '); line[0] != '#' {
			values[line[:gap]], _ = strconv.ParseFloat(strings.TrimSpace(line[gap:]), 64)
		}
	}
	return values
}
