package project

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"taskhelix/internal/clip"
	m "taskhelix/messages"
)

const planTasksShown = 50

// start takes a plan into a new project, or merges it into this one.
func (p *Project) start(r m.StartProject) (*m.Started, error) {
	plan := &r.Plan
	if err := cmp.Or(checkTitle("name", r.Name), checkText("prd_path", r.Path), checkPlan(plan)); err != nil {
		return nil, err
	}
	known := p.recognise(plan.Tasks)
	reply := &m.Started{Merged: p.tally.UpdatedAt != 0, Order: cmp.Or(plan.Order, m.Declared), Warnings: slices.Clone(plan.Warnings)}
	numbers, reserved := slices.Clone(known), map[string]bool{}
	for i := range plan.Tasks {
		if known[i] == 0 {
			reply.Added++
			numbers[i] = p.tasks.len() + reply.Added
		}
		reserved[fold(plan.Tasks[i].Code)] = true
	}
	if err := p.checkRoom(reply.Added); err != nil {
		return nil, err
	}
	reply.Known = len(plan.Tasks) - reply.Added
	p.describe(&r, reply.Merged)

	in := importer{Project: p, plan: plan, numbers: numbers, places: planPlaces(plan.Tasks), reserved: reserved, reply: reply}
	for i := range plan.Tasks {
		if known[i] == 0 {
			in.addTask(i)
		}
	}
	for i := range plan.Tasks {
		if known[i] != 0 {
			if err := in.mergeTask(i); err != nil {
				return nil, atLine(&plan.Tasks[i], err)
			}
		}
	}
	if culprit, err := p.checkLinks(in.relinked); err != nil {
		if i := slices.Index(numbers, culprit); i >= 0 {
			err = atLine(&plan.Tasks[i], err)
		}
		return nil, err
	}
	if reply.Added > 0 && reply.Merged {
		p.reopen(p.tasks.len())
		p.log(m.LogEvent, fmt.Sprintf("A plan was merged in: %d new tasks, %d known.", reply.Added, reply.Known), 0)
	}
	if err := in.addHistory(); err != nil {
		return nil, err
	}
	reply.Tasks = m.Some{Tasks: mapped(firstOf(numbers, planTasksShown), p.taskRef), Total: len(numbers)}
	reply.Counts = p.counts
	return reply, nil
}

func checkPlan(plan *m.Plan) error {
	codes := map[string]bool{}
	for i := range plan.Tasks {
		t := &plan.Tasks[i]
		err := cmp.Or(checkGiven("title", t.Title), checkFields(&t.Fields), checkCount(dependenciesField, len(t.DependsOn)),
			checkRange("parent", t.Parent, 1, len(plan.Tasks)), checkRange("stage", t.Stage, 1, math.MaxInt32))
		for _, position := range t.DependsOn {
			err = cmp.Or(err, checkRange("A dependency's position", cmp.Or(position, -1), 1, len(plan.Tasks)))
		}
		for _, c := range t.Comments {
			err = cmp.Or(err, checkText("A comment", ownWords(c)))
		}
		if code := fold(t.Code); code != "" && codes[code] {
			err = m.Invalid.Errorf("Two tasks have the code %s. Give each its own.", quote(t.Code))
		} else {
			codes[code] = true
		}
		if err != nil {
			return atLine(t, err)
		}
	}
	return cmp.Or(checkChoice("order", plan.Order, m.Orders), checkText("The plan's goal", plan.Goal))
}

func atLine(t *m.PlanTask, err error) error {
	refusal := m.AsError(err)
	if t.Line == 0 {
		return refusal.Code.Errorf("The plan's task %s: %s", quote(t.Title), refusal.Message)
	}
	return refusal.Code.Errorf("Line %d: %s", t.Line, refusal.Message)
}

// describe keeps what a plan says of the project as a whole.
func (p *Project) describe(r *m.StartProject, merging bool) {
	a, plan := *p.info(), &r.Plan
	// Tasks brought in from another file do not make that file the project's PRD.
	if !merging || a.Format == "" || a.Path == r.Path {
		a.Goal, a.Path, a.Format, a.Order = cmp.Or(plan.Goal, a.Goal), r.Path, plan.Format, cmp.Or(plan.Order, m.Declared)
		if old := lookUp[string](p, key(prdKind)); plan.Source != "" && (old == nil || *old != plan.Source) {
			p.record(key(prdKind), plan.Source)
		}
	}
	if !a.Backlog {
		a.Name = cmp.Or(r.Name, a.Name, clip.Marked(plan.Name, 4*m.MaxTitleChars), "Untitled plan")
	}
	if !merging {
		a.CreatedAt = cmp.Or(plan.CreatedAt, a.CreatedAt)
	}
	put(p, &p.about, 1, &a)
}

