package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/llmtop/llmtop/model"
)

func incidentsCommand(config *configuration) *cobra.Command {
	flags := reportFlags{historySize: model.DefaultHistorySize}
	flags.config = config
	cmd := &cobra.Command{
		Use:   "incidents [SOURCE]",
		Short: "List a recording's incidents",
		Long:  "Lists what went wrong: each incident's cause, replicas, length and impact.\n\n" + sourceHelp,
		Example: `  llmtop incidents --from -1d
  llmtop report --incident last      write the latest one up`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return runIncidents(cmd.Context(), &flags, sourceOf(args))
		},
	}
	set := cmd.Flags()
	set.SortFlags = false
	flags.span.register(cmd)
	set.BoolVar(&flags.json, "json", false, "print JSON")
	set.StringVar(&flags.filter, "filter", "", "list only the incidents of instances that match this `text`")
	flags.checks.register(cmd)
	flags.registerBatchLimit(cmd)
	set.BoolVar(&flags.utc, "utc", false, "read and show times in UTC")
	set.Var(&flags.historySize, "history-size", "memory for the range")
	flags.connection.registerTimeout(cmd)
	flags.connection.register(set)
	acceptNoLocal(cmd)
	return cmd
}

func runIncidents(ctx context.Context, flags *reportFlags, source string) error {
	options, err := flags.scrapeOptions(time.Second)
	if err != nil {
		return err
	}
	summary, err := flags.summarise(ctx, options, source, flags.span, nil)
	if err != nil {
		return err
	}
	if err := summary.WriteIncidents(os.Stdout, flags.json); err != nil {
		return jobError{fmt.Errorf("cannot write the incidents: %w", err)}
	}
	return nil
}
