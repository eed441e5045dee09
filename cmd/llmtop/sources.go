package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/llmtop/llmtop/internal/source/discover"
	"github.com/llmtop/llmtop/internal/source/kube"
	"github.com/llmtop/llmtop/internal/source/local"
	"github.com/llmtop/llmtop/internal/source/remote"
	"github.com/llmtop/llmtop/internal/text/config"
	"github.com/llmtop/llmtop/scrape"
)

// sourceFlags say what is scraped, and how.
type sourceFlags struct {
	config     *configuration
	connection connectionFlags
	probe      probeInterval
	noLocal    bool
	fleet      string
	gpus       []string
	kube       kube.Options
}

func (f *sourceFlags) registerCommon(cmd *cobra.Command) {
	f.connection.registerTimeout(cmd)
	cmd.Flags().BoolVar(&f.noLocal, "no-local", false, "leave this machine's GPUs and processes alone")
}

// register adds the flags that have a meaning only with the user's own targets.
func (f *sourceFlags) register(cmd *cobra.Command) {
	set := cmd.Flags()
	set.StringVar(&f.fleet, "fleet", "", "watch the config's fleet of this `name`")
	f.connection.register(set)
	set.StringArrayVar(&f.gpus, "gpus", nil, "say which GPUs a server uses, as `TARGET=0,1` or TARGET=UUID")
	set.StringVar(&f.kube.Kubeconfig, "kubeconfig", "", "`file` for k8s:// targets")
	set.StringVar(&f.kube.Context, "context", "", "`name` of its context")
}

// sources is everything that a run reads. It must be closed.
type sources struct {
	targets []scrape.Target
	finders []namedFinder
	feeds   []scrape.Feed
	labels  []string
	hosts   remote.Hosts
	noLocal bool
}

type namedFinder struct {
	name string
	find scrape.Finder
}

func localRoot() string { return cmp.Or(os.Getenv("LLMTOP_ROOT"), "/") }

// openAll also returns the options to scrape the sources with, whose catalog knows their labels.
func (f *sourceFlags) openAll(cmd *cobra.Command, args []string, interval time.Duration) (*sources, scrape.Options, error) {
	options, err := f.scrapeOptions(interval)
	if err != nil {
		return nil, options, err
	}
	s, err := f.open(cmd, args, options)
	if err == nil {
		options.Catalog = options.Catalog.WithLabels(s.labels, len(s.finders)+len(s.feeds) > 0)
	}
	return s, options, err
}

// open checks the targets of the command line and the chosen fleet; with neither, the config's, or else this machine.
func (f *sourceFlags) open(cmd *cobra.Command, args []string, options scrape.Options) (*sources, error) {
	var given []config.Target
	for _, arg := range args {
		given = append(given, config.Target{URL: arg})
	}
	if f.fleet != "" && (len(args) == 0 || cmd.Flags().Changed("fleet")) {
		fleet, err := f.config.file.Fleet(f.fleet)
		if err != nil {
			return nil, err
		}
		given = append(given, fleet...)
	} else if len(args) == 0 {
		given = f.config.file.Targets
	}
	s := &sources{hosts: remote.Hosts{Interval: options.Interval}, noLocal: f.noLocal}
	switch {
	case len(given) == 0 && f.noLocal:
		return nil, fmt.Errorf("with --no-local, name a server, as in `%s gpu1:8000 gpu2:8000`, or try `llmtop demo`", cmd.CommandPath())
	case len(given) == 0:
		s.finders = []namedFinder{{"this machine", discover.Machine(localRoot())}}
	}
	for _, t := range given {
		err := f.add(s, t, options)
		if commands := cmd.SuggestionsFor(t.URL); err != nil && t.Line > 0 {
			return nil, fmt.Errorf("%s:%d: %w", f.config.file.Path, t.Line, err)
		} else if err != nil && len(commands) > 0 && t.URL != "" {
			return nil, fmt.Errorf("%w; or did you mean `llmtop %s`?", err, commands[0])
		} else if err != nil {
			return nil, err
		}
	}
	var err error
	if s.targets, err = scrape.Distinct(s.targets); err != nil {
		return nil, err
	}
	return s, assignGPUs(s.targets, f.gpus)
}

// allSaved reports whether there are only saved pages, which never change.
func (s *sources) allSaved() bool {
	return len(s.finders)+len(s.feeds) == 0 && !slices.ContainsFunc(s.targets, func(t scrape.Target) bool { return !t.Saved() })
}

// attach gives a pool of the targets all the rest.
func (s *sources) attach(pool *scrape.Pool) {
	for _, f := range s.finders {
		pool.Find(f.name, f.find)
	}
	for _, feed := range s.feeds {
		pool.Follow(feed)
	}
	if !s.noLocal {
		pool.Find("", thisMachine(pool))
	}
}

func (s *sources) close() { s.hosts.Close() }

// thisMachine finds the readers of this machine's GPUs and processes, once some target is on it.
func thisMachine(pool *scrape.Pool) scrape.Finder {
	return func(ctx context.Context, update func([]scrape.Target, error)) {
		for tick := time.Tick(200 * time.Millisecond); len(pool.LocalPorts()) == 0; {
			select {
			case <-tick:
			case <-ctx.Done():
				return
			}
		}
		found, stop := local.Open(local.Options{Root: localRoot(), Ports: pool.LocalPorts, Interval: pool.Interval()})
		defer stop()
		var targets []scrape.Target
		for _, source := range found {
			targets = append(targets, scrape.Source(source.Name, source.Read))
		}
		update(targets, nil)
		<-ctx.Done()
	}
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