// An importer takes in one plan.
type importer struct {
	*Project
	plan     *m.Plan
	numbers  []int // of the plan's tasks, by position
	places   []uint64
	reserved map[string]bool
	relinked []int
	reply    *m.Started
}

func (in *importer) numberAt(position int) int {
	if position == 0 {
		return 0
	}
	return in.numbers[position-1]
}

func (in *importer) addTask(i int) {
	planned, n := &in.plan.Tasks[i], in.numbers[i]
	fields := tidy(planned.Fields)
	taken := in.codes[fold(fields.Code)]
	if taken != 0 {
		fields.Code = ""
	}
	t := in.newTask(fields, in.reserved)
	if taken != 0 {
		in.reply.Warnings = append(in.reply.Warnings, fmt.Sprintf("%s was added as %s, since its code belongs to %s.", quote(t.Title), t.Code, in.label(taken)))
	}
	t.CreatedAt = cmp.Or(t.CreatedAt, in.now)
	t.UpdatedAt = cmp.Or(t.UpdatedAt, t.CreatedAt)
	t.Parent, t.Stage, t.ForRole = in.numberAt(planned.Parent), planned.Stage, cmp.Or(planned.ForRole, t.Role)
	if planned.ForRole == noRole {
		t.ForRole = ""
	}
	t.PlanPlace, t.PlanText = in.places[i], planText(&planned.Fields)
	if len(planned.DependsOn) > 0 {
		t.DependsOn = distinct(mapped(planned.DependsOn, in.numberAt), itself)
	}
	if t.Status == m.InProgress {
		t.Claim = &claim{
			Token: newToken(), Key: in.call.Caller.Key, Agent: cmp.Or(planned.Agent, t.Assignee, "import"),
			ClaimedAt: in.now, ExpiresAt: in.now, Wish: m.Wish{LeaseSeconds: m.DefaultLeaseSeconds},
		}
	}
	in.addComments(n, t, planned.Comments)
	if was := lastStatus(planned.Comments); was != "" && was != t.Status {
		in.comment(n, t, m.Comment{Text: "Imported with this status.", Automatic: true, PreviousStatus: was, NextStatus: t.Status})
	}
	add(in.Project, &in.tasks, t)
	if t.Parent != 0 || len(t.DependsOn) > 0 {
		in.relinked = append(in.relinked, n)
	}
}

func (in *importer) addComments(n int, t *task, comments []m.Comment) {
	for _, c := range comments {
		if c.CreatedAt = cmp.Or(c.CreatedAt, t.CreatedAt); c.ReplyTo < 0 || c.ReplyTo > t.Comments {
			c.ReplyTo = 0
		}
		in.appendComment(n, t, c)
	}
}

// mergeTask adds to a known task what the plan has gained. Its text follows the plan only if
// the plan's has changed since the last import, so that agents' edits outlast a plain re-import.
func (in *importer) mergeTask(i int) error {
	planned, n := &in.plan.Tasks[i], in.numbers[i]
	old, t := in.task(n), in.draft(n)
	var rev revision
	if text := planText(&planned.Fields); text != t.PlanText {
		f := tidy(planned.Fields)
		rev.revise(t, &m.Fields{Title: f.Title, Description: f.Description, Checklist: f.Checklist, Phase: f.Phase}, nil)
		t.PlanText = text
	}
	dependsOn := distinct(slices.Concat(t.DependsOn, mapped(planned.DependsOn, in.numberAt)), itself)
	if err := checkCount(dependenciesField, len(dependsOn)); err != nil {
		return err
	}
	in.reviseLinks(&rev, t, cmp.Or(t.Parent, in.numberAt(planned.Parent)), dependsOn)
	t.Stage, t.PlanPlace = planned.Stage, in.places[i]

	if len(planned.Comments) > 0 {
		had := recall[m.Comment](in.Project, keysOf(commentKind, n, 1, t.Comments)...)
		fresh := lacking(had, planned.Comments, func(c m.Comment) mark { return mark{cmp.Or(c.CreatedAt, t.CreatedAt), c.Text} })
		in.addComments(n, t, mapped(fresh, func(c m.Comment) m.Comment {
			c.ReplyTo, c.PreviousStatus, c.NextStatus = 0, "", "" // the task keeps its own status and numbering
			return c
		}))
	}
	if len(rev.fields) > 0 {
		why := rev.comment("")
		in.comment(n, t, why)
		in.tellHolder(n, old, "edited ("+list(rev.fields)+")", why)
		t.UpdatedAt = in.now
	}
	if t.Comments != old.Comments || t.Stage != old.Stage || t.PlanPlace != old.PlanPlace || t.PlanText != old.PlanText {
		put(in.Project, &in.tasks, n, t)
	}
	if rev.relinked() || t.Stage != old.Stage {
		in.relinked = append(append(in.relinked, n), in.node(n).dependents...)
	}
	return nil
}
