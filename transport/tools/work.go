package tools

import (
	"context"
	"errors"
	"slices"
	"time"

	"taskhelix/messages"
)

var taskPick = &Tool{
	Name:        "task_pick",
	Description: "Claim the best ready task, or task_id. Replies with a claim token and a brief, or says why nothing is ready.",
	Effect:      Adds,
	manual: "Replies `Picked: task_…`, `Claim: <token>` and a brief. A live claim is a `conflict`, even under the same name; unmet dependencies are `not_ready`. " +
		"With nothing to pick it replies, not as an error, `Nothing ready:` and `wait`, `needs a person` or `all done`. " +
		"JSON: `{task_id, claim, expires_at, task, brief}`, or `{nothing_ready, reason}`.",
	params: []param{
		projectID, taskID,
		{name: "wait_seconds", kind: aNumber, hint: "Wait up to 50 for a ready task"},
		lease,
		{name: "tags", kind: aList, doc: "Only tasks that have all these tags."},
		{name: "phase", doc: "Only tasks of this phase."},
		{name: "role", doc: "The caller's role, which also leaves out tasks written for another."},
		{name: "resume", kind: aFlag, hint: "Get back a task you hold, with a fresh token"},
	},
	handle: func(c *call) error {
		pick := messages.PickTask{
			Target: c.target(), Task: c.text("task_id"), WaitSeconds: c.number("wait_seconds"), Resume: c.flag("resume"),
			Wish: messages.Wish{Tags: c.list("tags"), Phase: c.text("phase"), Role: c.caller.Role, LeaseSeconds: c.number("lease_seconds")},
		}
		picked, err := c.pick(pick)
		if err != nil {
			return err
		}
		if c.json {
			c.putOffer(&picked.Offer)
		} else {
			c.offer(&picked.Offer)
			c.brief(picked.Grant)
		}
		return nil
	},
}

// pick stops waiting when the connection closes, and then answers as a pick with no wait would.
func (c *call) pick(request messages.PickTask) (*messages.Picked, error) {
	if request.WaitSeconds <= 0 {
		return ask(c, request)
	}
	// A script closes stdin right behind its call, which should not interrupt the taking of a ready task.
	earliest := time.Now().Add(100 * time.Millisecond)
	whole := c.ctx
	waiting, stop := context.WithCancel(whole)
	defer stop()
	defer context.AfterFunc(c.client.Connection(), func() { time.AfterFunc(time.Until(earliest), stop) })()
	c.ctx = waiting
	picked, err := ask(c, request)
	if c.ctx = whole; errors.Is(err, context.Canceled) && whole.Err() == nil {
		request.WaitSeconds = 0
		return ask(c, request)
	}
	return picked, err
}

func (r *reply) offer(offer *messages.Offer) {
	if offer.Grant == nil {
		r.add("Nothing ready: ", string(offer.Verdict), ". ")
		r.block(offer.Reason)
		return
	}
	r.grant("Picked", offer.Grant)
}

func (r *reply) grant(label string, grant *messages.Grant) {
	r.line(label, ": ", grant.Task.ID)
	r.line("Claim: ", grant.Token)
	r.line("Lease: until ", grant.ExpiresAt.String(), ". End with task_complete or task_fail, giving this claim.")
	if grant.TakenFrom != "" {
		r.line("Taken over from ", grant.TakenFrom, ", whose lease had ended. Check what they left behind.")
	}
}

func (r *reply) brief(grant *messages.Grant) {
	if grant != nil && grant.Brief != "" {
		r.rest = readTheRest(grant.Task.ID)
		r.verbatim(grant.Brief)
	}
}

// A grantJSON is a claim as its holder sees it.
type grantJSON struct {
	TaskID    string         `json:"task_id"`
	Claim     string         `json:"claim"`
	ExpiresAt messages.Time  `json:"expires_at"`
	Renewed   bool           `json:"renewed"`
	TakenFrom string         `json:"taken_from,omitempty"`
	Task      *messages.Task `json:"task"`
	Brief     string         `json:"brief,omitempty"`
}

