package project

import (
	"strings"

	"taskhelix/internal/search"
	m "taskhelix/messages"
)

// This file says what each search sees of a row.

// document is the reading that puts a row in an index, or removes one that is not there.
func document(words *search.Index, id int, there bool, commentKeys []string, build func([]m.Comment) search.Document) reading {
	return readingOf(commentKeys, func(comments []m.Comment) {
		if there {
			words.Put(uint32(id), build(comments))
		} else {
			words.Remove(uint32(id))
		}
	})
}

func (p *Project) taskIndex() *index {
	if p.indexes.tasks == nil {
		words := search.NewIndex()
		p.indexes.tasks = p.newIndex(&index{words: words, sources: map[byte]func(int) reading{
			taskKind: func(n int) reading {
				t := p.task(n)
				return document(words, n, t != &noTask, keysOf(commentKind, n, 1, t.Comments), t.document)
			},
		}})
	}
	return p.indexes.tasks
}

func (t *task) document(comments []m.Comment) search.Document {
	d := search.Document{Code: t.Code, Title: t.Title, Tags: t.Tags, Body: t.Description}
	for _, item := range t.Checklist {
		d.Comments = append(d.Comments, item.Text)
	}
	for _, c := range comments {
		if !c.Automatic {
			d.Comments = append(d.Comments, ownWords(c))
		}
	}
	return d
}

func (t *task) evidenceKeys(n int) []string {
	return keysOf(commentKind, n, max(t.Evidence, 1), t.Evidence)
}

func (p *Project) memoryIndex() *index {
	if p.indexes.memories == nil {
		words := search.NewIndex()
		p.indexes.memories = p.newIndex(&index{words: words, sources: map[byte]func(int) reading{
			memoryKind: func(n int) reading {
				memory := p.memories.get(n)
				return document(words, 2*n, memory != nil, nil, func([]m.Comment) search.Document {
					return search.Document{Code: memory.Code, Title: memory.Title, Tags: memory.Tags, Body: memory.Content}
				})
			},
			taskKind: func(n int) reading {
				t := p.task(n)
				return document(words, 2*n+1, t.Evidence != 0, t.evidenceKeys(n), func(completion []m.Comment) search.Document {
					return search.Document{
						Code: t.Code, Title: t.Title, Tags: t.Tags, Body: ownWords(completion[0]),
						Comments: append([]string{t.Description, t.CommitID}, t.ChangedFiles...),
					}
				})
			},
		}})
	}
	return p.indexes.memories
}

func (p *Project) handoffIndex() *index {
	if p.indexes.handoffs == nil {
		words := search.NewIndex()
		p.indexes.handoffs = p.newIndex(&index{words: words, byKeywordAlone: true, sources: map[byte]func(int) reading{
			handoffKind: func(n int) reading {
				h := p.handoffs.get(n)
				if h == nil {
					return document(words, n, false, nil, nil)
				}
				d := search.Document{Code: p.task(h.Task).Code, Title: h.Summary, Body: string(h.Context), Tags: strings.Fields(h.From + " " + h.To)}
				return document(words, n, true, nil, func([]m.Comment) search.Document { return d })
			},
		}})
	}
	return p.indexes.handoffs
}
