package project

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	m "taskhelix/messages"
)

// Each check returns nil or a refusal, so cmp.Or gives the first refusal of several.

const maxJSONDepth = 100

func blank(text string) bool { return strings.TrimSpace(text) == "" }

func checkText(name, text string) error {
	if len(text) > m.MaxTextBytes {
		return m.TooLarge.Errorf("%s has %d bytes, and the limit is %d. Shorten it, or put it in a file and name that.", name, len(text), m.MaxTextBytes)
	}
	return nil
}

func checkGiven(name, text string) error {
	if blank(text) {
		return m.Invalid.Errorf("%s is missing. Give it and call again.", name)
	}
	return checkText(name, text)
}

func checkTitle(name, text string) error {
	if len(text) > m.MaxTitleChars && utf8.RuneCountInString(text) > m.MaxTitleChars {
		return m.TooLarge.Errorf("%s has %d characters, and the limit is %d. Shorten it.", name, utf8.RuneCountInString(text), m.MaxTitleChars)
	}
	return nil
}

func checkCount(name string, items int) error {
	if items > m.MaxItems {
		return m.TooLarge.Errorf("%s has %d items, and the limit is %d. Give fewer.", name, items, m.MaxItems)
	}
	return nil
}

func checkList(name string, items []string, itemBytes int) error {
	if i := slices.IndexFunc(items, func(item string) bool { return len(item) > itemBytes }); i >= 0 {
		return m.TooLarge.Errorf("An item of %s has %d bytes, and the limit is %d. Shorten it.", name, len(items[i]), itemBytes)
	}
	return checkCount(name, len(items))
}

// checkRange lets 0 pass, as not given.
func checkRange(name string, value, least, most int) error {
	if value != 0 && (value < least || value > most) {
		return m.Invalid.Errorf("%s is %d. Give a number from %d to %d.", name, value, least, most)
	}
	return nil
}

func checkChoice[T ~string](name string, value T, choices []T) error {
	if value != "" && !slices.Contains(choices, value) {
		return m.Invalid.Errorf("%s is %s. Give one of %s.", name, quote(string(value)), list(choices))
	}
	return nil
}

func checkCode(code string) error {
	switch {
	case len(code) > m.MaxCodeBytes:
		return m.TooLarge.Errorf("The code %s is over %d bytes long. Shorten it.", quote(code), m.MaxCodeBytes)
	case strings.ContainsFunc(code, unicode.IsControl), m.ProjectOf(fold(code)) != "":
		return m.Invalid.Errorf("%s cannot be a code, which is one line and not an id. Choose another, or give it as id.", quote(code))
	}
	return nil
}

func checkJSON(name string, value json.RawMessage) error {
	if err := checkText(name, string(value)); err != nil || len(value) == 0 {
		return err
	}
	if !json.Valid(value) {
		return m.Invalid.Errorf("%s is not valid JSON. Correct it and call again.", name)
	}
	// A decoder has a limit on depth, and a reply or an export that holds the value is deeper than it.
	tokens, depth := json.NewDecoder(bytes.NewReader(value)), 0
	tokens.UseNumber()
	for token, err := tokens.Token(); err == nil; token, err = tokens.Token() {
		switch token {
		case json.Delim('{'), json.Delim('['):
			if depth++; depth > maxJSONDepth {
				return m.TooLarge.Errorf("%s is nested more than %d deep. Flatten it.", name, maxJSONDepth)
			}
		case json.Delim('}'), json.Delim(']'):
			depth--
		}
	}
	return nil
}

// checkRepeats bounds a reply, which has a task once for each time that the call names it.
func (p *Project) checkRepeats(tasks []int) error {
	if len(tasks) < 2 {
		return nil
	}
	named, repeated := make(map[int]bool, len(tasks)), 0
	for _, n := range tasks {
		if named[n] {
			if repeated += len(Encode(p.task(n))); repeated > m.MaxRequestBytes {
				return m.TooLarge.Errorf("The call names %s again and again, and the copies come to over %d MiB. Name it once, or split the call.", p.label(n), m.MaxRequestBytes>>20)
			}
		}
		named[n] = n != 0
	}
	return nil
}

func checkCaller(c m.Caller) error {
	if c.RequestID != "" && len(c.RequestID) < m.MinRequestIDChars {
		return m.Invalid.Errorf("request_id is too short to be unique. Give at least %d random characters.", m.MinRequestIDChars)
	}
	return cmp.Or(checkTitle("agent", c.Agent), checkTitle("role", c.Role), checkTitle("model", c.Model))
}

func checkWish(w m.Wish) error {
	return cmp.Or(
		checkRange("lease_seconds", w.LeaseSeconds, 1, m.MaxLeaseSeconds),
		checkList("tags", w.Tags, m.MaxTextBytes), checkText("phase", w.Phase), checkTitle("role", w.Role),
	)
}

func checkFields(f *m.Fields) error {
	if len(f.Metadata) > 0 && !bytes.HasPrefix(bytes.TrimSpace(f.Metadata), []byte("{")) {
		return m.Invalid.Errorf("metadata is not an object. Give one such as {\"key\": \"value\"}.")
	}
	if f.EstTokens < 0 {
		return m.Invalid.Errorf("est_tokens is negative. Give 0 or more.")
	}
	for _, item := range f.Checklist {
		if err := checkText("An item of checklist", item.Text); err != nil {
			return err
		}
	}
	return cmp.Or(
		checkCode(f.Code), checkTitle("title", f.Title), checkText("description", f.Description),
		checkCount("checklist", len(f.Checklist)), checkChoice("status", f.Status, m.Statuses),
		checkRange("priority", f.Priority, m.HighestPriority, m.LowestPriority), checkText("phase", f.Phase),
		checkTitle("agent", f.Agent), checkTitle("role", f.Role), checkTitle("model", f.Model), checkText("assignee", f.Assignee),
		checkList("tags", f.Tags, m.MaxTextBytes), checkJSON("metadata", f.Metadata), checkText("doc_path", f.DocPath),
		checkList("decision_refs", f.DecisionRefs, m.MaxTextBytes), checkList("issue_refs", f.IssueRefs, m.MaxTextBytes),
		checkList("files", f.Files, m.MaxPatternBytes), checkText("commit_id", f.CommitID), checkList("changed_files", f.ChangedFiles, m.MaxTextBytes),
	)
}
