package project

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	m "taskhelix/messages"
)

// An item is one edit on its way through writeTasks.
type item struct {
	m.Edit
	task     int
	change   *m.Change
	relinked bool
	err      error
}

// writeTasks goes over the edits three times, so that each may name tasks that later ones create,
// and statuses move in the graph as the whole call leaves it.
func (p *Project) writeTasks(r m.WriteTasks) (*m.Written, error) {
	if len(r.Edits) == 0 {
		return nil, m.Invalid.Errorf("There is nothing to write. Give a title to create a task, or an id or code to update one.")
	}
	if err := checkCount("The list of tasks", len(r.Edits)); err != nil {
		return nil, err
	}
	reply := &m.Written{Changes: make([]m.Change, len(r.Edits))}
	items := make([]item, len(r.Edits))
	declared := map[string]bool{}
	for i, edit := range r.Edits {
		items[i] = item{Edit: edit, change: &reply.Changes[i]}
		if edit.Code != "" && edit.Title != "" {
			declared[fold(edit.Code)] = true
		}
	}
	pass := func(do func(*item) error) {
		for i := range items {
			if it := &items[i]; it.err == nil {
				p.freed = p.freed[:0]
				restore := p.actAs(it.Agent, it.Role, it.Model)
				it.err = do(it)
				restore()
			}
		}
	}

	existing := p.tasks.len()
	pass(func(it *item) error { return p.findOrCreate(it, existing, declared) })
	pass(p.editFields)
	if err := p.checkRepeats(mapped(items, func(it item) int { return it.task })); err != nil {
		return nil, err
	}
	var relinked []int
	for i := range items {
		if items[i].relinked {
			relinked = append(relinked, items[i].task)
		}
	}
	if culprit, err := p.checkLinks(relinked); err != nil {
		items[slices.IndexFunc(items, func(it item) bool { return it.relinked && it.task == culprit })].err = err
	} else {
		pass(p.editStatus)
	}
	if len(items) == 1 && !r.Listed && items[0].err != nil {
		return nil, items[0].err
	}
	if err := refusal(items); err != nil {
		return nil, err
	}
	for i := range items {
		change := &reply.Changes[i]
		change.Task = p.view(items[i].task)
		if change.From == m.Canceled && change.Task.Status != m.Canceled { // only now, since a later edit may reopen them too
			change.StillCanceled = p.someOf(p.canceledUnder(nil, items[i].task), nil)
		}
	}
	reply.Counts = p.counts
	return reply, nil
}

// refusal gives every bad item's index, and the causes of the first ones.
func refusal(items []item) error {
	const explained = 20
	var code m.Code
	var causes, others []string
	for i := range items {
		if items[i].err == nil {
			continue
		}
		err := m.AsError(items[i].err)
		if code = cmp.Or(code, err.Code); len(causes) < explained {
			causes = append(causes, fmt.Sprintf("tasks[%d]: %s", i, err.Message))
		} else {
			others = append(others, fmt.Sprintf("tasks[%d]", i))
		}
	}
	if code == "" {
		return nil
	}
	if len(others) > 0 {
		causes = append(causes, "Also refused: "+list(others)+".")
	}
	return code.Errorf("Nothing was written. Correct these items and send the whole list again.\n%s", strings.Join(causes, "\n"))
}

