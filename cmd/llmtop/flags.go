package main

import (
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/llmtop/llmtop/internal/output/batch"
	"github.com/llmtop/llmtop/internal/text/flagerr"
	"github.com/llmtop/llmtop/internal/verdict/diagnose"
	"github.com/llmtop/llmtop/model"
)

// watchFlags are the flags of the commands that watch servers.
type watchFlags struct {
	interval, window, rateWindow spanFlag
	historySize                  sizeFlag
	percentiles                  percentilesFlag

	batch, json, csv, once bool
	iterations             int

	columns               []string
	sort, filter, groupBy string

	theme               string
	ascii, utc, noMouse bool

	record    string
	recall    recallFlags
	retention retentionFlags
	checks    checkFlags
	notify    notifyFlags
	listen    listenFlag
	sourceFlags
}

func (f *watchFlags) register(cmd *cobra.Command) {
	f.interval = spanFlag{value: time.Second, least: shortest}
	f.window = spanFlag{value: model.DefaultWindow, least: shortest, allowAll: true}
	f.rateWindow = spanFlag{value: model.DefaultRateWindow, least: shortest}
	f.historySize = model.DefaultHistorySize

	set := cmd.Flags()
	set.SortFlags = false
	set.VarP(&f.interval, "interval", "d", "time between scrapes and frames; a bare number is seconds")
	set.VarP(&f.window, "window", "w", "span of percentiles, ratios and request rates; all: since the server started")
	set.Var(&f.rateWindow, "rate-window", "span of token rates")
	f.percentiles.register(cmd)
	set.BoolVarP(&f.batch, "batch", "b", false, "print a plain table each interval (the default when output is not a terminal)")
	set.BoolVar(&f.json, "json", false, "batch, as JSON Lines")
	set.BoolVar(&f.csv, "csv", false, "batch, as CSV")
	set.IntVarP(&f.iterations, "iterations", "n", 0, "stop after this many `frames`")
	set.BoolVar(&f.once, "once", false, "-b -n 1; with a --window, watch that long first")
	set.StringSliceVar(&f.columns, "columns", nil, "`fields` to show, such as running,ttft.p99.9")
	set.StringVar(&f.sort, "sort", "", "`field` to sort by, highest first; +field for lowest first")
	set.StringVar(&f.filter, "filter", "", "list only instances that match this `text`, or a comparison such as 'waiting>0'")
	set.StringVar(&f.groupBy, "group-by", "", "group instances by model, engine, host or any `label`")
	f.checks.register(cmd)
	f.prices.register(set)
	set.StringVar(&f.theme, "theme", "", "`name` of the colours; llmtop themes lists them")
	set.BoolVar(&f.ascii, "ascii", false, "draw with ASCII only")
	set.BoolVar(&f.utc, "utc", false, "show times in UTC")
	set.BoolVar(&f.noMouse, "no-mouse", false, "leave the mouse to the terminal")
	set.Var(&f.historySize, "history-size", "memory for history, over all targets")
}

// registerLive adds the flags that have no meaning for a recording.
func (f *watchFlags) registerLive(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.record, "record", "", "also record to this `path`, a new file or a folder")
	f.retention.register(cmd)
	f.notify.register(cmd)
	f.listen.register(cmd)
	f.registerCommon(cmd)
}

// view is what the flags ask to be shown, checked against the catalog.
type view struct {
	batch.Options
	question   model.Question
	checks     diagnose.Checks
	iterations int
	watchFirst time.Duration
}

func (f *watchFlags) view(cmd *cobra.Command, catalog *model.Catalog) (view, error) {
	v := view{
		Options:    batch.Options{Catalog: catalog, Location: zone(f.utc), Warn: warn},
		question:   model.Question{Window: f.window.value, RateWindow: f.rateWindow.value, Percentiles: f.percentiles.value()},
		iterations: f.iterations,
	}
	switch changed := cmd.Flags().Changed; {
	case f.json && f.csv:
		return v, flagerr.New("json", "and --csv cannot go together; choose one")
	case changed("iterations") && f.iterations < 1:
		return v, flagerr.New("iterations", "must be at least 1; leave it out to run until stopped")
	case f.once && f.iterations > 1:
		return v, flagerr.New("once", "means --iterations 1; give only one of them")
	case f.once && changed("window"):
		v.watchFirst = max(f.window.value, 0)
	}
	if f.once {
		v.iterations = 1
	}
	if f.json {
		v.Format = batch.JSON
	} else if f.csv {
		v.Format = batch.CSV
	}
	var err error
	if v.checks, err = f.checks.options(catalog); err != nil {
		return v, err
	}
	v.question.Objectives, v.Rules = v.checks.Objectives, v.checks.Alerts
	return v, f.readColumns(&v)
}

func (f *watchFlags) readColumns(v *view) (err error) {
	for _, name := range strings.Fields(strings.Join(f.columns, " ")) {
		column, err := v.Catalog.Column(name)
		if err != nil {
			return flagerr.Wrap("columns", err)
		}
		v.Columns = append(v.Columns, column)
	}
	if f.sort != "" {
		order, err := v.Catalog.Order(f.sort)
		if err != nil {
			return flagerr.Wrap("sort", err)
		}
		v.Sort = &order
	}
	v.Filter, v.question.GroupBy, err = readSelection(v.Catalog, f.filter, f.groupBy)
	return err
}

func readSelection(catalog *model.Catalog, filterText, groupName string) (filter model.Filter, groupBy model.Column, err error) {
	if groupName != "" {
		if groupBy, err = catalog.GroupBy(groupName); err != nil {
			return filter, groupBy, flagerr.Wrap("group-by", err)
		}
	}
	if filter, err = catalog.Filter(filterText); err != nil {
		err = flagerr.Wrap("filter", err)
	}
	return filter, groupBy, err
}

// acceptNoLocal lets scripts pass the flag to every command, those that never read this machine too.
func acceptNoLocal(cmd *cobra.Command) {
	cmd.Flags().Bool("no-local", false, "")
	cmd.Flags().Lookup("no-local").Hidden = true
}

func zone(utc bool) *time.Location {
	if utc {
		return time.UTC
	}
	return time.Local
}

// registerScrapeInterval adds --interval to a command that shows no frames.
func registerScrapeInterval(cmd *cobra.Command, interval *spanFlag) {
	*interval = spanFlag{value: time.Second, least: shortest}
	cmd.Flags().VarP(interval, "interval", "d", "time between scrapes; a bare number is seconds")
}
