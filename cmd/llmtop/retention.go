package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/llmtop/llmtop/internal/past/record"
	"github.com/llmtop/llmtop/internal/text/flagerr"
)

// retentionFlags say what a folder of recordings keeps. Every command that can write to one has them.
type retentionFlags struct {
	keep, fullDetail spanFlag
	maxSize          sizeFlag
}

func (f *retentionFlags) register(cmd *cobra.Command) {
	f.keep = spanFlag{value: record.DefaultKeep, least: time.Second}
	f.fullDetail = spanFlag{value: record.DefaultFullDetail, least: time.Second}
	f.maxSize = record.DefaultMaxSize
	set := cmd.Flags()
	set.Var(&f.keep, "keep", "in a folder of recordings, delete data that is older")
	set.Var(&f.fullDetail, "full-detail", "in a folder of recordings, thin data that is older to one sample a minute")
	set.Var(&f.maxSize, "max-size", "the most that a folder of recordings may hold; it wins over --keep")
}

// options checks the flags against the path that is recorded to, which is empty if there is none.
func (f *retentionFlags) options(cmd *cobra.Command, path string) (record.Options, error) {
	o := record.Options{
		Retention: record.Retention{Keep: f.keep.value, FullDetail: f.fullDetail.value, MaxSize: int64(f.maxSize)},
		Log:       logWithTime,
	}
	if !record.IsFolder(path) {
		for _, name := range []string{"keep", "full-detail", "max-size"} {
			if cmd.Flags().Changed(name) {
				return o, flagerr.New(name, "goes with a folder; record to a path that ends in /")
			}
		}
		return o, nil
	}
	// Whoever writes --keep 30 most likely means days, and would lose them all.
	spareIfBare := func(name string, span spanFlag) {
		if span.isBare {
			o.SpareEarlierRuns = true
			warn(fmt.Sprintf("--%s %g has no unit, and is read as seconds; write %[2]gd for days, or %[2]gs. "+
				"Until then, files of earlier runs are neither thinned nor deleted for their age", name, span.value.Seconds()))
		}
	}
	spareIfBare("keep", f.keep)
	spareIfBare("full-detail", f.fullDetail)
	return o, nil
}
