package actors

import (
	"context"
	"errors"
	"slices"
	"time"

	"taskhelix/internal/project"
	m "taskhelix/messages"
)

// This file is the caller's side of a call to a project: all that need not hold up the actor.

func (e *Engine) askProject(ctx context.Context, who visitor, request m.ProjectRequest) (reply any, where route, err error) {
	switch r := request.(type) {
	case m.Leave:
		reply, err = e.leave(ctx, who, r)
		return reply, route{}, err
	case m.StartProject:
		if r.Path != "" {
			e.starting.Lock()
			defer e.starting.Unlock()
		}
	}
	if where, err = e.route(ctx, who, request); err != nil {
		return nil, route{}, err
	}
	work := project.Call{Caller: who.Caller, Request: request, Founding: where.founding, Patient: patience(request) > 0}
	if _, ok := request.(m.SettleHandoff); ok {
		if work.BorrowedName, err = e.keys.borrowsName(ctx, who); err != nil {
			return nil, where, err
		}
	}
	c := e.send(ctx, who, where.id, work)
	if need, ok := errors.AsType[*project.NeedsMeaning](c.err); ok {
		work.Meaning = e.teacher.meaning(ctx, c.work.life, where.id, need)
		c = e.send(ctx, who, where.id, work)
	}
	if c.err != nil {
		return nil, where, e.withOtherProjects(ctx, who, where, c.err)
	}
	if finish := c.work.Finish; finish != nil {
		err = finish(e.reader(where.id))
	}
	if list, ok := c.reply.(*m.TaskList); ok && list.Project.Backlog {
		list.OpenProjects, err = e.openProjects(ctx, who, list.Project.Repo)
	}
	return c.reply, where, err
}

// withOtherProjects adds, to what a backlog lacks, where else in its repository to look.
func (e *Engine) withOtherProjects(ctx context.Context, who visitor, where route, refusal error) error {
	if !m.NotFound.Is(refusal) || where.founding == nil || !where.founding.Backlog {
		return refusal
	}
	projects, _ := e.projectsIn(ctx, who, where.founding.Repo) // the refusal stands without them
	if projects = slices.DeleteFunc(projects, isClosed); len(projects) == 0 {
		return refusal
	}
	return m.NotFound.Errorf("%s That is the backlog; to look in one of the repository's open projects, name it%s: %s.",
		m.AsError(refusal).Message, who.Advice(" as project_id", ""), candidates(projects))
}

// send returns a call that has been answered.
func (e *Engine) send(ctx context.Context, who visitor, id string, work project.Call) *projectCall {
	resident := e.projects.acquire(id)
	defer e.projects.release(resident)
	if !work.Patient {
		c := newCall(ctx, projectWork{Call: work})
		resident.send(c)
		<-c.done
		return c
	}

	ctx, cancel := who.whileValid(ctx)
	defer cancel()
	timer := time.NewTimer(patience(work.Request))
	defer timer.Stop()
	c := newCall(ctx, projectWork{Call: work})
	resident.send(c)
	select {
	case <-c.done:
	case <-ctx.Done():
	case <-timer.C:
	case <-e.life.Done():
	}
	resident.send(stopWaiting{c})
	if <-c.done; c.err != nil && errors.Is(context.Cause(ctx), errRevoked) {
		c.err = errRevoked
	}
	return c
}

// leave tells each project in which a stdio server holds claims that it has gone.
func (e *Engine) leave(ctx context.Context, who visitor, r m.Leave) (*m.Left, error) {
	holding, err := e.catalog.processes(ctx)
	who.RequestID = ""
	for _, id := range holding[r.Process] {
		if c := e.send(ctx, who, id, project.Call{Caller: who.Caller, Request: r}); !m.NotFound.Is(c.err) {
			err = errors.Join(err, c.err)
		}
	}
	return &m.Left{}, err
}
