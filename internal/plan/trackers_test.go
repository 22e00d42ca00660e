package plan

import (
	"strings"
	"testing"
	"time"

	"taskhelix/messages"
)

var taskMasterExamples = []example{
	{"flat", `{"tasks":[{"id":1,"title":"A","status":"done"},{"id":"2","title":"B","status":"in-progress","dependencies":["1"]}]}`, "1|A [completed]; 2|B [in_progress] <1", nil},
	{"a bare list", `[{"id":1.0,"title":"A","status":"deferred"},{"id":2,"title":"B","status":"cancelled","dependencies":[1]}]`, "1|A [backlog]; 2|B [canceled] <1", nil},
	{"a bare id in a subtask", `{"master":{"tasks":[{"id":3,"title":"A"},{"id":1,"title":"B","subtasks":[
{"id":1,"title":"C","parentId":"undefined"},
{"id":2,"title":"D","dependencies":[1,3]}]},{"id":4,"title":"E","dependencies":["1.2"]}]}}`, "3|A; 1|B; 1.1|C ^2; 1.2|D ^2 <3 <1; 4|E <4", []string{`Line 3: "1.2" depends on "3"`}},
	{"tags", `{"tasks":{"tasks":[{"id":1,"title":"A"}]},"none":{"tasks":[]},"master":{"tasks":[{"id":1,"title":"B"},{"id":2,"title":"C","dependencies":[1]}]}}`,
		"tasks/1|A; 1|B; 2|C <2", []string{"The file has 2 tags"}},
	{"dirt", `{"tasks":[
{"id":1,"title":"A","dependencies":[2]},
{"id":2,"title":"B","dependencies":[1,1,
16]},
{"id":3,"status":"odd","subtasks":[{"id":3,"title":"C"},
{"id":3,"title":"D"}]}, 7]}`, "1|A; 2|B <1; 3|3; 3.3|C ^3; 3.3-2|D ^3",
		[]string{`Line 2: "1" cannot depend`, `Line 4: "2" names "16"`, "Line 5: This task has no title", `Line 5: "odd" is no status`, `Line 6: "7" is no task`, "Line 6: The code"}},
	{"copied from a chat", "´´´json\n{\"tasks\":[{\"id\":1,\"title\":\"A\",\"dependencies\":[5]}]}\n´´´\n", "1|A", []string{"Line 2:"}},
}

func TestTaskMaster(t *testing.T) {
	checkExamples(t, taskMasterExamples)

	p := mustRead(t, `{"meta":{"projectName":"Kiln"},"tasks":[{"id":1,"title":"A","description":"Why","details":"How","testStrategy":"Proof",
		"status":"review","priority":"high","complexity":7,"metadata":{"k":[1, 2]},"subtasks":[{"id":1,"title":"B"}]}]}`, Options{})
	same(t, [2]string{p.Name, p.Format}, [2]string{"Kiln", "taskmaster"})
	same(t, each(p, descriptionOf), []string{"Why\n\n**Details**\n\nHow\n\n**Test strategy**\n\nProof", ""})
	same(t, each(p, priorityOf), []int{2, 2})
	same(t, each(p, metadataOf), []string{`{"k":[1,2],"status":"review","complexity":7}`, ""})

	p = mustRead(t, `{"tasks":[{"id":1,"title":"A","big":"`+strings.Repeat("x", messages.MaxTextBytes)+`","small":1}]}`, Options{})
	same(t, metadataOf(p.Tasks[0]), `{"small":1}`)
	same(t, len(p.Warnings), 1)

	refused(t, "{\"tasks\":[\n{\"id\":1,}]}", Options{}, messages.Invalid, "Line 2:", "not valid JSON")
	refused(t, "{\"tasks\":[\n{\"id\":1", Options{}, messages.Invalid, "Line 2:", "not valid JSON")
	refused(t, `{"name":"package","version":"1"}`, Options{}, messages.Invalid, "no tasks")
}