func (p *Project) findOrCreate(it *item, existing int, declared map[string]bool) (err error) {
	if it.Unreadable != nil {
		return it.Unreadable
	}
	if it.AddIssue != "" && len(it.IssueRefs) > 0 {
		it.IssueRefs = append(slices.Clone(it.IssueRefs), it.AddIssue)
	}
	if err := cmp.Or(checkFields(&it.Fields), checkText("comment", it.Comment), checkText("issue_ref", it.AddIssue),
		checkCount(dependenciesField, len(it.DependsOn)), checkClear(it.Clear)); err != nil {
		return err
	}
	it.Fields = tidy(it.Fields)
	for _, ref := range it.DecisionRefs {
		if p.memoryNamed(ref) == 0 {
			return p.notFound("memory", ref, "memory-read")
		}
	}

	coded := p.codes[fold(it.Code)]
	switch {
	case it.ID != "":
		if it.task, err = p.findTask(it.ID); err == nil && coded != 0 && coded != it.task {
			return m.Conflict.Errorf("The code %s belongs to %s. Choose another, or leave it out.", quote(it.Code), p.label(coded))
		}
		return err
	case coded > existing && it.Title != "":
		return m.Invalid.Errorf("An earlier item creates a task with the code %s too. Give each its own code.", quote(it.Code))
	case coded != 0:
		it.task, it.Code = coded, "" // the code only names the task, in whatever case
		return nil
	case it.Title == "" && it.Code != "":
		return m.NotFound.Errorf("There is no task with the code %s in %s (%s). Give a title to create it.", quote(it.Code), quote(p.info().Name), p.id)
	case it.Title == "":
		return m.Invalid.Errorf("title is missing. Give one to create a task, or an id or code to update one.")
	case it.Status != "" && it.Status != m.Backlog && it.Status != m.Pending:
		return m.Invalid.Errorf("A new task cannot be %s. Create it as backlog or pending, then move it.", it.Status)
	}
	if err := p.checkRoom(1); err != nil {
		return err
	}
	t := p.newTask(it.Fields, declared)
	t.CreatedAt, t.UpdatedAt, t.CompletedAt = p.now, p.now, 0
	t.Role, t.ForRole, t.Model = p.call.Caller.Role, p.call.Caller.Role, p.call.Caller.Model
	it.task, it.change.Created = add(p, &p.tasks, t), true
	p.reopen(it.task)
	return nil
}

func (p *Project) checkRoom(more int) error {
	if p.tasks.len()+more > m.MaxTasks {
		return m.TooLarge.Errorf("A project holds at most %d tasks, and this would make %d. Start another project.", m.MaxTasks, p.tasks.len()+more)
	}
	return nil
}

// newTask fills in what tidy fields leave out.
func (p *Project) newTask(f m.Fields, reservedCodes map[string]bool) *task {
	t := &task{Fields: f, CodeDeclared: f.Code != ""}
	if !t.CodeDeclared {
		t.Code = p.freeCode(reservedCodes)
	}
	t.Status, t.Priority, t.Agent = cmp.Or(t.Status, m.Pending), cmp.Or(t.Priority, m.DefaultPriority), cmp.Or(t.Agent, p.call.Caller.Agent)
	t.mention(t.Title)
	t.mention(t.Description)
	return t
}

func (p *Project) editFields(it *item) error {
	n, created := it.task, it.change.Created
	if created && it.Parent == "" && len(it.DependsOn) == 0 && it.AddIssue == "" {
		return nil
	}
	old, t := p.task(n), p.draft(n)
	parent, dependsOn, err := p.linksOf(it, t)
	if err != nil {
		return err
	}
	if coded := p.codes[fold(it.Code)]; coded != 0 && coded != n {
		return m.Conflict.Errorf("The code %s belongs to %s. Choose another.", quote(it.Code), p.label(coded))
	}
	if it.AddIssue != "" && len(it.IssueRefs) == 0 {
		if !slices.Contains(it.Clear, "issue_refs") {
			it.IssueRefs = t.IssueRefs
		}
		it.IssueRefs = tidyList(append(slices.Clone(it.IssueRefs), it.AddIssue), issueRef, fold)
		if err := checkCount("issue_refs", len(it.IssueRefs)); err != nil {
			return err
		}
	}
	var rev revision
	rev.revise(t, &it.Fields, it.Clear)
	p.reviseLinks(&rev, t, parent, dependsOn)
	if len(rev.fields) == 0 {
		return nil
	}
	if t.Claim != nil && !p.node(n).stale && slices.Contains(rev.fields, "files") {
		if err := p.checkFilesFree(n, t.Files); err != nil {
			return err
		}
	}
	if !created {
		why := rev.comment("")
		if stays, _ := p.staysPut(it, t); stays && it.ReplyTo == 0 { // else the comment goes with the move or the reply
			why, it.Comment = rev.comment(it.Comment), ""
		}
		it.change.Changed, it.change.CommentID = rev.fields, p.comment(n, t, why)
		p.tellHolder(n, old, "edited ("+list(rev.fields)+")", why)
	}
	it.relinked = rev.relinked()
	p.save(n, t)
	if it.Parent != "" {
		p.touch(parent, "")
	}
	if len(it.DependsOn) > 0 {
		for _, dependency := range dependsOn {
			p.touch(dependency, "")
		}
	}
	return nil
}

