package project

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	m "taskhelix/messages"
)

// A field knows how to give one of a task's fields a new value.
type field struct {
	name      string
	clearable bool
	// set copies the field from given, if it is there or wanted empty. It returns the value it replaced, as text.
	set func(task, given *m.Fields, empty bool) (was string, changed bool)
}

// editable are the fields that an edit may change, apart from status and the links.
var editable = []field{
	textField("task_code", false, func(f *m.Fields) *string { return &f.Code }),
	textField("title", false, func(f *m.Fields) *string { return &f.Title }),
	textField("description", true, func(f *m.Fields) *string { return &f.Description }),
	listField("checklist", func(f *m.Fields) *[]m.CheckItem { return &f.Checklist }),
	scalarField("priority", false, func(f *m.Fields) *int { return &f.Priority }, strconv.Itoa),
	textField("phase", true, func(f *m.Fields) *string { return &f.Phase }),
	textField("assignee", true, func(f *m.Fields) *string { return &f.Assignee }),
	listField("tags", func(f *m.Fields) *[]string { return &f.Tags }),
	listField("metadata", func(f *m.Fields) *json.RawMessage { return &f.Metadata }),
	textField("doc_path", true, func(f *m.Fields) *string { return &f.DocPath }),
	listField("decision_refs", func(f *m.Fields) *[]string { return &f.DecisionRefs }),
	listField("issue_refs", func(f *m.Fields) *[]string { return &f.IssueRefs }),
	listField("files", func(f *m.Fields) *[]string { return &f.Files }),
	scalarField("est_tokens", true, func(f *m.Fields) *int { return &f.EstTokens }, strconv.Itoa),
	textField("commit_id", true, func(f *m.Fields) *string { return &f.CommitID }),
	listField("changed_files", func(f *m.Fields) *[]string { return &f.ChangedFiles }),
}

// The names of the links.
const (
	parentField       = "parent_id"
	dependenciesField = "depends_on"
)

func textField(name string, clearable bool, of func(*m.Fields) *string) field {
	return scalarField(name, clearable, of, itself)
}

func scalarField[T comparable](name string, clearable bool, of func(*m.Fields) *T, show func(T) string) field {
	return field{name, clearable, func(task, given *m.Fields, empty bool) (string, bool) {
		var zero T
		was, value := *of(task), *of(given)
		if value == was || value == zero && !empty {
			return "", false
		}
		*of(task) = value
		return show(was), true
	}}
}

func listField[L ~[]T, T comparable](name string, of func(*m.Fields) *L) field {
	return field{name, true, func(task, given *m.Fields, empty bool) (string, bool) {
		was, value := *of(task), *of(given)
		if slices.Equal(value, was) || len(value) == 0 && !empty {
			return "", false
		}
		*of(task) = value
		return asText(was), true
	}}
}

func asText[L ~[]T, T any](items L) string {
	if len(items) == 0 {
		return ""
	}
	text, _ := json.Marshal(items) // cannot fail: metadata was checked when it was stored
	return string(text)
}

func checkClear(names []string) error {
	if len(names) == 0 {
		return nil
	}
	clearable := []string{parentField, dependenciesField}
	for _, f := range editable {
		if f.clearable {
			clearable = append(clearable, f.name)
		}
	}
	for _, name := range names {
		if !slices.Contains(clearable, name) {
			return m.Invalid.Errorf("%s cannot be cleared. Name any of %s.", quote(name), list(clearable))
		}
	}
	return nil
}

// tidy returns checked fields in the form that is stored.
func tidy(f m.Fields) m.Fields {
	f.Code, f.Title, f.Phase, f.Assignee = strings.TrimSpace(f.Code), strings.TrimSpace(f.Title), strings.TrimSpace(f.Phase), strings.TrimSpace(f.Assignee)
	f.Tags, f.DecisionRefs = tidyList(f.Tags, strings.TrimSpace, fold), tidyList(f.DecisionRefs, strings.TrimSpace, fold)
	f.IssueRefs, f.Files = tidyList(f.IssueRefs, issueRef, fold), tidyList(f.Files, strings.TrimSpace, itself)
	if len(f.Metadata) > 0 {
		var compact bytes.Buffer
		_ = json.Compact(&compact, f.Metadata)
		if f.Metadata = compact.Bytes(); compact.String() == "{}" {
			f.Metadata = nil
		}
	}
	return f
}

func tidyList(items []string, clean, sameAs func(string) string) []string {
	var tidied []string
	for _, item := range items {
		if item = clean(item); item != "" {
			tidied = append(tidied, item)
		}
	}
	return distinct(tidied, sameAs)
}

// A revision is what an edit replaced, by field.
type revision struct {
	fields   []string
	replaced map[string]string
}

func (r *revision) note(field, was string) {
	if r.replaced == nil {
		r.replaced = map[string]string{}
	}
	r.fields, r.replaced[field] = append(r.fields, field), was
}

// revise gives a draft the fields that are given, and empties those named in clear.
func (r *revision) revise(t *task, given *m.Fields, clear []string) {
	for _, f := range editable {
		if was, changed := f.set(&t.Fields, given, slices.Contains(clear, f.name)); changed {
			r.note(f.name, was)
		}
	}
	t.CodeDeclared = t.CodeDeclared || slices.Contains(r.fields, "task_code")
	t.mention(given.Title)
	t.mention(given.Description)
}

func (p *Project) reviseLinks(r *revision, t *task, parent int, dependsOn []int) {
	if parent != t.Parent {
		r.note(parentField, p.task(t.Parent).Code)
	}
	if !slices.Equal(dependsOn, t.DependsOn) {
		r.note(dependenciesField, asText(mapped(t.DependsOn, func(n int) string { return p.task(n).Code })))
	}
	t.Parent, t.DependsOn = parent, dependsOn
}

func (r *revision) relinked() bool {
	return slices.Contains(r.fields, parentField) || slices.Contains(r.fields, dependenciesField)
}

// comment records the revision, under the caller's own words if there are any.
func (r *revision) comment(text string) m.Comment {
	c := saidOr(text, "Changed "+list(r.fields)+".")
	c.Replaced = r.replaced
	return c
}
