package project

import (
	"strconv"

	"taskhelix/internal/prompt"
	m "taskhelix/messages"
)

// libraryIndex holds all that the project has learned, for prompts to quote.
func (p *Project) libraryIndex() *index {
	if p.indexes.library == nil {
		library := prompt.NewLibrary()
		p.indexes.partsRead = map[int]partsRead{}
		p.indexes.library = p.newIndex(&index{library: library, sources: map[byte]func(int) reading{
			taskKind:    func(n int) reading { return p.taskNotes(library, n) },
			threadKind:  func(n int) reading { return p.reportNotes(library, n) },
			memoryKind:  func(n int) reading { return p.memoryNote(library, n) },
			handoffKind: func(n int) reading { return p.handoffNote(library, n) },
		}})
	}
	return p.indexes.library
}

// shelve puts a note, or removes it if it has no text.
func shelve(library *prompt.Library, note prompt.Note) {
	if note.Text == "" {
		library.Remove(note.Key)
	} else {
		library.Put(note)
	}
}

func shelving(library *prompt.Library, note prompt.Note) reading {
	return readingOf(nil, func([]string) { shelve(library, note) })
}

func (p *Project) taskNotes(library *prompt.Library, n int) reading {
	t, id := p.task(n), p.taskID(n)
	keys := append(numberedKeys(commentKind, n, t.Failures), t.evidenceKeys(n)...)
	return readingOf(keys, func(comments []m.Comment) {
		failures := prompt.Note{Key: key(commentKind, n), Kind: prompt.Failure, Source: id, Title: t.Title}
		evidence := prompt.Note{Key: key(taskKind, n), Kind: prompt.Evidence, Source: id, Title: t.Title}
		for _, c := range comments {
			if c.NextStatus == m.Failed {
				failures.Text += c.Text + partSeparator
			} else {
				evidence.Text = ownWords(c)
			}
		}
		shelve(library, failures)
		shelve(library, evidence)
	})
}

func (p *Project) reportNotes(library *prompt.Library, n int) reading {
	t := p.threads.get(n)
	if t == nil {
		t = &thread{}
	}
	read, id := p.indexes.partsRead[n], p.idOf(m.ThreadPrefix, n)
	p.indexes.partsRead[n] = partsRead{put: t.Parts, standing: t.Parts}
	return readingOf(keysOf(reportKind, n, read.standing+1, t.Parts), func(parts []string) {
		for i := range max(t.Parts, read.put) - read.standing {
			note := prompt.Note{Key: id + "/" + strconv.Itoa(read.standing+i), Kind: prompt.ReportPart, Source: id, Title: t.Intent}
			if i < len(parts) {
				note.Text = parts[i]
			}
			shelve(library, note)
		}
	})
}

var noteKinds = map[m.MemoryType]prompt.Kind{m.Decision: prompt.Decision, m.Mistake: prompt.Mistake, m.CodeFact: prompt.Fact, m.Pattern: prompt.Fact}

func (p *Project) memoryNote(library *prompt.Library, n int) reading {
	note := prompt.Note{Key: key(memoryKind, n), Source: p.idOf(m.MemoryPrefix, n)}
	if memory := p.memories.get(n); memory != nil {
		note.Kind, note.Title, note.Text = noteKinds[memory.Type], memory.Title, memory.Content
	}
	return shelving(library, note)
}

func (p *Project) handoffNote(library *prompt.Library, n int) reading {
	note := prompt.Note{Key: key(handoffKind, n), Kind: prompt.Handoff, Source: p.idOf(m.HandoffPrefix, n)}
	if h := p.handoffs.get(n); h != nil {
		note.Title, note.Text = p.task(h.Task).Title, h.Summary
	}
	return shelving(library, note)
}