// linksOf returns the parent and the dependencies that a task has after an edit.
func (p *Project) linksOf(it *item, t *task) (parent int, dependsOn []int, err error) {
	if it.Parent != "" {
		if parent, err = p.findLinked(it.Parent); err != nil {
			return 0, nil, err
		}
	} else if !slices.Contains(it.Clear, parentField) {
		parent = t.Parent
	}
	if len(it.DependsOn) == 0 && !slices.Contains(it.Clear, dependenciesField) {
		return parent, t.DependsOn, nil
	}
	for _, name := range it.DependsOn {
		dependency, err := p.findLinked(name)
		if err != nil {
			return 0, nil, err
		}
		dependsOn = append(dependsOn, dependency)
	}
	return parent, distinct(dependsOn, itself), nil
}

// editStatus moves the task if the edit says so, and otherwise adds its comment as a note.
func (p *Project) editStatus(it *item) error {
	n, t := it.task, p.task(it.task)
	if it.ReplyTo != 0 {
		if err := checkGiven("comment", it.Comment); err != nil {
			return err
		}
		if it.ReplyTo < 0 || it.ReplyTo > t.Comments {
			return m.NotFound.Errorf("%s has no comment %d to reply to. Read the task to see its comments.", p.label(n), it.ReplyTo)
		}
	}
	why := m.Comment{Text: it.Comment, ReplyTo: it.ReplyTo}
	stays, err := p.staysPut(it, t)
	if err != nil {
		return err
	}
	if stays {
		it.change.CommentID = cmp.Or(p.note(n, why), it.change.CommentID)
		p.touch(n, it.Claim)
		return nil
	}

	terms := claim{Provisional: true, Wish: m.Wish{LeaseSeconds: m.MaxLeaseSeconds}}
	var moved m.Change
	if it.Status == m.InProgress {
		moved, err = p.take(n, why, terms)
	} else {
		moved, err = p.move(n, it.Status, why, it.Claim, terms)
	}
	if err == nil && blank(it.Comment) { // last, since a comment would not mend the other refusals
		err = m.Invalid.Errorf("A status change needs a comment. Say why %s becomes %s.", p.label(n), it.Status)
	}
	moved.Created, moved.Changed = it.change.Created, append(it.change.Changed, moved.Changed...)
	*it.change = moved
	return err
}

// staysPut reports whether an edit leaves the status alone. Repeating the status is harmless,
// unless it would let the caller believe that it has started or finished another's task.
func (p *Project) staysPut(it *item, t *task) (bool, error) {
	caller := &p.call.Caller
	switch {
	case it.Status == "" || it.change.Created:
		return true, nil
	case it.Status != t.Status:
		return false, nil
	case caller.Person:
		return true, nil
	case t.Status == m.InProgress:
		return p.holdsForCertain(t.Claim, it.Claim), nil
	case t.Status == m.Completed && (t.Agent != caller.Agent || it.Claim != ""):
		return true, p.alreadyCompleted(it.task)
	}
	return true, nil
}
