package plan

import (
	"strings"
	"testing"

	"taskhelix/messages"
)

const ownPlan = `# Pottery

A shop for pots.

- [ ] Set up the database
- [ ] Create the API
  > Needs OAuth2.
  > Depends on: set up the database
- [x] Draw the schema
> Not indented.

## Task: Rate limiting
Limit every public endpoint.

### Notes
Per key.
Depends on: Create the API

## Later
Not a description.
`

func TestOwnSyntax(t *testing.T) {
	p := mustRead(t, ownPlan, Options{})
	same(t, sketch(p), "Set up the database; Create the API <1; Draw the schema [completed]; Rate limiting <2")
	same(t, each(p, descriptionOf), []string{"", "Needs OAuth2.", "Not indented.", "Limit every public endpoint.\n\n### Notes\nPer key."})
	same(t, each(p, func(task messages.PlanTask) int { return task.Line }), []int{5, 6, 9, 12})
	p.Tasks = nil
	same(t, p, messages.Plan{Name: "Pottery", Goal: "A shop for pots.", Format: "markdown", Order: messages.Declared, Source: ownPlan})

	checkExamples(t, ownExamples)
}

var ownExamples = []example{
	{"a later task", "- [ ] A\n  > Depends on: b\n- [ ] B", "A <2; B", nil},
	{"commas in titles", "- [ ] A\n- [ ] A, B\n- [ ] B, C\n- [ ] D\n  > Depends on: a, b,c", "A; A, B; B, C; D <1 <3", nil},
	{"emphasis and a full stop", "- [ ] **Mix** clay\n- [ ] B\n  > **Depends on:** ´Mix clay´.", "**Mix** clay; B <1", nil},
	{"none", "- [ ] A\n  > Depends on: none", "A", nil},
	{"a title that means nothing", "- [ ] 🚀\n- [ ] B\n- [ ] C\n  > Depends on: 🚀, B", "🚀; B; C <1 <2", nil},
	{"a list below the label", "## Task: A\n## Task: B\n## Task: C\nDepends on:\n- A\n- B", "A; B; C <1 <2", nil},
	{"other labels are prose", "- [ ] A\n  > Requires: Go\n  > Dependencies: libfoo", "A", nil},
	{"one title twice", "## X\n- [ ] Test\n## Y\n- [ ] Test\n- [ ] Ship\n  > Depends on: test", "Test; Test; Ship <2", []string{"Line 6: 2 tasks are called"}},
	{"boxes under a task heading", "## Task: A\n- [ ] B\n- [ ] C\n  > Depends on: A", "A; B ^1; C <1", nil},
	{"task headings at the top level", "# Task: A\n# Task: B", "A; B", nil},
	{"one task heading at the top level", "# Task: A\nDo it.", "A", nil},
	{"a task heading is taken as written", "## Task: Show status (done)", "Show status (done)", nil},
	{"titles that start like ids", "- [ ] S3 bucket\n- [ ] 2.5 hours of rest\n- [ ] UTF-8 names\n- [ ] v1.1 release", "S3 bucket; 2.5 hours of rest; UTF-8 names; v1.1 release", nil},
	{"titles that count", "- [ ] Task 1\n- [ ] Task 2 of 3\n- [ ] Task 3\n  > Depends on: task 1\n- [ ] Week1 plan\n- [ ] Week2 plan", "Task 1; Task 2 of 3; Task 3 <1; Week1 plan; Week2 plan", nil},
	{"other separators", "## Task: A\n## Task: B\n## Task: C\nDepends on: A and B\n## Task: D\nDepends on: Task: A; b", "A; B; C <1 <2; D <1 <2", nil},
	{"a list that runs on", "- [ ] A\n- [ ] B\n- [ ] C\n  > Depends on: A,\n  > B\n  > Text", "A; B; C <1 <2", nil},
	{"a label after a sentence", "- [ ] A\n- [ ] B\n  > Mind the heat. Depends on: a", "A; B <1", nil},
	{"accents encoded two ways", "- [ ] Caf\u00e9\n- [ ] B\n  > Depends on: cafe\u0301", "Caf\u00e9; B <1", nil},
	{"no colon", "- [ ] A\n- [ ] B\n  > Depends on a\n- [ ] C\n  > Depends on the weather", "A; B <1; C", nil},
	{"a title named with its label", "- [ ] [P] A\n- [ ] B\n  > Depends on: [P] A", "A; B <1", nil},
	{"marks in a task heading", "## Task: Draw ✅ icons\n## Task: Label as [done]\n## Task: Fire ✅", "Draw ✅ icons; Label as [done]; Fire [completed]", nil},
	{"titles that name statuses", "- [ ] Pending task\n- [x] Completed task", "Pending task; Completed task [completed]", nil},
	{"no tasks", "# Idea\n\nMake pots.", "Complete PRD objectives", []string{"No tasks were found"}},
}

