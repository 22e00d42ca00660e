package mcp_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"taskhelix/messages"
	"taskhelix/transport/mcp"
)

type response struct {
	status int
	header http.Header
	gjson.Result
}

// request takes headers as names and values in turn.
func request(method, url, secret, body string, headers ...string) response {
	r := must(http.NewRequest(method, url, strings.NewReader(body)))
	r.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	answer, err := bearer(secret).RoundTrip(r)
	if err != nil {
		panic(err)
	}
	defer answer.Body.Close()
	return response{answer.StatusCode, answer.Header, gjson.ParseBytes(must(io.ReadAll(answer.Body)))}
}

func post(url, secret, body string, headers ...string) response {
	return request(http.MethodPost, url, secret, body, headers...)
}

func (r response) want(t *testing.T, status int, parts ...string) response {
	t.Helper()
	if r.status != status {
		t.Errorf("status %d, want %d: %.300s", r.status, status, r.Raw)
	}
	wantIn(t, r.Raw, parts...)
	return r
}

func openSession(url, secret string) []string {
	return []string{"Mcp-Session-Id", post(url, secret, initialize(`{}`)).header.Get("Mcp-Session-Id")}
}

func TestSessionsOutliveTheServerUntilDeleted(t *testing.T) {
	r := newRig(t)
	url, stop := r.serveHTTP("")
	session := openSession(url, "")
	stop()
	url, _ = rigOn(t, r.engine, "").serveHTTP("")

	add := toolCall(1, "task_add", `{"project_id":"a/b","title":"T","json":true}`)
	post(url, "", add, session...).want(t, 200, `"agent":"raw"`)
	post(url, "", add, "Mcp-Session-Id", "mcp-session-of-another-server").want(t, 200, `"agent":"client"`)
	post(url, "", add).want(t, 200, `"created":true`)
	request(http.MethodGet, url, "", "", session...).want(t, 405)
	request(http.MethodDelete, url, "", "", session...).want(t, 200)
	post(url, "", add, session...).want(t, 404)
	post(url, "", `{"jsonrpc":"2.0","id":1,"method":"ping"}`, session...).want(t, 404)
}

func TestOneCallerCannotTouchAnothersCall(t *testing.T) {
	r := newRig(t)
	r.exhaustedProject()
	other := r.createKey("other")
	url, stop := r.serveHTTP(rootSecret)
	session, foreign := openSession(url, rootSecret), []string{"Mcp-Session-Id", "shared"}
	body, headers := modernCall(7, "task_pick", waitingPick)
	answers := make(chan response)
	go func() { answers <- post(url, rootSecret, body, headers...) }()
	for _, headers := range [][]string{session, foreign, nil} {
		go func() { answers <- post(url, rootSecret, toolCall(7, "task_pick", waitingPick), headers...) }()
	}
	r.untilWaiting(4)

	post(url, other, cancellation(7), session...).want(t, 404)
	request(http.MethodDelete, url, other, "", session...).want(t, 404)
	post(url, other, cancellation(7), foreign...).want(t, 202)
	post(url, other, cancellation(7)).want(t, 202)
	post(url, other, cancellation(7), append(foreign, "Mcp-Protocol-Version", modern)...).want(t, 202)
	post(url, rootSecret, cancellation(7), session...).want(t, 202)
	(<-answers).want(t, 200, `"isError":true`)

	stop()
	for range 3 {
		(<-answers).want(t, 200, "Nothing ready: wait")
	}
}

func TestRacingClientsSpendExactlyTheBudget(t *testing.T) {
	r := newRig(t)
	r.do("budget_set", `{"api_key":"root","total":100}`)
	var served atomic.Int64
	var clients sync.WaitGroup
	for i := range 16 {
		session := peer{r, true, []string{legacy, modern}[i%2]}.connect(newClient(nil))
		clients.Go(func() {
			for {
				result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: "task_add", Arguments: map[string]any{"project_id": "a/b", "title": "T"}})
				if err != nil || result.IsError {
					wantIn(t, fmt.Sprint(err), "budget_set")
					return
				}
				served.Add(1)
			}
		})
	}
	clients.Wait()
	if tasks := r.do("task-read", `{"project_id":"a/b"}`).Get("total").Int(); served.Load() != 100 || tasks != 100 {
		t.Errorf("%d calls were served, and %d tasks exist", served.Load(), tasks)
	}
}

func TestEveryPostTellsTheBudget(t *testing.T) {
	r := newRig(t)
	url, _ := r.serveHTTP(rootSecret)
	list := toolCall(1, "project_list", `{}`)
	modernList, headers := modernCall(1, "project_list", `{}`)
	for i, step := range []struct {
		body      string
		headers   []string
		status    int
		remaining string
		says      string
	}{
		{list, nil, 200, "unlimited", "Projects: 0"},
		{toolCall(1, "budget_set", `{"api_key":"root","total":3}`), nil, 200, "3", "Budget set"},
		{initialize(`{}`), nil, 200, "3", "instructions"},
		{`{"jsonrpc":"2.0","method":"notifications/initialized"}`, nil, 202, "3", ""},
		{`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`, nil, 200, "3", "task_pick"},
		{`{`, nil, 400, "3", "-32700"},
		{"[" + list + "]", nil, 400, "3", "-32700"},
		{strings.Replace(list, `"arguments"`, `"arguments":{},"arguments"`, 1), nil, 200, "3", "duplicate member"},
		{list, []string{"Content-Type", "text/plain"}, 400, "3", ""},
		{list, []string{"Mcp-Protocol-Version", "1999-01-01"}, 400, "3", ""},
		{list, []string{"Origin", "https://example.com"}, 403, "3", "forbidden"},
		{modernList, headers[:4], 400, "3", "-32020"},
		{strings.Repeat(" ", messages.MaxRequestBytes+1), nil, 413, "3", "too_large"},
		{initialize(`{"experimental":{"x":[` + strings.Repeat("0,", 200_000) + `0]}}`), nil, 413, "3", "too_large"},
		{list, []string{"Mcp-Method", "ping"}, 200, "2", "Projects: 0"},
		{toolCall(1, "task_add", `{}`), nil, 200, "1", "Error [invalid]"},
		{modernList, headers, 200, "0", `"resultType":"complete"`},
		{toolCall(9, "project_list", `{}`), nil, 402, "0", `"id":9,"error"`},
		{modernList, headers, 402, "0", "budget_set"},
		{toolCall(1, "budget_status", `{}`), nil, 200, "0", "0 of 3"},
	} {
		t.Run(strconv.Itoa(i), func(t *testing.T) {
			if got := post(url, rootSecret, step.body, step.headers...).want(t, step.status, step.says).header.Get(mcp.BudgetHeader); got != step.remaining {
				t.Errorf("%s is %q, want %q", mcp.BudgetHeader, got, step.remaining)
			}
		})
	}
}

type overloaded struct{}

func (overloaded) Ask(context.Context, messages.Caller, messages.Request) (any, error) {
	return nil, messages.Busy.Errorf("Try later.")
}

func TestBusySaysWhenToRetry(t *testing.T) {
	url, _ := rigOn(t, overloaded{}, "").serveHTTP(rootSecret)
	if post(url, rootSecret, toolCall(1, "project_list", `{}`)).want(t, 200, "Error [busy]").header.Get("Retry-After") == "" {
		t.Error("no Retry-After")
	}
}