var beadsExamples = []example{
	{"links", `{"id":"k-1","title":"A","status":"hooked","dependencies":[{"depends_on_id":"k-2","type":"blocks"},{"depends_on_id":"k-3","type":"parent-child"}]}

{"id":"k-2","title":"B","status":"closed","dependencies":[{"depends_on_id":"k-1","type":"related"}]}
{"_type":"issue","id":"k-3","title":"C","status":"deferred"}`, "k-1|A [in_progress] ^3 <2; k-2|B [completed]; k-3|C [backlog]", nil},
	{"dirt", `{"id":"a","title":"A","dependencies":[{"depends_on_id":"b","type":"parent-child"},{"depends_on_id":"c","type":"parent-child"}]}
{"id":"b","title":"B","dependencies":[{"depends_on_id":"a","type":"blocks"}]}
{"id":"c","title":"C","updated_at":"2026-02-01T00:00:00Z","dependencies":[{"depends_on_id":"external:x","type":"blocks"}]}
{"id":"c","title":"Old","updated_at":"2026-01-01T00:00:00Z"}
{"id":"d","title":"D","status":"tombstone"}`, "a|A ^2; b|B; c|C",
		[]string{`Line 1: "a" has more than one parent`, `Line 2: "b" cannot depend`, `Line 3: "c" names`, `Line 4: "c" is in the file more than once`, `Line 5: "d" was deleted`}},
	{"parents in a ring", `{"id":"a","title":"A","parent":"b"}
{"id":"b","title":"B","parent":"a"}`, "a|A ^2; b|B", []string{`Line 2: "b" is its own ancestor`}},
	{"an array", `[{"id":"a","title":"A","issue_type":"bug"}]`, "a|A", nil},
}

func TestBeads(t *testing.T) {
	checkExamples(t, beadsExamples)

	p := mustRead(t, `{"_type":"memory","key":"cone","value":"Fire to cone 6."}
{"id":"a","title":"A","description":"Why","notes":"Mind","status":"closed","priority":0,"issue_type":"bug","labels":["hot"],"assignee":"kim","closed_at":"2026-01-02T03:04:05.678-01:00",`+
		`"dependencies":[{"depends_on_id":"z","type":"discovered-from"}],"comments":[{"id":9,"author":"kim","text":"Seen"}],"comment_count":1}`, Options{})
	same(t, p.Format, "beads")
	same(t, p.Memories, []messages.Memory{{Type: messages.CodeFact, Title: "cone", Content: "Fire to cone 6."}})
	same(t, p.Tasks, []messages.PlanTask{{Line: 2, Comments: []messages.Comment{{ID: 1, Agent: "kim", Text: "Seen"}}, Fields: messages.Fields{
		Code: "a", Title: "A", Description: "Why\n\n**Notes**\n\nMind", Status: messages.Completed, Priority: 1, Tags: []string{"hot"}, Assignee: "kim",
		CompletedAt: messages.At(time.Date(2026, 1, 2, 4, 4, 5, 678e6, time.UTC)),
		Metadata:    []byte(`{"issue_type":"bug","links":[{"id":"z","type":"discovered-from"}]}`),
	}}})

	refused(t, "{\"id\":\"a\",\"title\":\"A\"}\n<<<<<<< HEAD\n", Options{}, messages.Invalid, "Line 2:")
}

