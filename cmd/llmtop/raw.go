package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"
)

func rawCommand() *cobra.Command {
	var connection connectionFlags
	cmd := &cobra.Command{
		Use:     "raw TARGET",
		Short:   "Print one page in prom2json's JSON form",
		Example: `  llmtop raw gpu1:8000 | jq '.[] | select(.name == "vllm:num_requests_running")'`,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			catalog, err := loadCatalog()
			if err != nil {
				return err
			}
			pool, err := connection.pool(catalog, args[0])
			if err != nil {
				return err
			}
			skipped, err := pool.WriteRaw(cmd.Context(), os.Stdout)
			if err != nil {
				return jobError{err}
			}
			if skipped > 0 {
				warn(fmt.Sprint("lines that could not be read and are left out: ", skipped))
			}
			return nil
		},
	}
	connection.registerTimeout(cmd)
	connection.register(cmd.Flags())
	acceptNoLocal(cmd)
	return cmd
}
