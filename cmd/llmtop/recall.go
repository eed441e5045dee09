package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/llmtop/llmtop/internal/monitor"
	"github.com/llmtop/llmtop/internal/text/config"
	"github.com/llmtop/llmtop/internal/text/flagerr"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/ui"
)

// recallFlags say where the live dashboard looks for the past of its targets.
type recallFlags struct {
	past   string
	noPast bool
}

func (f *recallFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.past, "past", "", "open with the history in this recorder's `folder` (default: where llmtop record writes)")
	cmd.Flags().BoolVar(&f.noPast, "no-past", false, "open with no recorded history")
}

// recall is the recordings to try, in order.
type recall struct {
	paths   []string
	isNamed bool // the user expects a past, and is told if there is none
}

// find takes the path that the dashboard itself records to, if any.
func (f *recallFlags) find(file *config.File, recordsTo string) (recall, error) {
	if f.noPast {
		return recall{}, nil
	}
	if f.past != "" {
		if _, err := os.Stat(f.past); err != nil {
			return recall{}, flagerr.Wrap("past", fmt.Errorf("%w; name the folder that llmtop record writes to", err))
		}
		return recall{paths: []string{f.past}, isNamed: true}, nil
	}
	paths := []string{recordsTo, recordersPath(file), stateFolder()}
	isMissing := func(path string) bool {
		_, err := os.Stat(path)
		return err != nil
	}
	return recall{paths: slices.DeleteFunc(slices.Compact(paths), isMissing)}, nil
}

// neighbour is where a recorder of the same targets would write.
func (f *recallFlags) neighbour(file *config.File) string { return cmp.Or(f.past, recordersPath(file)) }

// recordersPath is where llmtop record writes if it is given no -o.
func recordersPath(file *config.File) string {
	for _, s := range file.Settings {
		if s.Flag == "output" && len(s.Values) > 0 {
			return s.Values[len(s.Values)-1]
		}
	}
	return stateFolder()
}

// start must come before the monitor's.
func (r recall) start(ctx context.Context, m *monitor.Monitor) (warnings []ui.Warning) {
	if len(r.paths) == 0 {
		return nil
	}
	done := m.Recall(ctx, r.paths)
	if !r.isNamed {
		return nil
	}
	var trouble atomic.Value
	trouble.Store("")
	go func() {
		if err := <-done; err != nil {
			trouble.Store(model.Printable(err.Error()))
		}
	}()
	return []ui.Warning{{About: "llmtop", Text: func() string { return trouble.Load().(string) }}}
}
