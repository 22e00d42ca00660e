package tools

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"taskhelix/internal/clip"
	"taskhelix/messages"
)

// marshal encodes plain data, which cannot fail. It leaves < and & as they are, since models read the result.
func marshal(value any) []byte { return appendJSON(nil, value) }

func appendJSON(out []byte, value any) []byte {
	buffer := bytes.NewBuffer(out)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return buffer.Bytes()[:buffer.Len()-len("\n")]
}

func quote(text string) string { return string(marshal(text)) }

// put adds one member to a JSON reply.
func (r *reply) put(name string, value any) {
	r.member(name)
	r.out = appendJSON(r.out, value)
}

func (r *reply) member(name string) {
	r.out = append(append(append(r.out, `,"`...), name...), `":`...)
}

// spread adds all the members of a struct, which has at least one.
func (r *reply) spread(object any) {
	start := len(r.out)
	r.out = appendJSON(r.out, object)
	r.out[start] = ','
	r.out = r.out[:len(r.out)-len("}")]
}

// putFitting adds a list of as many of n items as fit, and returns how many.
func (r *reply) putFitting(name string, n int, item func(i int) any) int {
	r.member(name)
	r.out = append(r.out, '[')
	shown := r.fitting(n, roomForBody, func(i int) {
		if i > 0 {
			r.out = append(r.out, ',')
		}
		r.out = appendJSON(r.out, item(i))
	})
	r.out = append(r.out, ']')
	return shown
}

// putPage adds one page of a list, with next_offset if there is more.
func (r *reply) putPage(name string, paging messages.Paging, n int, item func(i int) any) {
	shown := r.putFitting(name, n, item)
	r.spread(paging)
	next := paging.Offset + shown
	if next < paging.Total {
		r.put("next_offset", next)
	}
	if shown < n {
		r.note("Only " + strconv.Itoa(shown) + " fit in 80 KB. For more, repeat with offset: " + strconv.Itoa(next) + ".")
	}
}

func (r *reply) finishJSON() string {
	if r.envelope != nil {
		r.put("project_id", r.envelope.Project.ID)
		r.put("project", &r.envelope.Project)
		if len(r.envelope.Notices) > 0 {
			r.put("notices", r.envelope.Notices)
		}
	}
	if len(r.notes) > 0 {
		r.put("notes", r.notes)
	}
	r.out[0] = '{'
	r.out = append(r.out, '}')
	if len(r.out) > messages.MaxReplyBytes {
		return r.shrunk()
	}
	return string(r.out)
}

// shrunk cuts the longest values of a JSON reply until it fits, and names them in "truncated".
func (r *reply) shrunk() string {
	var object map[string]any
	decoder := json.NewDecoder(bytes.NewReader(r.out))
	decoder.UseNumber()
	if err := decoder.Decode(&object); err != nil {
		panic(err)
	}
	cut := map[string]bool{}
	for size := messages.MaxTextBytes; ; size = size * 3 / 4 {
		delete(object, "truncated")
		for name, value := range object {
			object[name] = shrink(value, size, size/8, name, cut)
		}
		object["truncated"] = r.cutNote(clip.Marked(strings.Join(slices.Sorted(maps.Keys(cut)), ", "), 500))
		if encoded := marshal(object); len(encoded) <= messages.MaxReplyBytes {
			return string(encoded)
		}
	}
}

// shrink cuts texts to size bytes, and the length and depth of lists and objects in proportion.
func shrink(value any, size, depth int, path string, cut map[string]bool) any {
	const recordMembers = 50 // no record of ours has more, so only users' objects lose members
	if depth < 0 {
		cut[path] = true
		return nil
	}
	inner := func(step string) string { return clip.Marked(path+"."+step, shortText) }
	switch v := value.(type) {
	case string:
		if len(v) > size {
			cut[path] = true
			return clip.Marked(v, size)
		}
	case json.Number:
		if len(v) > size {
			cut[path] = true
			return nil
		}
	case []any:
		if most := size / 32; len(v) > most {
			cut[path], v = true, v[:most]
		}
		for i := range v {
			v[i] = shrink(v[i], size, depth-1, inner(strconv.Itoa(i)), cut)
		}
		return v
	case map[string]any:
		for i, name := range slices.Sorted(maps.Keys(v)) {
			if i >= max(size/32, recordMembers) || len(name) > max(size, shortText) {
				cut[path] = true
				delete(v, name)
			} else {
				v[name] = shrink(v[name], size, depth-1, inner(name), cut)
			}
		}
	}
	return value
}

// orEmpty keeps a list from being null in JSON.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

// putSome adds the first of several tasks and, as name_total, how many there are.
func (r *reply) putSome(name string, some messages.Some) {
	r.put(name, orEmpty(some.Tasks))
	r.put(name+"_total", some.Total)
}

func (r *reply) putProgress(counts messages.Counts) {
	r.put("progress", struct {
		Completed int `json:"completed"`
		Total     int `json:"total"`
	}{counts.Completed, counts.Total()})
	r.put("counts", counts)
}
