package tools

import (
	"io"
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"taskhelix/internal/plan"
	"taskhelix/messages"
)

var projectStart = &Tool{
	Name: "project_start",
	Description: `Turn a PRD or task list into a project. Tasks are "- [ ] Title" lines or "## Task: Title" sections, with "Depends on: Title" under them; other tools' plan files are detected. ` +
		"With project_id or a known prd_path, it adds the new tasks and removes none.",
	Effect: Adds,
	manual: "Replies `Project started: proj_…`, the first 50 tasks, and any warnings. In a merge, known tasks (same declared code, else same title and place) keep their id, status and history. " +
		"JSON: `{project_id, merged, added, known, order, tasks, warnings}`.",
	params: []param{
		{name: "prd_content", hint: "The plan's text"},
		{name: "prd_path", hint: "Or its file (stdio only)", doc: "Or a regular file, absolute or relative to the working directory. Local callers only: over HTTP it is `forbidden`."},
		{name: "name", doc: "The project's name; by default, the plan's."},
		{name: "repo", hint: "owner/repo", doc: "The `owner/repo` that it belongs to; by default, the workspace's."},
		{name: "project_id", doc: "Merge the plan into this project."},
		{name: "order", kind: aWord, enum: asStrings(messages.Orders), doc: "When tasks become ready; by default, the convention of the plan's format."},
		{name: "format", kind: aWord, doc: "The plan's format, where detection gets it wrong."},
	},
	handle: func(c *call) error {
		data, path, err := c.planSource()
		if err != nil {
			return err
		}
		read, err := plan.Read(data, plan.Options{Format: c.text("format"), Order: messages.Order(c.text("order")), Filename: path})
		if err != nil {
			return err
		}
		started, err := ask(c, messages.StartProject{Target: c.target(), Plan: read, Name: c.text("name"), Path: path})
		if err != nil {
			return err
		}
		c.rest = "task-read lists the tasks."
		if c.json {
			c.putStarted(started, read.Format)
		} else {
			c.started(started, read.Format)
		}
		return nil
	},
}

func (r *reply) putStarted(s *messages.Started, format string) {
	r.put("merged", s.Merged)
	r.put("added", s.Added)
	r.put("known", s.Known)
	r.put("format", format)
	r.put("order", s.Order)
	r.putProgress(s.Counts)
	r.putSome("tasks", s.Tasks)
	r.put("warnings", orEmpty(s.Warnings))
}

func (r *reply) started(s *messages.Started, format string) {
	r.line("Project started: ", s.Project.ID)
	if s.Merged {
		r.line("The plan was merged into this existing project: ", count(s.Added, "task"), " added, ", strconv.Itoa(s.Known), " already known, none removed.")
	}
	r.some("Tasks", s.Tasks)
	if len(s.Warnings) > 0 {
		r.line("Warnings:")
		if left := len(s.Warnings) - r.fitting(len(s.Warnings), roomForBody, func(i int) { r.line("- ", s.Warnings[i]) }); left > 0 {
			r.line("… and ", strconv.Itoa(left), " more.")
		}
	}
	r.progress(s.Counts)
	r.line("Read as ", format, ", with order: ", string(s.Order), ". Next: task_pick.")
}

// planSource returns the plan's bytes, and the absolute path of their file if they have one.
func (c *call) planSource() (data []byte, path string, err error) {
	content, path := c.text("prd_content"), c.text("prd_path")
	switch {
	case path != "" && !c.caller.Local:
		return nil, "", messages.Forbidden.Errorf("prd_path names a file on the server, so only local callers may use it. Send the plan's text as prd_content.")
	case path != "" && content != "":
		return nil, "", messages.Invalid.Errorf("Both prd_content and prd_path are given. Give one of them.")
	case content != "":
		return []byte(content), "", nil
	case path == "":
		return nil, "", messages.Invalid.Errorf("There is no plan. Give its text as prd_content, or its file as prd_path.")
	}
	if path, err = filepath.Abs(path); err == nil {
		data, err = readRegularFile(path)
	}
	switch {
	case os.IsNotExist(err):
		err = messages.NotFound.Errorf("There is no file %q. Check prd_path, or send the text as prd_content.", path)
	case err != nil && messages.Internal.Is(err):
		err = messages.Invalid.Errorf("The plan cannot be read: %v. Check prd_path, or send the text as prd_content.", err)
	}
	return data, path, err
}

func readRegularFile(path string) ([]byte, error) {
	// Without O_NONBLOCK, opening a FIFO waits for a writer.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, messages.Invalid.Errorf("%q is not a regular file. Name the plan's file, or send its text as prd_content.", path)
	case info.Size() > messages.MaxRequestBytes:
		return nil, messages.TooLarge.Errorf("%q is over the limit of %d MiB. Split the plan, and merge each part with project_id.", path, messages.MaxRequestBytes>>20)
	}
	// A file that has grown since is one byte too long for plan.Read.
	return io.ReadAll(io.LimitReader(file, messages.MaxRequestBytes+1))
}