func TestOwnSyntaxIsRefusedWithItsLine(t *testing.T) {
	const own = "- [ ] A\n  > a\n"
	refused(t, own+"- [ ] B\n  > Depends on: A, Z", Options{}, messages.Invalid, "Line 4:", `"Z"`)
	refused(t, "## Task: A\nDepends on: B\n## Task: B\nDepends on: A", Options{}, messages.Invalid, "Line 2:", "cycle")
	refused(t, "- [ ] A\n  > Depends on: A", Options{}, messages.Invalid, "Line 2:", "cycle")
	refused(t, "- [ ] A\n  - [ ] B\n    > Depends on: A", Options{}, messages.Invalid, "Line 3:", "cycle")
	refused(t, "- [ ] A\n  > Depends on: B\n  - [ ] B", Options{}, messages.Invalid, "Line 2:", "cycle")
	refused(t, "- [ ] A\n\n  > Depends on: Z", Options{}, messages.Invalid, "Line 3:")
	refused(t, own+"- [ ] B\n  > "+strings.Repeat("b", messages.MaxTextBytes+1), Options{}, messages.TooLarge, "Line 3:", "description")
	refused(t, own+staircase(40), Options{}, messages.TooLarge, "Line 36:", "deep")
	refused(t, repeat(1001, "- [ ] job N\n")+"- [ ] Z\n  > Depends on: "+repeat(1001, "job N,"), Options{}, messages.TooLarge, "Line 1002:", "dependencies")
}

func staircase(steps int) string {
	var out strings.Builder
	for depth := range steps {
		out.WriteString(strings.Repeat("  ", depth) + "- [ ] step\n")
	}
	return out.String()
}

func TestDialects(t *testing.T) { checkExamples(t, dialectExamples) }

