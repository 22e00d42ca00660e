package tools

import (
	"encoding/json"
	"strings"
)

// A kind is the type that an argument is read as.
type kind int

const (
	aText       kind = iota
	aWord            // text in any letter case
	aNumber          // a whole one
	aFlag            // true or false
	aTime            // RFC 3339
	aList            // of texts
	anObject         // kept as JSON
	aValue           // any JSON
	someWords        // separated by commas, or in a list
	someObjects      // each with the members of param.members
)

// A param declares one argument.
type param struct {
	name  string
	alias string // another name for it
	kind  kind
	hint  string // its description in the schema
	doc   string // its description in the manual, where that differs
	enum  []string
	// members are the arguments of each object in a list.
	members *paramSet
	// span words the range of a number that must not be 0, which the engine would take for "not given".
	span     string
	required bool
	unlisted bool // accepted, but left out of the schema
	stored   bool // a field of a record, which an empty value leaves as it was
}

func (p param) must() param              { p.required = true; return p }
func (p param) hidden() param            { p.unlisted = true; return p }
func (p param) hinted(hint string) param { p.hint, p.doc = hint, ""; return p }

// A paramSet is all that a tool, or an item in a list, accepts.
type paramSet struct {
	all    []param
	byName map[string]*param
}

func newParamSet(params ...param) *paramSet {
	set := &paramSet{all: params, byName: map[string]*param{}}
	for i := range params {
		p := &params[i]
		set.byName[p.name] = p
		if p.alias != "" {
			set.byName[p.alias] = p
		}
	}
	return set
}

func (s *paramSet) listedNames() string {
	var listed []string
	for _, p := range s.all {
		if !p.unlisted {
			listed = append(listed, p.name)
		}
	}
	return strings.Join(listed, ", ")
}

// The params that several tools share.
var (
	projectID = param{name: "project_id", doc: "A `proj_` id or `owner/repo`."}
	taskID    = param{name: "task_id", doc: "The task's id or code."}
	taskCode  = param{name: "task_code", doc: "The task's code, in place of `task_id`."}
	claim     = param{name: "claim", hint: "Your claim token"}
	lease     = param{name: "lease_seconds", kind: aNumber, span: "from 1 to 604800", hint: "Default 3600", doc: "How long the claim lasts without a write: 1 to 604,800; default 3,600."}
	limit     = param{name: "limit", kind: aNumber, doc: "How many to show: default 20, at most 100."}
	offset    = param{name: "offset", kind: aNumber, doc: "How many to skip."}
	agent     = param{name: "agent", doc: "The caller's name."}
	role      = param{name: "role", doc: "The caller's role, such as `reviewer`."}
	model     = param{name: "model", doc: "The caller's model."}

	backlogScope = []param{
		projectID,
		{name: "owner", doc: "The repository's owner."},
		{name: "repo", doc: "The repository: `name` or `owner/name`."},
	}
	everyTool = []param{
		agent, role.hidden(), model.hidden(),
		{name: "json", kind: aFlag, doc: "Reply in JSON."},
		{name: "request_id", unlisted: true, doc: "Makes a write safe to repeat."},
	}
)

// A schema is the small part of JSON Schema that every model provider takes.
type schema struct {
	Type        string            `json:"type"`
	Description string            `json:"description,omitempty"`
	Enum        []string          `json:"enum,omitempty"`
	Items       *schema           `json:"items,omitempty"`
	Properties  map[string]schema `json:"properties,omitzero"`
	Required    []string          `json:"required,omitempty"`
}

// InputSchema returns the JSON Schema of the tool's arguments.
func (t *Tool) InputSchema() json.RawMessage { return marshal(t.accepted.schema()) }

func (s *paramSet) schema() schema {
	object := schema{Type: "object", Properties: map[string]schema{}}
	for _, p := range s.all {
		if p.unlisted {
			continue
		}
		object.Properties[p.name] = p.schema()
		if p.alias != "" {
			object.Properties[p.alias] = schema{Type: p.schema().Type}
		}
		if p.required {
			object.Required = append(object.Required, p.name)
		}
	}
	return object
}

func (p param) schema() schema {
	s := schema{Type: "string", Description: p.hint, Enum: p.enum}
	switch p.kind {
	case aNumber:
		s.Type = "integer"
	case aFlag:
		s.Type = "boolean"
	case anObject, aValue:
		s.Type, s.Properties = "object", map[string]schema{}
	case aList:
		s.Type, s.Items = "array", &schema{Type: "string"}
	case someObjects:
		s.Type, s.Items = "array", new(p.members.schema())
	}
	return s
}

func asStrings[S ~string](words []S) []string {
	all := make([]string, len(words))
	for i, word := range words {
		all[i] = string(word)
	}
	return all
}
