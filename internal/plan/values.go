package plan

import (
	"encoding/json"
	"errors"
	"io"
	"iter"
	"regexp"
	"strings"

	"taskhelix/internal/plan/draft"
	"taskhelix/messages"
)

// A value is valid JSON, and where it starts in its file.
type value struct {
	raw  string
	line int
}

var jsonStart = regexp.MustCompile(`^(?:\s|//[^\n]*\n|/\*[^*]*\*/|<{7}[^\n]*\n)*(?:\[\s*)?\{\s*(?:["'}]|//|/\*|\w+\s*:)|^\s*\[\s*\]\s*$`)

func isJSON(text string) bool { return jsonStart.MatchString(draft.Clip(text, 4096)) }

// jsonFormat tells JSON formats apart by the keys of the first object.
func jsonFormat(text string) string {
	first := value{raw: strings.TrimSpace(text)}
	if strings.HasPrefix(first.raw, "[") {
		first.raw = strings.TrimSpace(first.raw[1:])
	}
	format := formatTaskMaster
	for key, member := range first.members() {
		switch {
		case key == exportVersionKey && !member.isObject():
			return formatJSON
		case key == "tasks" || key == "subtasks" || key == "details" || key == "testStrategy":
			return formatTaskMaster
		case (key == "_type" || key == "issue_type" || key == "title" && !strings.HasPrefix(strings.TrimSpace(text), "[")) && !member.isObject():
			format = formatBeads
		}
	}
	return format
}

// values yields each JSON value in a file, or the error that stops it.
func values(text string) iter.Seq2[value, error] {
	return func(yield func(value, error) bool) {
		c := newCursor(value{text, 1})
		for {
			v, err := c.next()
			if errors.Is(err, io.EOF) {
				return
			}
			if err != nil {
				err = jsonError(text, c.offset, err)
			}
			if !yield(v, err) || err != nil {
				return
			}
		}
	}
}

// jsonError explains why the value that follows an offset did not decode.
func jsonError(text string, offset int, err error) error {
	at := len(strings.TrimSpace(text)) - 1
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text[offset:]), new(json.RawMessage))); ok {
		at, err = offset+int(syntax.Offset)-1, syntax
	}
	return messages.Invalid.Errorf("Line %d: The file is not valid JSON: %v. Correct it there (JSON has no comments or trailing commas), or export it again.", lineAt(text, at), err)
}

// A cursor decodes the parts of a value, and keeps count of lines.
type cursor struct {
	*json.Decoder
	text         string
	offset, line int
}

func newCursor(v value) *cursor {
	return &cursor{Decoder: json.NewDecoder(strings.NewReader(v.raw)), text: v.raw, line: v.line}
}

// A span takes the length of a JSON value, and no copy.
type span int

func (s *span) UnmarshalJSON(data []byte) error {
	*s = span(len(data))
	return nil
}

func (c *cursor) next() (value, error) {
	var size span
	if err := c.Decode(&size); err != nil {
		return value{}, err
	}
	end := int(c.InputOffset())
	start := end - int(size)
	v := value{c.text[start:end], c.line + strings.Count(c.text[c.offset:start], "\n")}
	c.offset, c.line = end, v.line+strings.Count(v.raw, "\n")
	return v, nil
}

func (v value) isObject() bool { return strings.HasPrefix(v.raw, "{") }
func (v value) isArray() bool  { return strings.HasPrefix(v.raw, "[") }

// members yields an object's members in order.
func (v value) members() iter.Seq2[string, value] {
	return func(yield func(string, value) bool) {
		if !v.isObject() {
			return
		}
		c := newCursor(v)
		for _, err := c.Token(); err == nil && c.More(); {
			token, _ := c.Token()
			key, isKey := token.(string)
			member, err := c.next()
			if !isKey || err != nil || !yield(key, member) {
				return
			}
		}
	}
}

// elements yields an array's elements. Any other value that is not empty counts as a list of one.
func (v value) elements() iter.Seq[value] {
	return func(yield func(value) bool) {
		if v.isEmpty() {
			return
		}
		if !v.isArray() {
			yield(v)
			return
		}
		c := newCursor(v)
		for _, err := c.Token(); err == nil && c.More(); {
			if element, err := c.next(); err != nil || !yield(element) {
				return
			}
		}
	}
}

func (v value) isEmpty() bool {
	return v.raw == "" || v.raw == "null" || v.raw == `""` || v.raw == "[]" || v.raw == "{}"
}

// text is a string's content, or any other value as written.
func (v value) text() string {
	text := v.raw
	switch {
	case v.raw == "null":
		return ""
	case !strings.HasPrefix(v.raw, `"`):
	case strings.Contains(v.raw, `\`):
		_ = json.Unmarshal([]byte(v.raw), &text) // it is valid
	default:
		text = v.raw[1 : len(v.raw)-1]
	}
	return strings.TrimSpace(strings.ReplaceAll(text, "\x00", "\ufffd"))
}

func (v value) texts() []string {
	var texts []string
	for element := range v.elements() {
		if text := element.text(); text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}
