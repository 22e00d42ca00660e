package tools

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"taskhelix/internal/clip"
	"taskhelix/messages"
)

// arguments are the members of one JSON object, each read as its param's kind.
// The getters return the zero value for what was not given, and remember what they were asked for.
type arguments struct {
	given []argument
	empty []string // stored fields that came with an empty value
}

type argument struct {
	name   string
	raw    string
	text   string
	number int64
	list   []string
	items  []gjson.Result
	used   bool
}

// read takes an object in valid JSON, or nothing.
func (a *arguments) read(accepted *paramSet, object gjson.Result) (err error) {
	object = unwrap(object)
	if isEmpty(object) {
		return nil
	}
	if !object.IsObject() {
		return messages.Invalid.Errorf("Expected an object, but got %s. Give one with some of: %s.", clip.Marked(object.Raw, shortText), accepted.listedNames())
	}
	object.ForEach(func(key, value gjson.Result) bool {
		p := accepted.byName[key.Str]
		switch {
		case p != nil:
			err = a.accept(p, value)
		case !isEmpty(value):
			err = messages.Invalid.Errorf("Unknown argument %q. Use only: %s.", clip.Marked(key.Str, shortText), accepted.listedNames())
		}
		return err == nil
	})
	return err
}

func (a *arguments) accept(p *param, value gjson.Result) error {
	arg := argument{name: p.name, raw: value.Raw}
	given := !isEmpty(value)
	if given {
		var err error
		if given, err = arg.convert(p, value); err != nil {
			return err
		}
	}
	switch earlier := a.find(p.name); {
	case !given:
		if p.stored && !slices.Contains(a.empty, p.name) {
			a.empty = append(a.empty, p.name)
		}
	case earlier == nil:
		a.given = append(a.given, arg)
	case earlier.raw != arg.raw:
		return messages.Invalid.Errorf("%s is given twice, as %s and as %s. Give it once.", p.name, clip.Marked(earlier.raw, shortText), clip.Marked(arg.raw, shortText))
	}
	return nil
}

// convert reads a value that is not plainly empty, and reports whether it held anything.
func (arg *argument) convert(p *param, value gjson.Result) (given bool, err error) {
	var ok bool
	var want string
	switch p.kind {
	case aText:
		arg.text, ok = scalar(value)
		want = "a string"
	case aWord:
		arg.text, ok = scalar(value)
		arg.text, want = word(arg.text), "a string"
	case aNumber:
		arg.number, ok = whole(value)
		if want = "a whole number"; p.span != "" {
			ok, want = ok && arg.number != 0, want+" "+p.span
		}
	case aFlag:
		arg.number, ok = truth(value)
		arg.used, want = arg.number == 0, "true or false" // a false that goes unread asked for nothing
	case aTime:
		arg.number, ok = instant(value.Str)
		want = "a time such as 2030-01-31T17:00:00Z"
	case anObject, aValue:
		value = unwrap(value)
		if isEmpty(value) || value.IsObject() && isBlank(value.Raw) {
			return false, nil
		}
		arg.text, ok, want = value.Raw, value.IsObject() || p.kind == aValue, "an object"
	default:
		return arg.convertList(p, unwrap(value))
	}
	if !ok {
		return false, mistyped(p, value, want)
	}
	return true, nil
}

func (arg *argument) convertList(p *param, list gjson.Result) (given bool, err error) {
	count := 0
	take := func(_, item gjson.Result) bool {
		if count++; count > messages.MaxItems {
			err = messages.TooLarge.Errorf("%s has more than %d items. Send fewer in one call.", p.name, messages.MaxItems)
		} else if p.kind == someObjects {
			arg.items = append(arg.items, item)
		} else if text, ok := scalar(item); !ok && !isEmpty(item) {
			err = mistyped(p, list, "a list of strings")
		} else if text != "" {
			arg.list = append(arg.list, text)
		}
		return err == nil
	}
	if list.IsArray() {
		list.ForEach(take)
	} else {
		take(list, list)
	}
	if p.kind == someWords {
		arg.list = words(strings.Join(arg.list, ","))
	}
	return len(arg.list)+len(arg.items) > 0, err
}

func mistyped(p *param, value gjson.Result, want string) error {
	return messages.Invalid.Errorf("%s is %s. Give %s, or leave it out.", p.name, clip.Marked(value.Raw, shortText), want)
}

// isEmpty reports whether a value means "not given".
func isEmpty(value gjson.Result) bool {
	return value.Type == gjson.Null || value.Type == gjson.String && value.Str == "" || value.IsArray() && isBlank(value.Raw)
}

