package main

import (
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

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
	return &cobra.Command{
		Use:   "fields",
		Short: "List the fields that --columns, --sort, --filter and JSON use",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			catalog, err := loadCatalog()
			if err != nil {
				return err
			}
			rows := [][]string{{"FIELD", "KIND", "UNIT", "FLEET", "MEASURED", "MEANING"}}
			for _, c := range catalog.Columns() {
				if c.Field == nil {
					rows = append(rows, []string{c.Name(), "text", "-", "-", "-", c.Help()})
				}
			}
			for _, f := range catalog.Fields() {
				rows = append(rows, []string{f.Name, string(f.Kind), string(f.Unit), string(f.Combine), string(f.Where), f.Help})
			}
			rows = append(rows, nil, []string{"A distribution takes .mean, .count, .max or any percentile, as in ttft.p99.9."})
			return printTable(rows)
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
