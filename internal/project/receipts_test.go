package project

import (
	"encoding/json"
	"testing"

	m "taskhelix/messages"
)

func fingerprintOf(t *testing.T, request m.Request) string {
	t.Helper()
	sum, err := fingerprint(request)
	if err != nil {
		t.Fatal(err)
	}
	return string(sum)
}

func TestAFingerprintOutlastsANewField(t *testing.T) {
	today := fingerprintOf(t, m.WriteTasks{Edits: []m.Edit{{ID: "A", Fields: m.Fields{Title: "One"}}}})

	type Fields struct{ Colour, Title string }
	type Edit struct {
		ID string
		Fields
		Watchers []string
	}
	type WriteTasks struct {
		m.Write[m.Written]
		Urgent bool
		Edits  []Edit
	}
	later := WriteTasks{Edits: []Edit{{ID: "A", Fields: Fields{Title: "One"}, Watchers: []string{}}}}
	if fingerprintOf(t, later) != today {
		t.Error("fields that are left empty changed the fingerprint")
	}
	if later.Edits[0].Colour = "red"; fingerprintOf(t, later) == today {
		t.Error("a field that is given did not change the fingerprint")
	}
}

func TestOtherArgumentsHaveAnotherFingerprint(t *testing.T) {
	edits := func(all ...m.Edit) m.Request { return m.WriteTasks{Edits: all} }
	metadata := func(text string) m.Request { return edits(m.Edit{Fields: m.Fields{Metadata: json.RawMessage(text)}}) }
	seen := map[string]m.Request{}
	for _, request := range []m.Request{
		m.PickTask{Task: "A"}, m.ClaimTask{Task: "A"}, m.ClaimTask{Claim: "A"},
		edits(), edits(m.Edit{}), edits(m.Edit{}, m.Edit{}),
		edits(m.Edit{ID: "A", Comment: "B"}), edits(m.Edit{ID: "A"}, m.Edit{Comment: "B"}), edits(m.Edit{ID: "A\"\nComment:\"B"}),
		metadata(`{"a":0}`), metadata(`{"a":""}`), metadata(`{}`),
	} {
		sum := fingerprintOf(t, request)
		if other, ok := seen[sum]; ok {
			t.Errorf("%+v and %+v have one fingerprint", other, request)
		}
		seen[sum] = request
	}
	if fingerprintOf(t, metadata(`{ "a": "<" }`)) != fingerprintOf(t, metadata(`{"a":"\u003c"}`)) {
		t.Error("crossing the socket changed the fingerprint")
	}
}
