package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/llmtop/llmtop/internal/monitor"
	"github.com/llmtop/llmtop/internal/report"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/scrape"
	"github.com/llmtop/llmtop/themes"
	"github.com/llmtop/llmtop/ui"
)

func watchTargets(cmd *cobra.Command, flags *watchFlags, args []string) error {
	if len(args) == 0 {
		return errors.New("name a server to watch, as in `llmtop 8000` or `llmtop gpu1:8000 gpu2:8000`, or try `llmtop demo`")
	}
	targets, err := scrape.ParseTargets(args)
	if err != nil {
		if commands := cmd.SuggestionsFor(args[0]); len(commands) > 0 && args[0] != "" {
			return fmt.Errorf("%w; or did you mean `llmtop %s`?", err, commands[0])
		}
		return err
	}
	w, err := newWatch(cmd, flags)
	if err != nil {
		return err
	}
	if err := assignGPUs(targets, flags.gpus); err != nil {
		return err
	}
	if !slices.ContainsFunc(targets, func(t scrape.Target) bool { return !t.Saved() }) {
		// Saved pages never change, and one may still be on its way through a pipe.
		w.saved, w.watchFirst = true, 0
		if w.batch {
			w.iterations = max(w.iterations, 1)
		}
	}
	if !flags.noLocal {
		sources, stop := localSources(targets, flags.interval.value)
		defer stop()
		targets = append(targets, sources...)
	}
	return w.run(cmd.Context(), w.monitor(targets))
}

// watch is a checked set of flags, ready to run.
type watch struct {
	view
	flags  *watchFlags
	scrape scrape.Options
	themes []themes.Theme
	batch  bool
	saved  bool // every target is a saved page
}

func newWatch(cmd *cobra.Command, flags *watchFlags) (*watch, error) {
	catalog, err := loadCatalog()
	if err != nil {
		return nil, err
	}
	w := &watch{flags: flags}
	w.batch = flags.batch || flags.json || flags.csv || flags.once || !term.IsTerminal(int(os.Stdout.Fd())) || os.Getenv("TERM") == "dumb"
	if w.view, err = flags.view(cmd, catalog); err != nil {
		return nil, err
	}
	if w.scrape, err = flags.connection.options(catalog); err != nil {
		return nil, err
	}
	w.scrape.Interval = flags.interval.value
	if !w.batch || flags.theme != "" {
		w.themes, err = loadThemes(flags.theme)
	}
	return w, err
}

func (w *watch) monitor(targets []scrape.Target) *monitor.Monitor {
	return monitor.New(targets, w.scrape, int(w.flags.historySize))
}

func (w *watch) run(ctx context.Context, m *monitor.Monitor) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	m.Start(ctx)
	var err error
	if w.batch {
		schedule := report.Schedule{Question: w.question, Frames: w.iterations, WatchFirst: w.watchFirst}
		if w.saved {
			schedule.Patience = w.scrape.Timeout
		}
		err = report.NewWriter(os.Stdout, w.Options).Follow(ctx, m, schedule)
	} else {
		err = w.dashboard(ctx, m)
	}
	if err != nil {
		return jobError{err}
	}
	return nil
}

func (w *watch) dashboard(ctx context.Context, m *monitor.Monitor) error {
	if w.iterations > 0 {
		var stop context.CancelFunc
		ctx, stop = context.WithTimeout(ctx, time.Duration(w.iterations)*m.Interval())
		defer stop()
	}
	var order model.Order
	if w.Sort != nil {
		order = *w.Sort
	} else if len(w.Columns) == 0 {
		order = model.Order{Column: w.Catalog.MustColumn("waiting"), Descending: true} // trouble first
	}
	theme := w.flags.theme
	if theme == "" {
		theme = w.themes[0].Name()
	}
	return ui.Run(ctx, ui.Options{
		Source: m, Catalog: w.Catalog, Question: w.question, Columns: w.Columns, Sort: order, Filter: w.Filter,
		Themes: w.themes, Theme: theme, Location: w.Location,
		ASCII: w.flags.ascii || !localeIsUTF8(), NoColor: os.Getenv("NO_COLOR") != "", NoMouse: w.flags.noMouse,
	})
}
