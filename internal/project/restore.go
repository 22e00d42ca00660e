package project

import (
	"cmp"
	"slices"

	m "taskhelix/messages"
)

// addHistory takes in what an export holds besides tasks, leaving out what the project already has.
func (in *importer) addHistory() error {
	byCode := map[string]int{}
	for i := range in.plan.Tasks {
		byCode[fold(in.plan.Tasks[i].Code)] = in.numbers[i]
	}
	delete(byCode, "")
	taskOf := func(code string) int { return byCode[fold(code)] }
	var had m.Plan
	in.exportRows(&had)

	err := cmp.Or(in.addEntries(taskOf), in.addThreads(had.Threads, taskOf), in.addMemories(), in.addHandoffs(had.Handoffs, taskOf), in.addSignals(taskOf))
	if err != nil {
		refusal := m.AsError(err)
		return refusal.Code.Errorf("In the plan's history: %s", refusal.Message)
	}
	if in.reply.Merged {
		return nil
	}
	completed := slice(nil, in.withStatus(m.Completed), 0, in.counts.Completed)
	in.tally.Completed = latest(completed, evidenceShown, func(n int) m.Time { return in.task(n).CompletedAt })
	if in.plan.Merged && in.counts.Open() == 0 {
		a := *in.info()
		a.Merged = true
		put(in.Project, &in.about, 1, &a)
	}
	return nil
}

func (in *importer) addEntries(taskOf func(string) int) error {
	if len(in.plan.Log) == 0 {
		return nil
	}
	had := recall[m.Entry](in.Project, keysOf(entryKind, 0, 1, in.tally.Entries)...)
	for _, e := range lacking(had, in.plan.Log, func(e m.Entry) mark { return mark{e.CreatedAt, e.Message} }) {
		if err := checkText("A log entry", e.Message); err != nil {
			return err
		}
		in.appendEntry(entry{Entry: e, Task: taskOf(e.TaskCode)})
	}
	return nil
}

func (in *importer) addThreads(had []m.PlanThread, taskOf func(string) int) error {
	reported := slices.Clone(in.tally.Reported)
	for _, planned := range lacking(had, in.plan.Threads, func(t m.PlanThread) mark { return mark{t.CreatedAt, t.Intent} }) {
		t, n := &thread{Thread: planned.Thread, Task: taskOf(planned.TaskCode)}, in.threads.len()+1
		t.ID, t.TaskID, t.Summary = "", "", ""
		for _, part := range planned.Reports {
			if err := checkText("A report", part); err != nil {
				return err
			}
			in.appendReport(n, t, part)
		}
		if err := cmp.Or(checkText("An intent", t.Intent), checkText("An intent", t.NextIntent)); err != nil {
			return err
		}
		if add(in.Project, &in.threads, t); t.Parts > 0 {
			reported = append(reported, n)
		}
	}
	if len(reported) > len(in.tally.Reported) {
		in.tally.Reported = latest(reported, fullReports+summarisedReports, func(n int) m.Time { return in.threads.get(n).UpdatedAt })
	}
	return nil
}

func (in *importer) addMemories() error {
	had := mapped(in.memories.rows, func(memory *m.Memory) m.Memory { return *memory })
	for _, memory := range lacking(had, in.plan.Memories, func(memory m.Memory) mark { return mark{text: memory.Title + "\x00" + memory.Content} }) {
		memory.ID, memory.TaskID, memory.Type = "", "", cmp.Or(memory.Type, m.Decision)
		memory.CreatedAt = cmp.Or(memory.CreatedAt, in.now)
		memory.UpdatedAt = cmp.Or(memory.UpdatedAt, memory.CreatedAt)
		if err := checkMemory(&memory); err != nil {
			return err
		}
		if code := memory.Code; in.memoryCodes[fold(code)] != 0 {
			memory.Code = ""
			n := in.addMemory(memory)
			in.reply.Warnings = append(in.reply.Warnings, "The memory "+quote(code)+" differs from the one here, and was added as "+in.memories.get(n).Code+".")
		} else {
			in.addMemory(memory)
		}
	}
	return nil
}

func (in *importer) addHandoffs(had []m.Handoff, taskOf func(string) int) error {
	for _, planned := range lacking(had, in.plan.Handoffs, func(h m.Handoff) mark { return mark{h.CreatedAt, h.Summary} }) {
		h := &handoff{Handoff: planned, Task: taskOf(planned.TaskCode), Key: in.call.Caller.Key}
		h.ID, h.TaskID, h.TaskCode, h.Status = "", "", "", cmp.Or(h.Status, m.HandoffPending)
		if err := checkHandoff(&h.Handoff); err != nil {
			return err
		}
		if h.Status == m.HandoffPending && in.task(h.Task).Status.Settled() {
			h.Status = m.HandoffExpired
		}
		if n := add(in.Project, &in.handoffs, h); h.Task != 0 {
			t := in.draft(h.Task)
			t.Handoff = n
			put(in.Project, &in.tasks, h.Task, t)
		}
	}
	return nil
}

func (in *importer) addSignals(taskOf func(string) int) error {
	had := mapped(in.signals.rows, func(s *signal) m.Signal { return s.Signal })
	for _, planned := range lacking(had, in.plan.Signals, func(s m.Signal) mark { return mark{s.CreatedAt, s.Reason} }) {
		if err := checkText("A stuck signal's reason", planned.Reason); err != nil {
			return err
		}
		task := taskOf(planned.TaskCode)
		planned.TaskID, planned.TaskCode = "", ""
		add(in.Project, &in.signals, &signal{Signal: planned, Task: task, Blocked: in.task(task).Status == m.Blocked})
	}
	return nil
}