var csvExamples = []example{
	{"the template", "task_code,title,phase,description,status,priority\nK-1,Mix,One,,todo,3\nK-2,Fire,One,,In Progress,2", "K-1|Mix; K-2|Fire [in_progress]", nil},
	{"one column", "Title\nMix\nFire", "Mix; Fire", nil},
	{"semicolons", "sep=;\r\n\"TITLE\";Depends On\r\n;\r\nMix, knead;\r\n\r\nFire;mix, knead\r\n", "Mix, knead; Fire <1", nil},
	{"tabs", "id\tname\tparent\n1\tMix\t\n2\tFire\t1", "1|Mix; 2|Fire ^1", nil},
	{"old line ends", "title,status\rMix,done\rFire,", "Mix [completed]; Fire", nil},
	{"a title above", "Spring tasks,\n,\ntitle,status\nMix,done", "Mix [completed]", []string{"Line 1: The header is on line 3"}},
	{"typed by hand", "title, code, deps\nA 5\" bowl, a\n\"B, c\" , b, a\nC, c, a b", `a|A 5" bowl; b|B, c <1; c|C <1 <2`, nil},
	{"boxes in a cell", "title,description\nMix,\"Steps:\n- [ ] weigh\"", "Mix", nil},
	{"dirt", "code,title,depends_on,description\na,A,z,\"two\nlines\"\n\nA,B,,", "a|A; A-2|B", []string{`Line 2: "a" names "z"`, "Line 5: The code"}},
	{"prose that lists fields", "# Notes app\n\nEach note has:\ntitle, description, status\n\n- [ ] Store notes", "Store notes", nil},
}

func TestCSV(t *testing.T) {
	checkExamples(t, csvExamples)

	p := mustRead(t, "title,priority,tags,est_tokens,checklist,created_at,updated_at,metadata,Colour\n"+
		`A,High,"x, y","12,000","[x] a`+"\n"+`b",2026-03-04,03/04/2026,"{""k"": 1}",red`, Options{})
	same(t, p.Tasks[0].Fields, messages.Fields{
		Title: "A", Priority: 2, Tags: []string{"x", "y"}, EstTokens: 12000, Checklist: []messages.CheckItem{{Text: "a", Done: true}, {Text: "b"}},
		CreatedAt: messages.At(time.Date(2026, 3, 4, 0, 0, 0, 0, time.UTC)), Metadata: []byte(`{"k":1,"updated_at":"03/04/2026","Colour":"red"}`),
	})
	same(t, len(p.Warnings), 1)
}

func TestCSVNamesEveryBadRow(t *testing.T) {
	refused(t, "title,status,priority,metadata\nA,soon\n,done\nC,,9\nD,,,[1]\nE,,,,extra\nF\n\"G,", Options{}, messages.Invalid,
		`Line 2: "soon" is no status`, "\nLine 3: This row has no title", `Line 4: "9" is no priority`, `Line 5: "[1]" is no metadata`, "Line 6: This row has more", "Line 8: A quoted cell")
	refused(t, "title,status\n"+repeat(50, "A,soon\n"), Options{}, messages.Invalid, "Line 21:", "\nAnd 30 more")
	refused(t, "task_code,status\nK-1,done", Options{}, messages.Invalid, "Line 1:", `no "title" column`)
	refused(t, "task_code,title\n", Options{}, messages.Invalid, "no rows")
}

func TestLocalMemoryExport(t *testing.T) {
	p := mustRead(t, `id,repo,task_code,title,description,status,priority,tags,metadata,parent_id,depends_on,comments
"u1","kiln","K-1","Say \"hot\"","a\nb","completed",5,["x","y"],{"k":1,"j":2},"","",[{"comment":"Lit","agent":"kim"}]
"u2","kiln","K-2","Cool","","backlog",2,[],{},"","u1",[]`, Options{})
	same(t, sketch(p), `K-1|Say "hot" [completed]; K-2|Cool [backlog] <1`)
	same(t, each(p, priorityOf), []int{1, 4})
	same(t, each(p, descriptionOf), []string{"a\nb", ""})
	same(t, p.Tasks[0].Tags, []string{"x", "y"})
	same(t, metadataOf(p.Tasks[0]), `{"k":1,"j":2,"id":"u1","repo":"kiln"}`)
	same(t, p.Tasks[0].Comments, []messages.Comment{{ID: 1, Text: "Lit", Agent: "kim"}})
	same(t, len(p.Warnings), 1)
}