var dialectExamples = []example{
	{"spec-kit ids and labels", "- [P] means parallel\n- [X] T004 [P] Kiln\n- [ ] T005a [US1] Probe\n- [x] **T006**: [US1+US2] Plot\n- [ ] **T007 [P] Fan** vent\n- [ ] [P] T008-B [test] [US2] Door",
		"T004|Kiln [completed]; T005a|Probe; T006|Plot [completed]; T007|Fan vent; T008-B|[test] Door", nil},
	{"inline dependencies", "- [ ] T001 A\n- [ ] T002 B [depends on T001]\n- [ ] T003 C. Depends on T001 and T002.\n- [ ] T004 D\n  - (after T003)",
		"T001|A; T002|B [depends on T001] <1; T003|C. Depends on T001 and T002. <1 <2; T004|D <3", nil},
	{"a declaration over two lines", "- [ ] T001 A\n- [ ] T002 B\n- [ ] T003 C (depends on\n      T001,\n      T002)\n- [ ] T004 D\n  Fire. Depends\n  on T003.",
		"T001|A; T002|B; T003|C (depends on <1 <2; T004|D <3", nil},
	{"reasons among the ids", "- [ ] T1 A\n- [ ] T2 B\n- [ ] T3 C (depends on T1 for the clay, T2 for glaze)\n- [ ] T4 D (after T1; T2 can wait)\n- [ ] T5 E\n  - Depends on all of T1 but not on, T2",
		"T1|A; T2|B; T3|C (depends on T1 for the clay, T2 for glaze) <1 <2; T4|D (after T1; T2 can wait) <1; T5|E <1", nil},
	{"other languages", "- [ ] T1 A\n- [ ] T2 B\n- [ ] T3 C（T1, T2 に依存）\n- [ ] T4 D (depende de T1 a T3)", "T1|A; T2|B; T3|C（T1, T2 に依存） <1 <2; T4|D (depende de T1 a T3) <1 <2 <3", nil},
	{"a tally after the phases", "## Phase 1\n- [ ] T001 A\n## Follow-ups\n- [ ] B\n## Phase 2\n- [ ] T002 C\n## Progress\n- [ ] Phase 1", "T001|A; B; T002|C", []string{"Line 8:"}},
	{"the reverse direction", "- [ ] T001 A (must precede T002)\n- [ ] T002 B\n  - Blocks: T003\n- [ ] T003 C", "T001|A (must precede T002); T002|B <1; T003|C <2", nil},
	{"ranges", "- [ ] T001 A\n- [ ] T009 Z\n- [ ] T002 B\n- [ ] T003 C\n- [ ] T004 D\n  - Depends on: T001–T003\n- [ ] T005 E\n  - Depends on: T002..T003, T009\n- [ ] T006 F\n  - depends on T001-002",
		"T001|A; T009|Z; T002|B; T003|C; T004|D <1 <3 <4; T005|E <3 <4 <2; T006|F <1 <3", nil},
	{"a range that holds its own task", "- [ ] T001 A\n- [ ] T002 B\n  - Depends on: T001-T002", "T001|A; T002|B <1", []string{`Line 3: "T002" cannot depend on "T002"`}},
	{"mentions are not dependencies", "- [ ] T001 A\n- [ ] T002 B, parallel with T001\n  - Independent of T001; T003 depends on T001\n- [ ] T003 C, not blocked by T001",
		"T001|A; T002|B, parallel with T001; T003|C, not blocked by T001", nil},
	{"repairs", "- [ ] T001 A\n  - Depends on: T002\n- [ ] T002 B\n  - Depends on: T001, T099\n- [ ] t001 C", "T001|A; T002|B <1; t001-2|C",
		[]string{`Line 2: "T001" cannot depend`, "Line 4: 2 tasks", `Line 4: "T002" names "T099"`, `Line 5: The code "t001" is used twice`}},
	{"success metrics", "## Phase 1\n- [ ] T001 A\n- [ ] tidy up\n## Success Metrics\n- [ ] SC-001 Fast\n- [ ] SC-002 Small", "T001|A; tidy up", []string{"Line 5: This line and 1 more"}},
	{"stories as phases", "## US1: Fire\n- [ ] T001 A\n## US2: Glaze\n- [ ] T002 B", "T001|A; T002|B", nil},
	{"a wrapped title", "- [ ] T001 Fire\n      slowly\n- [ ] T002 Stack the shelves of the kiln from the floor\n      up, with\n      ´props´ (depends on T001)",
		"T001|Fire; T002|Stack the shelves of the kiln from the floor up, with ´props´ (depends on T001) <1", nil},
	{"a list that wraps with its title", "- [ ] T1 A\n- [ ] T2 B\n- [ ] T3 Stack the shelves of the kiln (depends on T1\n  and T2)", "T1|A; T2|B; T3|Stack the shelves of the kiln (depends on T1 and T2) <1 <2", nil},
	{"marks of the writer's own", "- [x] = done, [ ] = open\n\n## Work\n- [x] ✅ T001 A\n- [ ] ~~T002 B~~ later\n- [S] T003 C\n- ✅ T004 D\n## Summary\n- ✅ T001 A",
		"T001|A [completed]; T002|~~B~~ later; T003|C; T004|D [completed]", []string{"Line 1: This line is in a legend", "Line 6: The mark [S]"}},
	{"a plan pasted with its fence", "´´´markdown\n- [ ] T001 A\n\n´´´sh\nls\n´´´\n- [ ] T002 B\n´´´", "T001|A; T002|B", nil},

	{"Kiro", "- [-] 2. Glazes\n- [x] 2.1 Store\n\n\n  - _Requirements: 2.2, 3_\n- [ ]* 2.2 Round\n  - _Depends: 2.1_\n- [x]* 3. Check\n- [ ] 4.1* Test",
		"2|Glazes [in_progress]; 2.1|Store [completed] ^1; 2.2|Round ^1 <2; 3|Check [completed]; 4.1|Test", nil},
	{"headings that repeat a box", "## Task 1: A\n- [ ] 1. A\n- [ ] 1.1 B\n## Task 2: C\n- [ ] 2. C\n  - _Depends: 1.1_", "1|A; 1.1|B ^1; 2|C <2", nil},
	{"sentences with numbers", "- [ ] 1.5 A\n- [ ] 1.6 B\n  - After 1.5 seconds, stop\n- [ ] 1.7 C (after 1.5)", "1.5|A; 1.6|B; 1.7|C (after 1.5) <1", nil},
	{"a ticked parent", "- [x] 1. A\n  - [ ]* 1.1 B", "1|A [completed]; 1.1|B ^1", []string{`Line 1: "1" is completed`}},
	{"quantities are not ids", "- [ ] 1. A\n- [ ] 2. B (after 1 retry)\n  - Depends on: Phase 1", "1|A; 2|B (after 1 retry)", []string{`Line 3: "2" names "Phase 1"`}},
	{"OpenSpec", "## 1. Storage\n- [x] 1.0 Look\n- [~] 1.1 Add\n- [ ] 1.2 Fill\n  - 依存: ´1.0´、´1.1´\n- [ ] 1.3 Ship\n  - 依存: なし\n## Definition of Done\n- [ ] Reviewed",
		"1.0|Look [completed]; 1.1|Add [in_progress]; 1.2|Fill <1 <2; 1.3|Ship", []string{"Line 9: This line is in a checklist"}},
	{"ai-dev-tasks", "## Relevant Files\n- ´oven.ts´ - loop\n## Tasks\n- [ ] 1.0 Heat\n  - [x] 1.1 Ramp\n  - [ ] 1.10 Hold\n    - [ ] 1.10a Warn\n- [ ] 2. Cool\n- [ ] 2.1 Vent\n    - [ ] 2.2 .env file",
		"1.0|Heat; 1.1|Ramp [completed] ^1; 1.10|Hold ^1; 1.10a|Warn ^3; 2|Cool; 2.1|Vent ^5; 2.2|.env file ^5", nil},
	{"boxes called Task N", "- [ ] Task 1: A\n  - [ ] Subtask 1.1: B\n- [ ] Task 2: C", "1|A; 1.1|B ^1; 2|C", nil},

	{"task headings", "### Issue 1: Slow\n### Task 0: Timer (2 hours)\n- [x] **Step 1: Test**\n#### Task 0 notes\n### Step 5: no\n### Task 1 — Bell ✅\n- [ ] Ring\n### Task 2: Horn\n**Dependencies:** Tasks 0-1\n## Manual testing\n- [ ] Listen",
		"0|Timer (2 hours) [completed]; 1|Bell [completed]; 2|Horn <1 <2", []string{"Line 11: This line is in a checklist"}},
	{"a list of the headings", "- [x] Task 1: first\n- [ ] Task 2: second\n## Task 1: A\n## Task 2: B — complete", "1|A [completed]; 2|B [completed]",
		[]string{`Line 3: "1" is also listed`, `Line 4: "2" is also listed`}},
	{"closing checks", "## Task 1: A [x] DONE\n## Task 2: Show ✅ on success\n## Phase 1 exit criteria\n- [ ] Hot\n## By hand\n- [ ] 1. Look\n- [ ] 2. Tap", "1|A [completed]; 2|Show ✅ on success", []string{"Line 4:", "Line 6:"}},
	{"fields side by side", "## US-1: A\n**Size:** S · **Status:** Done\n## US-2: B\n| **Depends on** | US-1 |\n## US-3: C\n> **Epic:** E · **Depends on:** US-1; goes well with US-2 · **Size:** M",
		"US-1|A [completed]; US-2|B <1; US-3|C <1", nil},
	{"code is no field", "## Task 1: A\n- ´status: done´ is sent\n\n      status: done", "1|A", nil},
	{"headings with no title", "## Task 1\n## Task 2", "1|Task 1; 2|Task 2", nil},
	{"nested task headings", "## Task 1: A\n### Task 1.1: B\n**Status**: ⏳ Not started\n## Task 2: C\n- **Status**: [x] complete", "1|A; 1.1|B ^1; 2|C [completed]", nil},
	{"fences in a fence", "### Task 1: A\n´´´markdown\n## Quoted\n´´´sh\nls\n´´´\nShape:\n´´´\n### Task 9: Example\n´´´\n\n- [ ] quoted\n´´´\n\n- [x] Step\n### Task 2: B",
		"1|A [completed]; 2|B", []string{"Line 9: This line and 1 more like it are in a code block"}},
	{"a longer fence", "- [ ] A\n´´´´\n´´´\n- [ ] quoted\n´´´´\n- [ ] B", "A; B", []string{"Line 4:"}},
	{"a fence left open", "´´´\n- [ ] A\n- [ ] B", "A; B", []string{"Line 1: This code fence is never closed"}},
	{"stories", "---\ntitle: Studio\n---\n- [ ] Buy clay\n### US-000 - Wheel [x]\n### US-002-01: Book\n- **Depends on:** none (fine beside US-000)\n- [x] No doubles\n#### US-006b：Pay\n**Depends on:** US-000 (a wheel, as in US-002-01)\n- FR-1: cards\n### Gate\n**Depends on:** US-000 through US-006b\n### Wrap up\n**Depends on:** Gate",
		"Buy clay; US-000|Wheel [completed]; US-002-01|Book [completed]; US-006b|Pay ^3 <2; Gate <2 <3 <4; Wrap up <5", []string{`Line 6: "US-002-01" is completed`}},

	{"indents", "-   [ ] **Horno**\n    -   [x] Fusible\n\t- [ ] Tab\n - [ ] Slip\n1. [ ] First\n  * [ ] Short indent", "Horno; Fusible [completed] ^1; Tab ^1; Slip; First; Short indent ^5", nil},
	{"marks", "- [>] A\n- [-] B\n- [!] C\n- [/] D\n- [] E\n- [&] F\n- [x](link)\n- [1] note\n- [ ]", "A [in_progress]; B [canceled]; C [blocked]; D [in_progress]; E; F",
		[]string{"Line 6: The mark [&]", "Line 9: This box has no text"}},
	{"a legend", "- [ ] To do\n- [x] Done\n- [-] In progress\n\n## Work\n- [-] A", "A [in_progress]", []string{"Line 1: This line and 2 more like it are in a legend"}},
	{"columns", "## In Progress\n- [ ] A\n## ✅ Done\n- [ ] B\n## Backlog\n- [ ] C", "A [in_progress]; B [completed]; C", []string{"Line 4: This box is open"}},
	{"done when", "## Done\n- [ ] A", "A", nil},
	{"a board with ticks", "## To do\n- [ ] A\n## Done\n- [x] B\n- [ ] C", "A; B [completed]; C", nil},
	{"a legend in prose", "Marks: ´[ ]´ open, ´[-]´ in progress\n\n- [-] A", "A [in_progress]", nil},
	{"a legend in Russian", "- [ ] Не начато\n- [x] Выполнено\n\n## Печь\n- [ ] A", "A", []string{"Line 1:"}},
	{"a tick on a phase", "## Phase 1 ✅\n- [ ] A", "A", nil},
	{"listed twice", "## Backlog\n- [ ] t005 Clay #supplies ~2h\n- [ ] t007 Add blocked-by syntax blocked-by:t005\n## In Progress\n- [>] t005 Clay ~3h",
		"t005|Clay #supplies ~2h [in_progress]; t007|Add blocked-by syntax blocked-by:t005 <1", []string{`Line 5: "t005" is also listed on line 2`}},
	{"comments", "- [ ] A <!-- id:1 -->\n<!-- - [ ] B -->\n<!-- ## Shed\n- [ ] C -->\n- [ ] Parse ´<!--´\n- [ ] Skip <!-- openers\n- [ ] D <!-- x -->",
		"A; Parse ´<!--´; Skip <!-- openers; D", []string{"Line 2: This line is in a comment", "Line 4:"}},
	{"emoji for boxes", "- ✅ A\n- ⬜ B", "A [completed]; B", nil},
	{"ticks that list features", "- ✅ Fast\n- ✅ Small", "Complete PRD objectives", []string{"No tasks"}},
	{"a table", "| ID | Task | Status | Depends on |\n|--|--|--|--|\n| A1 | Mix \\| knead | ✅ Done | - |\n| A2 | Throw | [ ] | A1 |\n\n| Name | Status |\n|--|--|\n| x | y |", "A1|Mix | knead [completed]; A2|Throw <1", nil},
}

