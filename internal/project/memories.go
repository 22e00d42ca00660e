package project

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	m "taskhelix/messages"
)

// A task's archive is not a row. It is read from the task and the comment that completed it,
// so it is there in the same commit, and completing the task again replaces it.
// Where both kinds are listed together, written memory n is 2n and the archive of task n is 2n+1.

func (p *Project) memoryChanged(n int, old, memory *m.Memory) {
	if old != nil {
		delete(p.memoryCodes, fold(old.Code))
	}
	if memory != nil {
		p.memoryCodes[fold(memory.Code)] = n
	}
	p.indexes.touch(memoryKind, n)
}

// memoryNamed returns the written memory with this id or code, or 0.
func (p *Project) memoryNamed(name string) int {
	return cmp.Or(numberIn(name, p.stem(m.MemoryPrefix), p.memories.len()), p.memoryCodes[fold(name)])
}

func checkMemory(memory *m.Memory) error {
	return cmp.Or(
		checkGiven("title", memory.Title), checkTitle("title", memory.Title), checkGiven("content", memory.Content), checkCode(memory.Code),
		checkChoice("type", memory.Type, m.WrittenMemoryTypes), checkList("tags", memory.Tags, m.MaxTextBytes),
	)
}

func (p *Project) writeMemory(r m.WriteMemory) (*m.MemoryWritten, error) {
	n := p.memoryNamed(r.Code)
	memory := m.Memory{Code: strings.TrimSpace(r.Code), Type: m.Decision, CreatedAt: p.now}
	if n != 0 {
		memory = *p.memories.get(n)
	}
	memory.Type, memory.Title, memory.Content = cmp.Or(r.Type, memory.Type), cmp.Or(strings.TrimSpace(r.Title), memory.Title), cmp.Or(r.Content, memory.Content)
	if len(r.Tags) > 0 {
		memory.Tags = tidyList(r.Tags, strings.TrimSpace, fold)
	}
	memory.Agent, memory.UpdatedAt = p.call.Caller.Agent, p.now
	if err := checkMemory(&memory); err != nil {
		return nil, err
	}
	created := n == 0
	if created {
		n = p.addMemory(memory)
	} else {
		put(p, &p.memories, n, &memory)
	}
	return &m.MemoryWritten{Memory: p.memoryView(n), Created: created}, nil
}

func (p *Project) addMemory(memory m.Memory) int {
	for i := p.memories.len() + 1; memory.Code == ""; i++ {
		if code := fmt.Sprintf("M%02d", i); p.memoryCodes[fold(code)] == 0 {
			memory.Code = code
		}
	}
	return add(p, &p.memories, &memory)
}

func (p *Project) memoryView(n int) m.Memory {
	v := *p.memories.get(n)
	v.ID, v.Tags = p.idOf(m.MemoryPrefix, n), orEmpty(v.Tags)
	return v
}

func (p *Project) archiveViews(tasks []int) []m.Memory {
	completions := p.completions(tasks)
	views := make([]m.Memory, len(tasks))
	for i, n := range tasks {
		t, done := p.task(n), completions[i]
		views[i] = m.Memory{
			ID: p.archiveID(n), TaskID: p.taskID(n), Code: t.Code, Type: m.TaskArchive,
			Title: t.Title, Content: archiveText(t, done), Tags: orEmpty(t.Tags), Agent: done.Agent, CreatedAt: done.CreatedAt, UpdatedAt: done.CreatedAt,
		}
	}
	return views
}

// completions reads the comment that last completed each task; it is empty for one that never was.
func (p *Project) completions(tasks []int) []m.Comment {
	var keys []string
	for _, n := range tasks {
		if evidence := p.task(n).Evidence; evidence != 0 {
			keys = append(keys, key(commentKind, n, evidence))
		}
	}
	read := recall[m.Comment](p, keys...)
	return mapped(tasks, func(n int) (c m.Comment) {
		if p.task(n).Evidence != 0 {
			c, read = read[0], read[1:]
		}
		return c
	})
}

func archiveText(t *task, completion m.Comment) string {
	text := "Evidence: " + ownWords(completion)
	if t.CommitID != "" {
		text += "\nCommit: " + t.CommitID
	}
	if len(t.ChangedFiles) > 0 {
		text += "\nChanged files: " + list(t.ChangedFiles)
	}
	if t.Description != "" {
		text += "\nTask: " + t.Description
	}
	return text
}

func (p *Project) listMemories(r m.ListMemories) (*m.MemoryList, error) {
	if r.Name != "" {
		memory, err := p.findMemory(r.Name)
		return &m.MemoryList{Paging: m.Paging{Total: 1}, Memories: []m.Memory{memory}}, err
	}
	if err := cmp.Or(checkChoice("type", r.Type, append(slices.Clone(m.WrittenMemoryTypes), m.TaskArchive)), checkText("query", r.Query)); err != nil {
		return nil, err
	}
	archives := r.Type == "" || r.Type == m.TaskArchive
	written := func(n int) bool { return r.Type == "" || r.Type == p.memories.get(n).Type }
	reply := &m.MemoryList{Paging: m.Paging{Offset: r.Offset}}

	if !blank(r.Query) {
		found, err := p.search(p.memoryIndex(), r.Query, r.Page, func(id uint32) bool {
			return id%2 == 1 && archives || id%2 == 0 && written(int(id/2))
		})
		reply.Total, reply.KeywordOnly = found.total, found.keywordOnly
		reply.Memories = mapped(found.page, func(id int) m.Memory {
			if id%2 == 1 {
				return p.archiveViews([]int{id / 2})[0]
			}
			return p.memoryView(id / 2)
		})
		return reply, err
	}

	found := pageOf(r.Page, p.memories.len(), written)
	reply.Total, reply.Memories = found.total, mapped(found.page, p.memoryView)
	if archived := p.facets.get(archivedFacet, ""); archives {
		reply.Total += count(archived)
		from, to := r.Window(reply.Total)
		tasks := slice(nil, archived, reply.Total-to, reply.Total-max(from, found.total))
		slices.Reverse(tasks)
		reply.Memories = append(reply.Memories, p.archiveViews(tasks)...)
	}
	return reply, nil
}

func (p *Project) findMemory(name string) (m.Memory, error) {
	if n := p.memoryNamed(name); n != 0 {
		return p.memoryView(n), nil
	}
	if n := numberIn(name, p.stem(m.ThreadPrefix), p.threads.len()); n != 0 {
		t := p.threads.get(n)
		report := strings.Join(recall[string](p, keysOf(reportKind, n, 1, t.Parts)...), partSeparator)
		return m.Memory{
			ID: p.idOf(m.ThreadPrefix, n), TaskID: p.taskID(t.Task), Type: m.ThreadReport, Title: t.Intent, Content: report,
			Tags: []string{}, Agent: t.Agent, CreatedAt: t.CreatedAt, UpdatedAt: t.UpdatedAt,
		}, nil
	}
	n := cmp.Or(numberIn(name, p.stem(m.MemoryPrefix)+archivePrefix, p.tasks.len()), p.taskNamed(name))
	if p.task(n).Evidence == 0 {
		return m.Memory{}, p.notFound("memory or thread", name, "memory-read")
	}
	return p.archiveViews([]int{n})[0], nil
}
