package project

import (
	"fmt"
	"strconv"
	"strings"

	"taskhelix/internal/clip"
	m "taskhelix/messages"
)

// An id is its kind's prefix, the project's letters and a row's number. The number has a fixed
// width, so that searching a text for one id never finds another.
const (
	idBase, idDigits = 36, 4
	archivePrefix    = "archive-" // comes before a task's number in the id of its archive
)

// stem is what the ids of one kind in this project start with.
func (p *Project) stem(prefix string) string {
	return string(p.appendStem(make([]byte, 0, 40), prefix))
}

func (p *Project) appendStem(id []byte, prefix string) []byte {
	id = append(append(append(id, prefix...), p.id[len(m.ProjectPrefix):]...), '_')
	if life := p.info().Life; life != 0 {
		id = append(strconv.AppendUint(id, life, idBase), '-')
	}
	return id
}

func appendNumber(id []byte, n int) []byte {
	digits := strconv.AppendInt(make([]byte, 0, 16), int64(n), idBase)
	return append(append(id, "0000"[min(len(digits), idDigits):]...), digits...)
}

// idOf is empty for number 0.
func (p *Project) idOf(prefix string, n int) string {
	if n == 0 {
		return ""
	}
	return string(appendNumber(p.appendStem(make([]byte, 0, 48), prefix), n))
}

func (p *Project) taskID(n int) string { return p.idOf(m.TaskPrefix, n) }

func (p *Project) archiveID(task int) string {
	return string(appendNumber([]byte(p.stem(m.MemoryPrefix)+archivePrefix), task))
}

// numberIn returns the number, up to last, that follows stem in an id; 0 if there is none.
func numberIn(id, stem string, last int) int {
	digits, ok := strings.CutPrefix(fold(id), stem)
	if !ok || len(digits) < idDigits {
		return 0
	}
	n, err := strconv.ParseUint(digits, idBase, 31)
	if err != nil || int(n) > last {
		return 0
	}
	return int(n)
}

// taskNamed returns the task with this id or code, or 0.
func (p *Project) taskNamed(name string) int {
	if n := numberIn(name, p.stem(m.TaskPrefix), p.tasks.len()); n != 0 {
		return n
	}
	return p.codes[fold(name)]
}

func (p *Project) findTask(name string) (int, error) {
	if name == "" {
		return 0, m.Invalid.Errorf("No task is named. Give its id or code.")
	}
	if n := p.taskNamed(name); n != 0 {
		return n, nil
	}
	return 0, p.notFound("task", name, "task-read")
}

// findOptionalTask returns 0 for no name.
func (p *Project) findOptionalTask(name string) (int, error) {
	if name == "" {
		return 0, nil
	}
	return p.findTask(name)
}

// findLinked finds a dependency or a parent, which may go by its title too.
func (p *Project) findLinked(name string) (int, error) {
	if n := p.taskNamed(name); n != 0 {
		return n, nil
	}
	switch titled := p.titles[fold(name)]; len(titled) {
	case 0:
		return 0, p.notFound("task", name, "task-read")
	case 1:
		return titled[0], nil
	default:
		return 0, m.Invalid.Errorf("The title %s fits several tasks: %s. Name one by its id or code.", quote(name), p.labels(titled, len(titled)))
	}
}

func (p *Project) notFound(kind, name, tool string) error {
	return m.NotFound.Errorf("There is no %s %s in %s (%s). %s", kind, quote(name), quote(p.info().Name), p.id,
		p.call.Caller.Advice("Call "+tool+" to see what there is.", "Check the name and the project."))
}

// freeCode returns the next of T01, T02… that no task has and that is not reserved.
func (p *Project) freeCode(reserved map[string]bool) string {
	for {
		p.tally.LastCode++
		code := fmt.Sprintf("T%02d", p.tally.LastCode)
		if folded := fold(code); p.codes[folded] == 0 && !reserved[folded] {
			return code
		}
	}
}

// label names a task in a sentence.
func (p *Project) label(n int) string {
	t := p.task(n)
	return fmt.Sprintf("%s %s (%s)", t.Code, quote(t.Title), p.taskID(n))
}

const labelsShown = 10

// labels names the first of total tasks, with their statuses.
func (p *Project) labels(tasks []int, total int) string {
	var names []string
	for _, n := range firstOf(tasks, labelsShown) {
		names = append(names, fmt.Sprintf("%s [%s]", p.label(n), p.task(n).Status))
	}
	if total > len(names) {
		names = append(names, fmt.Sprintf("and %d more", total-len(names)))
	}
	return strings.Join(names, ", ")
}

// fold is the form in which names are compared.
func fold(text string) string { return strings.ToLower(strings.TrimSpace(text)) }

// quote keeps a user's text short and on one line.
func quote(text string) string { return strconv.Quote(clip.Marked(text, 100)) }

func list[T ~string](words []T) string {
	return strings.Join(mapped(words, func(word T) string { return string(word) }), ", ")
}
