package main

import (
	"bufio"
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"taskhelix/internal/plan"
	"taskhelix/messages"
)

func (a *app) exportCommand() *cobra.Command {
	var given string
	command := &cobra.Command{
		Use:   "export [PROJECT]",
		Short: "Write a project to stdout, as a plan file",
		Long:  "Write a project to stdout. Markdown and CSV read back as the same tasks; JSON also carries their history.\n\n" + defaultProjectHelp,
		Example: `  taskhelix export Checkout > plan.md
  taskhelix export acme/shop --format json > shop.json`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: first(a.completeProject),
		PreRunE:           a.needStore,
		RunE: func(command *cobra.Command, args []string) error {
			format, err := choose("format", cmp.Or(given, "markdown"), plan.ExportFormats)
			if err != nil {
				return err
			}
			if a.json {
				format = "json"
			}
			target, err := a.target(command.Context(), args)
			if err != nil {
				return err
			}
			exported, err := ask(command.Context(), a, messages.ExportProject{Target: target})
			if err != nil {
				return err
			}
			a.rest()
			if isTerminal(a.out.file) { // a file gets the text exactly
				var text strings.Builder
				err := plan.Write(&text, exported.Plan, format)
				a.out.printf("%s", text.String())
				return err
			}
			out := bufio.NewWriter(a.out)
			return cmp.Or(plan.Write(out, exported.Plan, format), out.Flush())
		},
	}
	command.Flags().StringVar(&given, "format", "markdown", "the file's `format`")
	choices(command, "format", plan.ExportFormats)
	a.withJSON(command).MarkFlagsMutuallyExclusive("format", "json")
	return a.withProject(command)
}
