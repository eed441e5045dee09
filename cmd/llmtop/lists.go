package main

import (
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/llmtop/llmtop/internal/output/batch"
	"github.com/llmtop/llmtop/internal/output/manpage"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/themes"
)

// printTable prints rows in aligned columns.
func printTable(rows [][]string) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		_, _ = fmt.Fprintln(table, strings.Join(row, "\t")) // Flush returns the error too
	}
	if err := table.Flush(); err != nil {
		return jobError{err}
	}
	return nil
}

func fieldsCommand() *cobra.Command {
	var connection connectionFlags
	cmd := &cobra.Command{
		Use:   "fields [TARGET]",
		Short: "List the fields, or where each comes from on a server",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			catalog, err := loadCatalog()
			if err != nil {
				return err
			}
			if len(args) == 0 {
				const note = "A distribution takes .mean, .count, .max or any percentile, as in ttft.p99.9."
				return printTable(append(batch.FieldTable(catalog), nil, []string{note}))
			}
			pool, err := connection.pool(catalog, args[0])
			if err != nil {
				return err
			}
			store := model.NewStore(catalog, 1<<20)
			pool.ScrapeEach(cmd.Context(), store.Add)
			snap := store.Snapshot(model.Question{At: time.Now()})
			if t := snap.Targets[0]; t.Kind == "" {
				return jobError{fmt.Errorf("%s: %s", t.ID, t.Cause)}
			}
			return printTable(batch.OriginTable(catalog, snap))
		},
	}
	connection.registerTimeout(cmd)
	connection.register(cmd.Flags())
	acceptNoLocal(cmd)
	return cmd
}

const enginesHelp = `Show which fields each engine gives, your own included.

To add a server that llmtop does not know, list its series with "llmtop raw TARGET",
and map them to fields in an engine file, ~/.config/llmtop/engines/NAME.yaml:

  name: myserver
  recognise: myserver_active_requests
  fields:
    running: myserver_active_requests
    output_tokens_per_second: myserver_tokens_total{kind="output"}

"llmtop fields TARGET" then shows what it makes of them. docs/engine-files.md has every key.`

func enginesCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "engines",
		Short: "Show which fields each engine gives, your own included",
		Long:  enginesHelp,
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			catalog, err := loadCatalog()
			if err != nil {
				return err
			}
			var rows [][]string
			for _, subject := range []model.Subject{model.OfInstance, model.OfGPU, model.OfHost} {
				rows = append(append(rows, batch.EngineTable(catalog, subject)...), nil)
			}
			return printTable(append(rows, []string{batch.EngineLegend + " Your own files go in " + configPath("engines") + "."}))
		},
	}
}

func themesCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "themes",
		Short: "List the themes, your own included",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			all, loadErr := themes.Load(configPath("themes"))
			var rows [][]string
			for _, t := range all {
				rows = append(rows, []string{t.Name(), t.Description()})
			}
			if err := printTable(rows); err != nil {
				return err
			}
			return loadErr
		},
	}
}

func manCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "man",
		Short:   "Print the man page",
		Example: "  llmtop man | man -l -",
		Args:    cobra.NoArgs,
		Hidden:  true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if _, err := fmt.Fprint(cmd.OutOrStdout(), manpage.Of(cmd.Root())); err != nil {
				return jobError{err}
			}
			return nil
		},
	}
}
