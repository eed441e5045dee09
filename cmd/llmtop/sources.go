package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/llmtop/llmtop/internal/local"
	"github.com/llmtop/llmtop/scrape"
)

// sourceFlags say what is scraped, and how.
type sourceFlags struct {
	connection connectionFlags
	noLocal    bool
	gpus       []string
}

func (f *sourceFlags) registerCommon(cmd *cobra.Command) {
	f.connection.registerTimeout(cmd)
	cmd.Flags().BoolVar(&f.noLocal, "no-local", false, "leave this machine's GPUs and processes alone")
}

// register adds the flags that have a meaning only with the user's own targets.
func (f *sourceFlags) register(cmd *cobra.Command) {
	f.connection.register(cmd)
	cmd.Flags().StringArrayVar(&f.gpus, "gpus", nil, "say which GPUs a server uses, as `TARGET=0,1` or TARGET=UUID")
}

func (f *sourceFlags) targets(cmd *cobra.Command, args []string) ([]scrape.Target, error) {
	if len(args) == 0 {
		return nil, fmt.Errorf("name a server, as in `%s 8000` or `%[1]s gpu1:8000 gpu2:8000`, or try `llmtop demo`", cmd.CommandPath())
	}
	if slices.Contains(args, "-") && term.IsTerminal(int(os.Stdin.Fd())) {
		return nil, errors.New("- reads a page from standard input, which is the terminal; pipe one in, as in `curl -s HOST/metrics | llmtop -`")
	}
	targets, err := scrape.ParseTargets(args)
	if err == nil {
		return targets, assignGPUs(targets, f.gpus)
	}
	if commands := cmd.SuggestionsFor(args[0]); len(commands) > 0 && args[0] != "" {
		return nil, fmt.Errorf("%w; or did you mean `llmtop %s`?", err, commands[0])
	}
	return nil, err
}

// withLocalSources adds readers of this machine's GPUs and processes, if any target is on it.
func (f *sourceFlags) withLocalSources(targets []scrape.Target, interval time.Duration) (all []scrape.Target, stop func()) {
	options := local.Options{Root: cmp.Or(os.Getenv("LLMTOP_ROOT"), "/"), Interval: interval}
	for _, t := range targets {
		if port, isLocal := t.LocalPort(); isLocal && !slices.Contains(options.Ports, port) {
			options.Ports = append(options.Ports, port)
		}
	}
	if len(options.Ports) == 0 || f.noLocal {
		return targets, func() {}
	}
	found, stop := local.Open(options)
	for _, source := range found {
		targets = append(targets, scrape.Source(source.Name, source.Read))
	}
	return targets, stop
}

var gpuList = regexp.MustCompile(`^(\d{1,4}|[\w:.-]{8,})(,(\d{1,4}|[\w:.-]{8,}))*$`)

// assignGPUs applies the values of --gpus.
func assignGPUs(targets []scrape.Target, assignments []string) error {
	for _, assignment := range assignments {
		cut := strings.LastIndex(assignment, "=")
		if cut < 1 || !gpuList.MatchString(assignment[cut+1:]) {
			return errors.New("--gpus: write a target, =, and its GPUs' indexes or UUIDs, as in gpu1:8000=0,1")
		}
		id := assignment[:cut]
		if parsed, err := scrape.ParseTargets([]string{id}); err == nil && !slices.ContainsFunc(targets, func(t scrape.Target) bool { return t.ID() == id }) {
			id = parsed[0].ID()
		}
		i := slices.IndexFunc(targets, func(t scrape.Target) bool { return t.ID() == id })
		if i < 0 {
			return fmt.Errorf("--gpus: no target matches the one before =%s; give its name if it has one, else write it as you did", assignment[cut+1:])
		}
		targets[i] = targets[i].WithGPUs(strings.Split(assignment[cut+1:], ","))
	}
	return nil
}
