package main

import (
	"context"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"taskhelix/messages"
)

const projectHelp = `PROJECT is a project's id, owner/repo for that repository's backlog, or a project's name.`

const defaultProjectHelp = projectHelp + `
Without it, the working directory decides: its repository's one unmerged project, else its backlog.`

// withProject gives a command the --project flag.
func (a *app) withProject(command *cobra.Command) *cobra.Command {
	command.Flags().StringVarP(&a.project, "project", "p", "", "the project's id, owner/repo or `name`")
	_ = command.RegisterFlagCompletionFunc("project", a.completeProject)
	return command
}

// target reads the project that a command names: in args, which has at most one, or by --project.
func (a *app) target(ctx context.Context, args []string) (messages.Target, error) {
	name := a.project
	if len(args) > 0 {
		if name != "" || args[0] == "" {
			return messages.Target{}, usagef("Name one project, once.")
		}
		name = args[0]
	}
	id, err := a.resolve(ctx, name)
	return messages.Target{Project: id}, err
}

// resolve turns a project's name into its id. An id or an owner/repo stays as it is.
func (a *app) resolve(ctx context.Context, name string) (string, error) {
	if name == "" || strings.HasPrefix(name, messages.ProjectPrefix) && len(name) == len(messages.ProjectPrefix)+messages.ProjectLetters {
		return name, nil
	}
	projects, err := a.allProjects(ctx)
	if err != nil {
		return "", err
	}
	var ids []string
	for _, project := range projects {
		if strings.EqualFold(project.Repo, name) {
			return name, nil
		}
		if strings.EqualFold(project.Name, name) {
			ids = append(ids, project.ID)
		}
	}
	switch {
	case len(ids) == 1:
		return ids[0], nil
	case len(ids) > 1:
		return "", messages.Invalid.Errorf("%d projects are named %q: %s. Use an id.", len(ids), name, strings.Join(ids, ", "))
	case strings.Contains(name, "/"):
		return name, nil
	}
	return "", messages.NotFound.Errorf("No project in %s is named %q. 'taskhelix projects' lists them.", a.place, name)
}

func (a *app) allProjects(ctx context.Context) ([]messages.Summary, error) {
	stats, err := ask(ctx, a, messages.GetStats{Projects: math.MaxInt32})
	if err != nil {
		return nil, err
	}
	return stats.Projects, nil
}

func (a *app) completeProject(command *cobra.Command, _ []string, _ string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
	if a.begin(command, nil) == nil { // the flags were parsed only just now
		projects, _ := a.allProjects(command.Context())
		for _, project := range projects {
			ids = append(ids, cobra.CompletionWithDesc(project.ID, oneLine(project.Name)))
		}
	}
	a.rest()
	return ids, cobra.ShellCompDirectiveNoFileComp
}

// first completes only a command's first argument.
func first(complete cobra.CompletionFunc) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return complete(command, args, typed)
	}
}
