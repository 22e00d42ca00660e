package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"taskhelix/internal/plan"
	"taskhelix/messages"
)

// maxImportBytes leaves room for the export of the largest project.
const maxImportBytes = 1 << 30

func (a *app) importCommand() *cobra.Command {
	var (
		request messages.StartProject
		options plan.Options
		order   string
	)
	command := &cobra.Command{
		Use:   "import FILE",
		Short: "Start a project from a plan file, or merge one into it",
		Long: `Read a plan in markdown, CSV or JSON, or from Task Master or beads; - reads stdin. An import is all or nothing.
With --project, or a file that an unmerged project was started from, it adds what is new and removes nothing.`,
		Example: `  taskhelix import PRD.md
  taskhelix import .taskmaster/tasks/tasks.json --dry-run
  taskhelix import issues.csv --project acme/shop`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) (err error) {
			ctx := command.Context()
			if options.Order, err = choose("order", order, messages.Orders); err != nil {
				return err
			}
			if args[0] != "-" {
				if request.Path, err = filepath.Abs(args[0]); err != nil {
					return err
				}
			}
			if request.Plan, err = a.readPlan(ctx, request.Path, options); err != nil {
				return err
			}
			if request.Project, err = a.resolve(ctx, a.project); err != nil {
				return err
			}
			if len(request.Plan.Tasks) >= 10_000 && isTerminal(a.err.file) {
				a.err.printf("Checking and storing %d tasks...\n", len(request.Plan.Tasks))
			}
			started, err := ask(ctx, a, request)
			if err != nil {
				return err
			}
			return a.report(object{
				"project": started.Project, "dry_run": request.DryRun, "merged": started.Merged, "format": request.Plan.Format,
				"added": started.Added, "known": started.Known, "counts": started.Counts, "order": started.Order, "warnings": list(started.Warnings),
			}, func() { a.printStarted(request, started) })
		},
	}
	flags := command.Flags()
	flags.BoolVar(&request.DryRun, "dry-run", false, "say what would happen, and keep nothing")
	flags.StringVar(&request.Name, "name", "", "the project's `name` (default: the plan's)")
	flags.StringVar(&request.Repo, "repo", "", "the new project's `owner/repo` (default: the working directory's)")
	flags.StringVar(&options.Format, "format", "", "the file's `format`, if it is not recognised")
	flags.StringVar(&order, "order", "", "the `order` in which tasks become ready")
	choices(command, "format", plan.Formats)
	choices(command, "order", messages.Orders)
	return a.withJSON(a.withProject(command))
}

// readPlan reads stdin if path is "".
func (a *app) readPlan(ctx context.Context, path string, options plan.Options) (messages.Plan, error) {
	draw, wipe := a.err.progress("Reading the plan")
	defer wipe()
	options.MaxBytes = maxImportBytes
	options.Progress = func(done, total int) { draw(int64(done), int64(total)) }
	return interruptible(ctx, func() (_ messages.Plan, err error) {
		file := os.Stdin
		if path != "" {
			if file, err = os.Open(path); err != nil {
				return messages.Plan{}, fmt.Errorf("The plan cannot be read (%w). Check the path.", err)
			}
			defer file.Close()
			options.Filename = path
		}
		if info, err := file.Stat(); err == nil && info.Size() > maxImportBytes {
			return messages.Plan{}, messages.TooLarge.Errorf("The file is over 1 GiB. Split it.")
		}
		data, err := readUpTo(ctx, file, maxImportBytes)
		if err != nil {
			return messages.Plan{}, err
		}
		return plan.Read(data, options)
	})
}

func (a *app) printStarted(request messages.StartProject, started *messages.Started) {
	project, verb := titled(started.Project), "Project started:"
	switch {
	case started.Merged && request.DryRun:
		verb = "Dry run. Would merge into"
	case started.Merged:
		verb = "Merged into"
	case request.DryRun:
		project, verb = oneLine(started.Project.Name), "Dry run. Would start"
	}
	a.out.printf("%s %s\n%s added, %d already known%s. Format: %s. Order: %s.\n", verb, project,
		plural(started.Added, "task"), started.Known, byStatus(started.Counts), request.Plan.Format, started.Order)
	if request.DryRun {
		a.taskSection("Tasks", started.Tasks)
	}
	for _, warning := range started.Warnings {
		a.err.printf("Warning: %s\n", oneLine(warning))
	}
}
