package draft

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"taskhelix/internal/clip"
	"taskhelix/messages"
)

// MaxGoalBytes bounds Plan.Goal.
const MaxGoalBytes = 1000

var (
	badCode = fault{messages.Invalid, "The code %s is over 100 bytes, is not one line, or looks like an id.",
		"Choose another.", "The task gets a new code."}
	repeatedCode = fault{messages.Invalid, "The code %s is used twice.",
		"Give each task its own.", ""}
	longText = fault{messages.TooLarge, "The %s of %s is too long.",
		"Shorten it; a text may have 64 KB.", "It was cut; the whole text stays in the PRD."}
	longList = fault{messages.TooLarge, "The %s of %s are more than 1,000.",
		"Split the task.", "The first 1,000 were kept."}
	badMetadata = fault{messages.Invalid, "The metadata of %s is not a JSON object.",
		`Write it as {"key": "value"}.`, `It was put under the key "value".`}
)

// Shorten cuts text to the length of a title.
func Shorten(text string) string {
	title, _ := splitTitle(text)
	return title
}

// splitTitle cuts text that is too long for a title, between words if it can.
func splitTitle(text string) (title, rest string) {
	if len(text) <= messages.MaxTitleChars {
		return text, ""
	}
	chars := 0
	for end := range text {
		if chars++; chars > messages.MaxTitleChars {
			if space := strings.LastIndexByte(text[:end+1], ' '); space > end/2 {
				end = space
			}
			return text[:end], strings.TrimSpace(text[end:])
		}
	}
	return text, ""
}

// separateCodes leaves a repeated code with its first task, and numbers the others.
func (d *Draft) separateCodes() {
	first := make(map[string]int, len(d.Tasks))
	for i := range slices.Backward(d.Tasks) {
		task := &d.Tasks[i]
		task.Code = strings.TrimSpace(task.Code)
		if len(task.Code) > messages.MaxCodeBytes || strings.ContainsFunc(task.Code, unicode.IsControl) || messages.ProjectOf(strings.ToLower(task.Code)) != "" {
			d.report(task.Line, badCode, Quote(task.Code))
			task.Code = ""
		}
		first[strings.ToLower(task.Code)] = i
	}
	copies := map[string]int{}
	for i := range d.Tasks {
		task := &d.Tasks[i]
		if task.Code == "" || first[strings.ToLower(task.Code)] == i {
			continue
		}
		repeated, stem := task.Code, clip.Bytes(task.Code, messages.MaxCodeBytes-10)
		for taken := true; taken; _, taken = first[strings.ToLower(task.Code)] {
			copies[strings.ToLower(stem)]++
			task.Code = fmt.Sprintf("%s-%d", stem, copies[strings.ToLower(stem)]+1)
		}
		first[strings.ToLower(task.Code)] = i
		renamed := repeatedCode
		renamed.repair = "This task is now " + strings.ReplaceAll(Quote(task.Code).String(), "%", "%%") + "."
		d.report(task.Line, renamed, Quote(repeated))
	}
}

// fit brings a task within the limits of the wire contract.
func (d *Draft) fit(position int) {
	task := d.Task(position)
	if Shorten(task.Title) != task.Title {
		title, rest := splitTitle(strings.TrimSpace(task.Title))
		task.Title, task.Description = title, strings.TrimSpace(rest+"\n\n"+task.Description)
		d.Warn(task.Line, "The title is over %d characters, so it runs on into the description.", messages.MaxTitleChars)
	}
	cut := func(name string, text *string, to string) {
		if len(to) < len(*text) {
			d.report(task.Line, longText, name, d.Label(position))
			*text = to
		}
	}
	text := func(name string, text *string) { cut(name, text, clip.Bytes(*text, messages.MaxTextBytes)) }
	word := func(name string, text *string) { cut(name, text, Shorten(*text)) }
	list := func(name string, list *[]string, itemBytes int) {
		*list = firstItems(d, position, name, *list)
		for i, item := range *list {
			cut("text in the "+name, &(*list)[i], clip.Bytes(item, itemBytes))
		}
	}
	text("description", &task.Description)
	text("phase", &task.Phase)
	word("agent", &task.Agent)
	word("role", &task.Role)
	word("model", &task.Model)
	text("assignee", &task.Assignee)
	text("doc_path", &task.DocPath)
	text("commit_id", &task.CommitID)
	list("tags", &task.Tags, messages.MaxTextBytes)
	list("decision_refs", &task.DecisionRefs, messages.MaxTextBytes)
	list("issue_refs", &task.IssueRefs, messages.MaxTextBytes)
	list("files", &task.Files, messages.MaxPatternBytes)
	list("changed_files", &task.ChangedFiles, messages.MaxTextBytes)
	task.DependsOn = firstItems(d, position, "dependencies", task.DependsOn)
	task.Checklist = firstItems(d, position, "checklist items", task.Checklist)
	for i := range task.Checklist {
		text("checklist item", &task.Checklist[i].Text)
	}
	for i := range task.Comments {
		if !d.Strict { // a project's own comments may be longer, by the words that it adds
			text("comment", &task.Comments[i].Text)
		}
		word("comment's author", &task.Comments[i].Agent)
	}
	d.fitMetadata(position)
}

func firstItems[T any](d *Draft, position int, name string, list []T) []T {
	if len(list) <= messages.MaxItems {
		return list
	}
	d.report(d.Task(position).Line, longList, name, d.Label(position))
	return list[:messages.MaxItems]
}

// fitMetadata expects compact JSON. Of an object that is too long it keeps the shortest members.
func (d *Draft) fitMetadata(position int) {
	task := d.Task(position)
	if len(task.Metadata) > 0 && task.Metadata[0] != '{' {
		d.report(task.Line, badMetadata, d.Label(position))
		task.Metadata = json.RawMessage(`{"value":` + string(task.Metadata) + `}`)
	}
	if len(task.Metadata) <= messages.MaxTextBytes {
		return
	}
	d.report(task.Line, longText, "metadata", d.Label(position))
	var members map[string]json.RawMessage
	_ = json.Unmarshal(task.Metadata, &members) // an object, as checked above
	var texts []string
	for _, key := range slices.Sorted(maps.Keys(members)) {
		name, _ := json.Marshal(key)
		texts = append(texts, string(name)+":"+string(members[key]))
	}
	slices.SortStableFunc(texts, func(a, b string) int { return len(a) - len(b) })
	size := len("{}")
	for i, text := range texts {
		if size += len(text) + len(","); size > messages.MaxTextBytes {
			texts = texts[:i]
			break
		}
	}
	task.Metadata = json.RawMessage("{" + strings.Join(texts, ",") + "}")
}
