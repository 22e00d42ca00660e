package prompt

import (
	"slices"
	"strings"

	"taskhelix/internal/clip"
	"taskhelix/internal/search"
)

const (
	// A passage is quoted if it scores this fraction of the best one that is.
	leastBesideBest = 0.1
	maxPerSource    = 4
	maxQuotes       = 60
)

const excerptsNote = "\n(Excerpts, likeliest first; some may not apply. For the whole text, pass an id to memory-read, task-read or handoff-read.)\n"

// findings searches the library for the intent and the task.
func (in *Input) findings() []finding {
	if in.Library == nil {
		return nil
	}
	topic, near := search.Topic{Text: in.Intent, Vector: in.Vector}, map[string]bool{}
	if b := in.Brief; b != nil {
		topic.Text = b.Task.Title + "\n" + in.Intent
		topic.Detail = clip.Bytes(strings.Join(b.Task.Files, " "), 300) + "\n" + b.Task.Description
		near[b.Task.ID] = true
		for _, d := range b.Dependencies {
			near[d.Task.ID] = true
		}
	}
	return in.Library.find(topic, near)
}

// A source is one thread, task, memory or handoff, and what is quoted from it.
type source struct {
	id, label string
	quotes    []finding
}

// relevant quotes the best findings, under their sources, without the sentences that are shown already.
func relevant(findings []finding, shown ...string) part {
	return headed("# Relevant Earlier Work", func(room int) string {
		if len(findings) == 0 {
			return ""
		}
		seen := flattened(shown)
		var sources []*source
		var quotes []string
		var least float32
		room -= len(excerptsNote)
		for _, f := range findings {
			if f.score < least || len(quotes) == maxQuotes {
				break
			}
			at := slices.IndexFunc(sources, func(s *source) bool { return s.id == f.note.Source })
			if at >= 0 && len(sources[at].quotes) == maxPerSource {
				continue
			}
			if f.text = unseen(f.text, seen, quotes); f.text == "" {
				continue
			}
			size, label := len(f.text)+len(" … "), ""
			if at < 0 {
				label = f.note.label()
				size += len(label) + len("- : \n")
			}
			if size > room {
				continue
			}
			if at < 0 {
				at, sources = len(sources), append(sources, &source{id: f.note.Source, label: label})
			}
			sources[at].quotes = append(sources[at].quotes, f)
			quotes, room, least = append(quotes, f.text), room-size, max(least, leastBesideBest*f.score)
		}
		if len(sources) == 0 {
			return ""
		}
		var text strings.Builder
		for _, s := range sources {
			text.WriteString(item(s.label, s.text()))
		}
		return text.String() + excerptsNote
	})
}

// text joins the quotes in the order in which they were written, and marks the gaps.
func (s *source) text() string {
	slices.SortStableFunc(s.quotes, func(a, b finding) int {
		if a.note != b.note {
			return a.note.order - b.note.order
		}
		return a.at - b.at
	})
	pieces := []string{s.quotes[0].text}
	for i, q := range s.quotes[1:] {
		if before := s.quotes[i]; before.note != q.note || before.at+1 != q.at {
			pieces = append(pieces, ellipsis)
		}
		pieces = append(pieces, q.text)
	}
	return strings.Join(pieces, " ")
}

var kindLabels = map[Kind]string{
	ReportPart: "", Evidence: "Evidence of ", Failure: "Failure of ", Decision: "Decision ",
	Mistake: "Mistake ", Fact: "Fact ", Handoff: "Handoff ",
}

func (n *shelved) label() string {
	label := kindLabels[n.Kind] + n.Source
	// A report wanders from its intent, which would take the room of another quote.
	if title := oneLine(n.Title, nameBytes); title != "" && n.Kind != ReportPart {
		label += " (" + title + ")"
	}
	return label
}

// flattened is what the texts say, without the quoting and line breaks that would hide a repeat.
func flattened(texts []string) string {
	var flat strings.Builder
	for _, text := range texts {
		flat.Grow(len(text))
		for word := range strings.FieldsSeq(text) {
			if word != ">" {
				flat.WriteString(word)
				flat.WriteByte(' ')
			}
		}
	}
	return flat.String()
}

// unseen returns, on one line, the sentences of a passage that are neither in the prompt nor among the quotes.
func unseen(passage, prompt string, quotes []string) string {
	var fresh []string
	for sentence := range strings.SplitSeq(passage, "\n") {
		if !slices.ContainsFunc(quotes, func(q string) bool { return strings.Contains(q, sentence) }) &&
			!strings.Contains(prompt, strings.ReplaceAll(sentence, " > ", " ")) {
			fresh = append(fresh, sentence)
		}
	}
	return strings.Join(fresh, " ")
}