func (r *reply) offerJSON(offer *messages.Offer) any {
	grant := offer.Grant
	if grant == nil {
		return struct {
			Verdict messages.Verdict `json:"nothing_ready"`
			Reason  string           `json:"reason"`
		}{offer.Verdict, offer.Reason}
	}
	r.rest = readTheRest(grant.Task.ID)
	return grantJSON{grant.Task.ID, grant.Token, grant.ExpiresAt, grant.Kept, grant.TakenFrom, &grant.Task, grant.Brief}
}

func (r *reply) putOffer(offer *messages.Offer) { r.spread(r.offerJSON(offer)) }

var taskComplete = &Tool{
	Name:        "task_complete",
	Description: "Complete a task you hold. Replies with the progress and the tasks it freed.",
	Effect:      Adds,
	manual: "A ready task that nobody holds is picked and completed in one step. " +
		"JSON: `{task_id, status, task, progress, counts, freed}`, and `next` in the form of `task_pick`.",
	params: []param{
		taskID.must(),
		{name: "evidence", required: true, hint: "What you did and how you checked it; later tasks read this"},
		projectID, claim,
		{name: "commit_id", doc: "The commit that delivers it."},
		{name: "changed_files", kind: aList, doc: "The files that changed."},
		{name: "next", kind: aFlag, hint: "Also pick your next task", doc: "Also pick the best ready task, with the filters and lease of the pick before."},
	},
	handle: func(c *call) error {
		return c.finish("Completed", messages.CompleteTask{
			Target: c.target(), Task: c.text("task_id"), Evidence: c.text("evidence"), Claim: c.text("claim"),
			CommitID: c.text("commit_id"), ChangedFiles: c.list("changed_files"), Next: c.flag("next"),
		})
	},
}

var taskFail = &Tool{
	Name:        "task_fail",
	Description: "Give up on a task you hold. Picking it by id retries it.",
	Effect:      Adds,
	manual:      "Names the tasks that now wait on it. JSON: `{task_id, status, task, progress, counts, stranded}`.",
	params:      []param{taskID.must(), {name: "reason", required: true, hint: "What you tried; the next attempt reads this"}, projectID, claim},
	handle: func(c *call) error {
		return c.finish("Failed", messages.FailTask{Target: c.target(), Task: c.text("task_id"), Reason: c.text("reason"), Claim: c.text("claim")})
	},
}

// finish sends a request that ends a claim.
func (c *call) finish(label string, request messages.Expecting[messages.Finished]) error {
	finished, err := ask(c, request)
	if err != nil {
		return err
	}
	if next := finished.Next; next != nil && next.Grant != nil {
		finished = withPicked(*finished, &next.Grant.Task)
	}
	if c.json {
		c.rest = readTheRest(finished.Task.ID)
		c.put("task_id", finished.Task.ID)
		c.put("status", finished.Task.Status)
		c.put("task", &finished.Task)
		c.putProgress(finished.Counts)
		c.putSome("freed", finished.Freed)
		c.putSome("stranded", finished.Stranded)
		if finished.Next != nil {
			c.put("next", c.offerJSON(finished.Next))
		}
		return nil
	}
	c.line(label, ": ", finished.Task.ID)
	c.progress(finished.Counts)
	if finished.Next != nil {
		c.offer(finished.Next)
	}
	c.body()
	c.consequences(&finished.Change)
	if finished.Next != nil {
		c.brief(finished.Next.Grant)
	}
	return nil
}

// withPicked keeps a task that was freed and then picked, in the same call, from showing as pending.
func withPicked(finished messages.Finished, picked *messages.Task) *messages.Finished {
	finished.Freed.Tasks = slices.Clone(finished.Freed.Tasks)
	for i := range finished.Freed.Tasks {
		if freed := &finished.Freed.Tasks[i]; freed.ID == picked.ID {
			freed.Status = picked.Status
		}
	}
	return &finished
}

// consequences names the other tasks that a change touched.
func (r *reply) consequences(change *messages.Change) {
	r.some("Freed", change.Freed)
	r.some("Canceled with it", change.Canceled)
	r.some("Waiting on it", change.Stranded)
	r.some("Subtasks that stay canceled until you reopen them too", change.StillCanceled)
}
