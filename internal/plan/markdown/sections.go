package markdown

import (
	"regexp"
	"strings"

	"taskhelix/internal/clip"
	"taskhelix/internal/plan/draft"
	"taskhelix/messages"
)

// A section is a heading that is not a task.
type section struct {
	parent *section
	title  string
	line   int
	level  int32
	status messages.Status // of a board's column, such as Done
	topic  topic
	checks bool // its title speaks of checks, whatever its topic
}

type topic uint8

const (
	anyTopic   topic = iota
	phaseTopic       // "Phase 2: Groundwork"
	workTopic        // "Tasks"
	checkTopic       // "Success criteria": its boxes say when the work is done
)

var (
	phaseHeading = regexp.MustCompile(`(?i)^[^\pL\d]*(?:\d[\d.]* )?(?:(?:phase|stage|milestone|sprint|wave|fase|etapa|этап|фаза|阶段|階段|フェーズ) ?(?:\d|(?:[A-Z]|[IVX]+)\b|[一二三四五六七八九十])|第.{1,3}[阶階]段)`)
	checkHeading = regexp.MustCompile(`(?i)criteria|metrics|definition of done|done when|checklist|verification|validation|\bgoals\b|questions|requirements|验收|驗收|完了条件`)
	workHeading  = regexp.MustCompile(`(?i)\b(tasks|to-?dos?|backlog|follow-?ups?|next steps|remaining)\b`)
	doneHeading  = regexp.MustCompile(`(?i)definition of done`)
	storyPhase   = regexp.MustCompile(`(?i)user story|\bUS-?\d`)
)

// newSection shortens the title, since every task below it will hold a copy.
func newSection(parent *section, l *line, title string) *section {
	s := &section{parent: parent, title: draft.Shorten(title), line: int(l.number), level: l.indent}
	short := clip.Bytes(s.title, 200)
	s.checks = checkHeading.MatchString(short)
	switch {
	case phaseHeading.MatchString(short):
		s.topic = phaseTopic
	case workHeading.MatchString(short):
		s.topic = workTopic
	case s.checks:
		s.topic = checkTopic
	}
	// A list headed Backlog or Later is often the whole plan, so its tasks stay pending.
	if status, ok := draft.Status(short); ok && status != messages.Backlog {
		s.status = status
	}
	return s
}

// isBoard reports whether a file moves its tasks between columns and never ticks them.
// In any other, an open box under Done is still to do: the heading often means "done when".
func isBoard(lines []line) bool {
	columns := 0
	for _, l := range lines {
		if l.kind == box && l.mark == 'x' {
			return false
		}
		if l.kind == heading {
			if _, ok := draft.Status(clip.Bytes(l.text, 200)); ok {
				columns++
			}
		}
	}
	return columns > 1
}

// within finds the nearest section on a topic, from s outwards.
func (s *section) within(topic topic) *section {
	for s != nil && s.topic != topic {
		s = s.parent
	}
	return s
}

// purpose is the topic of the nearest section that has one.
func (s *section) purpose() topic {
	for ; s != nil; s = s.parent {
		if s.topic != anyTopic {
			return s.topic
		}
	}
	return anyTopic
}

// column is the status that the nearest section named after one gives its tasks.
func (s *section) column() messages.Status {
	for ; s != nil; s = s.parent {
		if s.status != "" {
			return s.status
		}
	}
	return ""
}

// outermost finds the outermost section round s that is not round every task.
func (s *section) outermost(shared *section) *section {
	for s != nil && s != shared && s.parent != shared {
		s = s.parent
	}
	return s
}

// common finds the innermost section round both.
func (s *section) common(other *section) *section {
	for s != nil && other != nil && s != other {
		if s.level > other.level {
			s = s.parent
		} else {
			other = other.parent
		}
	}
	if s == other {
		return s
	}
	return nil
}

// plainTitle drops the emphasis round a whole title.
func plainTitle(text string) string {
	text = strings.TrimSpace(text)
	if inner, ok := strings.CutPrefix(text, "**"); ok && len(inner) > 2 && strings.Index(inner, "**") == len(inner)-2 {
		return strings.TrimSpace(inner[:len(inner)-2])
	}
	return text
}
