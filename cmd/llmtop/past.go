package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/llmtop/llmtop/internal/past/replay"
	"github.com/llmtop/llmtop/internal/source/promapi"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/scrape"
)

const sourceHelp = `A SOURCE is a recording, a folder of recordings or of saved pages, or a prom+ URL; by default, the folder that llmtop record writes to.
A time is 03:00, '2026-12-24 03:00', RFC 3339, or -15m or 2d for so long before the recording's end.`

// rangeFlags pick a range of a recording.
type rangeFlags struct{ from, to string }

func (f *rangeFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.from, "from", "", "the `time` to start at")
	cmd.Flags().StringVar(&f.to, "to", "", "the `time` to end at")
}

func (f *rangeFlags) in(player *replay.Player, zone *time.Location) (from, to time.Time, err error) {
	first, last := player.Span()
	from, to, err = replay.ParseRange(f.from, f.to, first, last.In(zone))
	return from.In(zone), to.In(zone), err
}

func sourceOf(args []string) string {
	if len(args) == 0 {
		return stateFolder()
	}
	return args[0]
}

// shownSource leaves out what a URL can hold of secrets.
func shownSource(source string) string {
	if u, err := url.Parse(source); err == nil && strings.HasPrefix(source, promPrefix) {
		return u.Scheme + "://" + u.Host + u.Path
	}
	return source
}

// open opens a source. Of Prometheus it fetches the range, by default the last hour, and pins the range's ends to times.
func (f *rangeFlags) open(ctx context.Context, source string, options scrape.Options, zone *time.Location, budget sizeFlag) (*replay.Player, error) {
	if !strings.HasPrefix(source, promPrefix) {
		if _, err := os.Stat(source); errors.Is(err, fs.ErrNotExist) {
			return nil, jobError{fmt.Errorf("%s does not exist; name a recording, or make one with `llmtop record`", source)}
		}
		player, err := replay.Open(ctx, source, options.Catalog, int(budget))
		return player, failedJob(err)
	}
	server, err := promapi.New(source, options)
	if err != nil {
		return nil, err
	}
	from, to, err := replay.ParseRange(f.from, f.to, time.Unix(0, 0), time.Now().In(zone))
	if err != nil {
		return nil, err
	}
	if f.from == "" {
		from = to.Add(-time.Hour)
	}
	f.from = from.Format(time.RFC3339Nano)
	if f.to != "" {
		f.to = to.Format(time.RFC3339Nano)
	}
	show, done := progress()
	player, err := replay.Import(ctx, shownSource(source), server.Range(ctx, from.Add(-model.DefaultRange-time.Minute), to, show), options.Catalog, int(budget))
	done()
	for _, warning := range server.Warnings() {
		warn(warning)
	}
	if server.Err() != nil && err == nil {
		player.Close()
	}
	return player, failedJob(cmp.Or(server.Err(), err))
}

func failedJob(err error) error {
	if err != nil {
		return jobError{err}
	}
	return nil
}

// progress shows the share of some work that is done, once it has taken a while.
func progress() (show func(share float64), done func()) {
	every, lineEnd, clear := 5*time.Second, "\n", ""
	if term.IsTerminal(int(os.Stderr.Fd())) {
		every, lineEnd, clear = time.Second/4, "\r", strings.Repeat(" ", len("llmtop: reading, 100%"))+"\r"
	}
	next := time.Now().Add(time.Second)
	return func(share float64) {
		if time.Now().After(next) {
			fmt.Fprintf(os.Stderr, "llmtop: reading, %.0f%%%s", 100*share, lineEnd)
			next = time.Now().Add(every)
		}
	}, func() { fmt.Fprint(os.Stderr, clear) }
}
