package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/llmtop/llmtop/internal/demo"
)

type demoFlags struct {
	watchFlags
	instances int
	seed      uint64
	serve     bool
}

func demoCommand() *cobra.Command {
	var flags demoFlags
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Watch a simulated fleet",
		Long:  "Simulates a fleet of vLLM, SGLang, Furnace and llama.cpp servers on loopback, and watches it as it would any other.",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return runDemo(cmd, &flags) },
	}
	cmd.Flags().IntVar(&flags.instances, "instances", 12, "`number` of servers")
	cmd.Flags().Uint64Var(&flags.seed, "seed", 1, "the same `number` gives the same traffic")
	cmd.Flags().BoolVar(&flags.serve, "serve", false, "only serve the fleet, and print its URLs")
	flags.register(cmd)
	flags.registerLive(cmd)
	return cmd
}

func runDemo(cmd *cobra.Command, flags *demoFlags) error {
	if flags.instances < 1 || flags.instances > 20_000 {
		return errors.New("--instances must be from 1 to the limit of 20,000 targets")
	}
	options, err := flags.scrapeOptions(flags.interval.value)
	if err != nil {
		return err
	}
	w, err := newWatch(cmd, &flags.watchFlags, options.Catalog)
	if err != nil {
		return err
	}
	ctx := cmd.Context()
	fleet, err := demo.Serve(ctx, flags.instances, flags.seed)
	if err != nil {
		return jobError{err}
	}
	if flags.serve {
		fmt.Println(strings.Join(fleet.URLs, "\n"))
		fmt.Fprintln(os.Stderr, "llmtop: these servers are simulated; press Ctrl-C to stop them")
		<-ctx.Done()
		return nil
	}
	targets, err := fleet.Targets()
	if err != nil {
		return jobError{err}
	}
	m, err := w.monitor(targets, options)
	if err != nil {
		return err
	}
	fleet.ScrapePast(ctx, targets, options, m.Add)
	return w.run(ctx, m)
}
