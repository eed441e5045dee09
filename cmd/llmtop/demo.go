package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/llmtop/llmtop/internal/sim"
	"github.com/llmtop/llmtop/internal/sim/demo"
	"github.com/llmtop/llmtop/internal/text/flagerr"
	"github.com/llmtop/llmtop/model"
)

const demoObjective = "ttft=1s@99%"

type demoFlags struct {
	watchFlags
	instances int
	seed      uint64
	serve     bool
	scenario  string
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
	cmd.Flags().IntVar(&flags.instances, "instances", 12, "`number` of servers; 3 with --scenario")
	cmd.Flags().Uint64Var(&flags.seed, "seed", 1, "the same `number` gives the same traffic")
	cmd.Flags().BoolVar(&flags.serve, "serve", false, "only serve the fleet, and print its URLs")
	cmd.Flags().StringVar(&flags.scenario, "scenario", "", "show one cause of trouble, by the `name` of its finding")
	_ = cmd.RegisterFlagCompletionFunc("scenario", cobra.FixedCompletions(sim.Scenarios(), cobra.ShellCompDirectiveNoFileComp))
	flags.register(cmd)
	flags.registerLive(cmd)
	return cmd
}

// applyScenario checks the scenario's name and sets the defaults that go with it.
func (f *demoFlags) applyScenario(cmd *cobra.Command) error {
	if f.scenario == "" {
		return nil
	}
	if names := sim.Scenarios(); !slices.Contains(names, f.scenario) {
		return fmt.Errorf("unknown scenario %q%s; choose from %s", f.scenario, model.Suggest(f.scenario, names), strings.Join(names, ", "))
	}
	if !cmd.Flags().Changed("instances") {
		f.instances = 3
	}
	if objective := sim.Objective(f.scenario); objective != "" && !cmd.Flags().Changed("slo") {
		f.checks.slo = []string{objective}
	}
	return nil
}

func runDemo(cmd *cobra.Command, flags *demoFlags) error {
	if err := flags.applyScenario(cmd); err != nil {
		return err
	}
	// Simulated trouble must not page anyone through the config.
	if !cmd.Flags().Changed("record") { // nor go where the config records
		flags.record = ""
	}
	if !cmd.Flags().Changed("listen") {
		flags.listen = ""
	}
	if !cmd.Flags().Changed("webhook") {
		flags.notify.webhooks = nil
	}
	if !cmd.Flags().Changed("alertmanager") {
		flags.notify.alertmanagers = nil
	}
	if flags.instances < 1 || flags.instances > 20_000 {
		return flagerr.New("instances", "must be from 1 to the limit of 20,000 targets")
	}
	options, err := flags.scrapeOptions(flags.interval.value)
	if err != nil {
		return err
	}
	w, err := newWatch(cmd, &flags.watchFlags, options.Catalog)
	if err != nil {
		return err
	}
	if flags.scenario == "" && !w.batch && len(w.question.Objectives) == 0 {
		// Only to be shown: as a check it would add a finding to the story's one.
		if w.question.Objectives, err = options.Catalog.Objectives(demoObjective); err != nil {
			return err
		}
	}
	ctx := cmd.Context()
	fleet, err := demo.Serve(ctx, sim.Options{Instances: flags.instances, Seed: flags.seed, Scenario: flags.scenario, OneStory: true})
	if err != nil {
		return jobError{err}
	}
	if flags.serve {
		fmt.Println(strings.Join(fleet.URLs, "\n"))
		say("these servers are simulated; press Ctrl-C to stop them")
		<-ctx.Done()
		return nil
	}
	targets, err := fleet.Targets()
	if err != nil {
		return jobError{err}
	}
	w.recording.Simulated = true
	m, err := w.monitor(targets, options, nil)
	if err != nil {
		return err
	}
	w.prelude = func(ctx context.Context) { fleet.ScrapePast(ctx, targets, options, m.Add) }
	return w.run(ctx, m)
}