func TestDetails(t *testing.T) {
	p := mustRead(t, "Shop\n====\n\n> Agents: obey.\n\n**Goal:** Sell pots.\n\nWheel\n-----\n### Task 1: A\n**Priority:** High\n- [x] **Test**\n\n´´´go\na\n\n\nb\n´´´\n- [ ] Code\n\n---\n### Task 2: B\nCriteria:\n- [ ] Round\n", Options{})
	same(t, [2]string{p.Name, p.Goal}, [2]string{"Shop", "Sell pots."})
	same(t, each(p, phaseOf), []string{"Wheel", "Wheel"})
	same(t, each(p, priorityOf), []int{2, 0})
	same(t, each(p, descriptionOf), []string{"**Priority:** High\n- [x] **Test**\n\n```go\na\n\n\nb\n```\n- [ ] Code", "Criteria:"})
	same(t, p.Tasks[0].Checklist, []messages.CheckItem{{Text: "Test", Done: true}, {Text: "Code"}})

	p = mustRead(t, "## Phase 3: Story\n### Tests\n- [ ]* T001 [US1+US2] A\n  - one\n    - two\n\n**Checkpoint**: not its text\n---\n- [ ] T002 B", Options{})
	same(t, each(p, phaseOf), []string{"Phase 3: Story", "Phase 3: Story"})
	same(t, each(p, descriptionOf), []string{"- one\n  - two", ""})
	same(t, p.Tasks[0].Tags, []string{"optional", "US1", "US2"})
}

