package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/llmtop/llmtop/internal/monitor"
	"github.com/llmtop/llmtop/internal/past/record"
	"github.com/llmtop/llmtop/internal/verdict/diagnose"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/scrape"
)

type recordFlags struct {
	sourceFlags
	checks                               checkFlags
	notify                               notifyFlags
	output                               string
	interval, duration, keep, fullDetail spanFlag
	maxSize                              sizeFlag
	utc                                  bool
}

func recordCommand(config *configuration) *cobra.Command {
	flags := recordFlags{
		sourceFlags: sourceFlags{config: config},
		duration:    spanFlag{least: shortest}, maxSize: 2 << 30,
		keep: spanFlag{value: 30 * 24 * time.Hour, least: time.Second}, fullDetail: spanFlag{value: 24 * time.Hour, least: time.Second},
	}
	cmd := &cobra.Command{
		Use:   "record [-o PATH] [TARGET...]",
		Short: "Record servers, with no screen",
		Long: `Records servers' raw series, for llmtop replay and llmtop report.

PATH is a new file, or a folder (one that exists, or a path that ends in /), in which files rotate and old data is thinned and deleted.`,
		RunE: func(cmd *cobra.Command, args []string) error { return runRecord(cmd, &flags, args) },
	}
	set := cmd.Flags()
	set.SortFlags = false
	set.StringVarP(&flags.output, "output", "o", "", "`path` to record to (default: the folder $XDG_STATE_HOME/llmtop)")
	registerScrapeInterval(cmd, &flags.interval)
	set.Var(&flags.duration, "duration", "stop after this long")
	set.Lookup("duration").DefValue = "0" // so that help shows none
	set.Var(&flags.keep, "keep", "in a folder, delete data that is older")
	set.Var(&flags.fullDetail, "full-detail", "in a folder, thin data that is older to one sample a minute")
	set.Var(&flags.maxSize, "max-size", "the most that a folder may hold; it wins over --keep")
	set.BoolVar(&flags.utc, "utc", false, "log times in UTC")
	flags.checks.register(cmd)
	flags.notify.register(cmd)
	flags.registerCommon(cmd)
	flags.registerProbe(cmd)
	flags.register(cmd)
	return cmd
}

func runRecord(cmd *cobra.Command, flags *recordFlags, args []string) error {
	time.Local = zone(flags.utc)
	path := cmp.Or(flags.output, stateFolder())
	info, err := os.Stat(path)
	isFolder := err == nil && info.IsDir() || os.IsPathSeparator(path[len(path)-1])
	for _, name := range []string{"keep", "full-detail", "max-size"} {
		if cmd.Flags().Changed(name) && !isFolder {
			return fmt.Errorf("--%s goes with a folder; end the path of -o in /", name)
		}
	}
	sources, options, err := flags.openAll(cmd, args, flags.interval.value)
	if err != nil {
		return err
	}
	defer sources.close()
	checks, err := flags.checks.options(options.Catalog)
	if err != nil {
		return err
	}
	notifier, err := flags.notify.open(flags.config.file, false, true)
	if err != nil {
		return err
	}
	defer notifier.Close() // its log tells what was not delivered
	checks.OnChange = sendTo(notifier)
	recorder, err := record.Create(path, record.Options{
		Catalog: options.Catalog, Keep: flags.keep.value, FullDetail: flags.fullDetail.value, MaxSize: int64(flags.maxSize),
		Objectives: checks.Objectives, Alerts: checks.Alerts,
	})
	if err != nil {
		return jobError{err}
	}

	ctx, stop := context.WithCancel(cmd.Context())
	defer stop()
	if flags.duration.value > 0 {
		time.AfterFunc(flags.duration.value, stop)
	}
	go func() {
		select {
		case <-recorder.Failed():
			stop()
		case <-ctx.Done():
		}
	}()
	fmt.Fprintln(os.Stderr, "llmtop: recording to", path)
	options.Now = monitor.SteadyClock()
	pool := scrape.NewPool(sources.targets, options)
	// A store of its own, so that alerts do not wait for the disk.
	log := &stateLog{states: map[string]model.State{}, store: diagnose.New(model.NewBriefStore(options.Catalog), options.Catalog, checks)}
	sources.attach(pool)
	go warnOf(ctx, pool.Trouble)
	pool.Announce(recorder.Add)
	pool.Run(ctx, func(sample model.Sample) {
		recorder.Add(sample)
		log.note(sample)
	})
	if err := recorder.Close(); err != nil {
		return jobError{err}
	}
	if !log.gaveMetrics {
		return jobError{errors.New("no target gave metrics, so the recording holds only their failures")}
	}
	return nil
}

// stateLog tells when a target stops or starts answering, since nothing else shows it, and looks for findings.
type stateLog struct {
	mu          sync.Mutex
	store       *diagnose.Store
	states      map[string]model.State
	gaveMetrics bool
}

func (l *stateLog) note(sample model.Sample) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.store.Add(sample)
	id := sample.Target.ID
	l.gaveMetrics = l.gaveMetrics || !sample.Target.DevicesOnly && (sample.State == model.Up || sample.State == model.Asleep)
	if was := cmp.Or(l.states[id], model.Up); was != sample.State && (sample.Cause != "" || sample.State == model.Up && was != model.Starting) {
		line := fmt.Sprintf("llmtop: %s %s: %s: %s", sample.End.Format(time.DateTime), id, sample.State, model.Printable(sample.Cause))
		fmt.Fprintln(os.Stderr, strings.TrimSuffix(line, ": "))
	}
	l.states[id] = sample.State
}
