package mcp

import (
	"encoding/json"
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/mark3labs/mcp-go/mcp"

	"taskhelix/transport/tools"
)

func decoded(t *testing.T, data []byte) (value any) {
	t.Helper()
	if err := json.Unmarshal(data, &value); err != nil {
		t.Fatalf("%v in %s", err, data)
	}
	return value
}

// Blanking parts of a message must not turn JSON into garbage, or garbage into JSON.
func FuzzEnvelope(f *testing.F) {
	f.Add(` { "params" : { "_meta" : {"io.modelcontextprotocol/clientInfo" : {"name":"}"} }, "arguments" : "\"" } , "method" : "tools/call" }`)
	f.Add(`{"method":"tools/call","params":{"arguments":1,"_meta":{"io.modelcontextprotocol\/clientInfo":[]}},"id":1}`)
	f.Add(`{"method":"tools/call","params":{"arguments":{"a":}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		m := peek([]byte(text))
		envelope := m.envelope()
		if json.Valid(envelope) != json.Valid([]byte(text)) {
			t.Fatalf("%s became %s", text, envelope)
		}
		after := peek(envelope)
		if after.method != m.method || after.id.Raw != m.id.Raw || m.method == mcp.MethodToolsCall && after.arguments.Value() != nil {
			t.Errorf("%s became %s", text, envelope)
		}
	})
}

func TestRepliesAreEncodedAsTheLibraryWould(t *testing.T) {
	set, err := tools.New(tools.Config{})
	if err != nil {
		t.Fatal(err)
	}
	s := New(Config{Tools: set, Version: "1.0"})
	for _, result := range []tools.Result{{Text: "\"<é\x00\n\u2028\\\xff😀"}, {Text: `{"a":[1]}`, JSON: true}, {Text: "Error", IsError: true}} {
		for _, id := range []string{`7`, `"a\"b"`} {
			for _, modern := range []bool{false, true} {
				x := &exchange{server: s, message: peek([]byte(`{"id":` + id + `}`)), ran: true, modern: modern, result: result}
				toolResult := x.toolResult()
				if modern {
					toolResult.ResultType = mcp.ResultTypeComplete
				}
				response := mcp.NewJSONRPCResultResponse(requestID(x.message.id), toolResult)
				want, _ := json.Marshal(response)
				if diff := cmp.Diff(decoded(t, want), decoded(t, x.encode(nil, response))); diff != "" {
					t.Error(diff)
				}
			}
		}
	}
}

func TestSessionsAreBounded(t *testing.T) {
	all := newSessions()
	id := mintSessionID("ci", client{name: "a.b", tellsRoots: true})
	all.find("ci", id)
	for i := range 2 * mostSessions {
		all.find("ci", strconv.Itoa(i))
	}
	if all.recent.Len() != mostSessions {
		t.Errorf("%d sessions are kept", all.recent.Len())
	}
	if got := *all.find("ci", id).client.Load(); got != (client{name: "a.b", tellsRoots: true}) {
		t.Errorf("an evicted session came back as %+v", got)
	}
}