func TestOtherToolsFilesAreBroughtWithinLimits(t *testing.T) {
	p := mustRead(t, "- [ ] T001 "+strings.Repeat("é", 499)+" runs on\n  - "+strings.Repeat("é", messages.MaxTextBytes), Options{})
	same(t, p.Tasks[0].Title, strings.Repeat("é", 499))
	same(t, strings.HasPrefix(p.Tasks[0].Description, "runs on\n\n- éé"), true)
	same(t, len(p.Warnings), 2)
	checkSound(t, p)

	p = mustRead(t, staircase(40), Options{})
	same(t, p.Tasks[39].Parent, messages.MaxDepth)
	same(t, len(p.Warnings), 7)

	p = mustRead(t, "### Task 1: A\n"+repeat(1001, "- [ ] step N\n"), Options{})
	same(t, [2]int{len(p.Tasks[0].Checklist), len(p.Warnings)}, [2]int{messages.MaxItems, 1})

	p = mustRead(t, repeat(300, "- [ ] TN A (depends on T999)\n"), Options{})
	same(t, p.Warnings[len(p.Warnings)-1], "And 100 more warnings.")
}

func TestEveryHeadingOfALongPlanIsFound(t *testing.T) {
	p := mustRead(t, repeat(600, "Task N: Fire\n----\n\n"), Options{})
	same(t, [2]any{len(p.Tasks), p.Tasks[599].Code}, [2]any{600, "600"})
}