// isBlank reports whether a list or an object has nothing between its brackets.
func isBlank(raw string) bool { return len(strings.TrimSpace(raw[1:])) == 1 }

// unwrap returns the list or object that a string holds as JSON, or else the value as it is.
func unwrap(value gjson.Result) gjson.Result {
	inner := strings.TrimSpace(value.Str)
	if inner != "" && (inner[0] == '[' || inner[0] == '{') && json.Valid([]byte(inner)) {
		return gjson.Parse(inner)
	}
	return value
}

// scalar copies its text, since a title that is kept must not keep the whole request alive.
func scalar(value gjson.Result) (string, bool) {
	switch value.Type {
	case gjson.String:
		return strings.Clone(value.Str), true
	case gjson.Number, gjson.True, gjson.False:
		return strings.Clone(value.Raw), true
	}
	return "", false
}

func literal(value gjson.Result) string {
	if value.Type == gjson.String {
		return strings.TrimSpace(value.Str)
	}
	return value.Raw
}

func whole(value gjson.Result) (int64, bool) {
	if n, err := strconv.ParseInt(literal(value), 10, 0); err == nil {
		return n, true
	}
	const exact = 1 << 53
	f, err := strconv.ParseFloat(literal(value), 64)
	return int64(f), err == nil && f == math.Trunc(f) && math.Abs(f) <= exact
}

func truth(value gjson.Result) (int64, bool) {
	is, err := strconv.ParseBool(strings.ToLower(literal(value)))
	if is {
		return 1, true
	}
	return 0, err == nil
}

// instant takes a time with no zone to be in UTC.
func instant(text string) (int64, bool) {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", time.DateTime, time.DateOnly} {
		if t, err := time.Parse(layout, strings.TrimSpace(text)); err == nil {
			return max(int64(messages.At(t)), 1), true // 0 would mean no time, instead of long ago
		}
	}
	return 0, false
}

func word(text string) string { return strings.ToLower(strings.TrimSpace(text)) }

// words stops at more distinct ones than any set of choices has, since one of those is then refused.
func words(text string) (list []string) {
	const most = 16
	for part := range strings.SplitSeq(text, ",") {
		if part = word(part); part != "" && len(list) < most && !slices.Contains(list, part) {
			list = append(list, part)
		}
	}
	return list
}

func (a *arguments) find(name string) *argument {
	for i := range a.given {
		if a.given[i].name == name {
			return &a.given[i]
		}
	}
	return nil
}

var absent argument

func (a *arguments) take(name string) *argument {
	arg := a.find(name)
	if arg == nil {
		return &absent
	}
	arg.used = true
	return arg
}

func (a *arguments) has(name string) bool           { return a.find(name) != nil }
func (a *arguments) text(name string) string        { return a.take(name).text }
func (a *arguments) number(name string) int         { return int(a.take(name).number) }
func (a *arguments) flag(name string) bool          { return a.take(name).number != 0 }
func (a *arguments) time(name string) messages.Time { return messages.Time(a.take(name).number) }
func (a *arguments) list(name string) []string      { return a.take(name).list }

func (a *arguments) value(name string) json.RawMessage {
	if text := a.text(name); text != "" {
		return json.RawMessage(text)
	}
	return nil
}

// either returns the first of two texts that was given.
func (a *arguments) either(name, other string) string {
	if a.has(name) {
		return a.text(name)
	}
	return a.text(other)
}

// unused names the arguments that no getter asked for.
func (a *arguments) unused() (names []string) {
	for i := range a.given {
		if !a.given[i].used {
			names = append(names, a.given[i].name)
		}
	}
	return names
}

// eachItem hands over each item of a list, and refuses the list with the index of each that was bad.
func (a *arguments) eachItem(name string, take func(item gjson.Result) error) error {
	const mostNamed = 20
	var code messages.Code
	var faults []string
	bad := 0
	for i, item := range a.take(name).items {
		err := take(item)
		if err == nil {
			continue
		}
		if bad++; bad <= mostNamed {
			refusal := messages.AsError(err)
			code, faults = refusal.Code, append(faults, fmt.Sprintf("%s[%d]: %s", name, i, refusal.Message))
		}
	}
	if bad > mostNamed {
		faults = append(faults, fmt.Sprintf("And %d more items are wrong.", bad-mostNamed))
	}
	if bad > 0 {
		return code.Errorf("%s", strings.Join(faults, "\n"))
	}
	return nil
}