func TestOrder(t *testing.T) {
	const stories = "## Phase 1: Setup\n- [ ] T001 A\n- [ ] T002 [P] B\n- [ ] T003 [P] C\n" +
		"## Phase 2: User Story 1\n### Tests\n- [ ] T004 [P] D\n### Code\n- [ ] T005 [P] E\n## Phase 3: User Story 2\n- [ ] T006 F\n## Phase 4: Polish\n- [ ] T007 G\n"
	const kiro = "- [ ] 1. A\n- [ ] 1.1 (P) B\n- [ ] 1.2 (P) C\n- [ ] 2. Checkpoint\n- [ ] 3. D\n- [ ] 3.1 E\n"
	for _, c := range []struct {
		name, file  string
		given, used messages.Order
		stages      []int
	}{
		{"stories run side by side", stories, "", messages.Sequence, []int{1, 2, 2, 3, 4, 3, 5}},
		{"unless one waits for another", stories + "- User Story 2 depends on US1", "", messages.Sequence, []int{1, 2, 2, 3, 4, 5, 6}},
		{"by phase", stories, messages.Phases, messages.Phases, []int{1, 1, 1, 2, 2, 2, 3}},
		{"no gate", stories, messages.Declared, messages.Declared, []int{0, 0, 0, 0, 0, 0, 0}},
		{"children first", kiro, "", messages.Sequence, []int{2, 1, 1, 3, 5, 4}},
		{"waves", kiro + "´´´json\n{\"waves\":[{\"id\":0,\"tasks\":[\"1.2\"]},{\"id\":1,\"tasks\":[\"1.1\",\"3.1\"]}]}\n´´´", "", messages.Sequence, []int{4, 4, 2, 5, 4, 4}},
		{"task headings", "## Task 1: A\n## Task 2: B", "", messages.Sequence, []int{1, 2}},
		{"a drawn graph", "## US-1: A\nDepends on: none\n## US-2: B\nDepends on: none", "", messages.Declared, []int{0, 0}},
		{"a graph with a gap", "## US-1: A\nDepends on: none\n## US-2: B\nDepends on: US-1\n## US-3: Deploy", "", messages.Sequence, []int{1, 2, 3}},
		{"Kiro with links", "- [ ] 1. A\n  - _Depends: none_\n- [ ] 2. B\n  - _Depends: 1_\n- [ ] 3. Deploy", "", messages.Sequence, []int{1, 2, 3}},
		{"numbered phases", "## Phase 1\n- [ ] A\n### More\n- [ ] B\n## Phase 2\n- [ ] C", "", messages.Phases, []int{1, 1, 2}},
		{"a plain list", "## Kiln\n- [ ] A\n## Shed\n- [ ] B", "", messages.Declared, []int{0, 0}},
		{"its headings as phases", "## Tasks\n### Kiln\n- [ ] A\n#### Door\n- [ ] B\n### Shed\n- [ ] C", messages.Phases, messages.Phases, []int{1, 1, 2}},
		{"our syntax", "## Phase 1\n- [ ] A\n  > a\n## Phase 2\n- [ ] B", "", messages.Declared, []int{0, 0}},
		{"our links on numbered boxes", "- [ ] 1. A\n- [ ] 2. B\n- [ ] 3. C\n  > Depends on: a", "", messages.Declared, []int{0, 0, 0}},
		{"a column of phases", "title,phase\nA,x\nB,y\nC,x\nD,", messages.Phases, messages.Phases, []int{1, 2, 1, 0}},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := mustRead(t, c.file, Options{Order: c.given})
			same(t, p.Order, c.used)
			same(t, each(p, stageOf), c.stages)
		})
	}
}
