package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/llmtop/llmtop/internal/dev/truth"
	"github.com/llmtop/llmtop/internal/verdict/diagnose"
	"github.com/llmtop/llmtop/model"
)

// incident is a recording with a scrape every second, and the faults that it is known to hold.
type incident struct {
	name    string
	samples []model.Sample
	faults  []truth.Fault
}

// load reads each NAME.llmtop that matches a pattern, with its NAME.tsv.
func load(catalog *model.Catalog, folder, pattern string) (all []incident, err error) {
	paths, err := filepath.Glob(filepath.Join(folder, pattern+".llmtop"))
	if err != nil {
		return nil, err
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("%s has no %s.llmtop; run this in the repository's root, or give -folder", folder, pattern)
	}
	for _, path := range paths {
		base := strings.TrimSuffix(path, ".llmtop")
		in := incident{name: filepath.Base(base)}
		if in.faults, err = truth.Read(base + ".tsv"); err != nil {
			return nil, err
		}
		if in.samples, err = truth.Samples(catalog, path); err != nil {
			return nil, err
		}
		all = append(all, in)
	}
	return all, nil
}

func (in incident) begins() time.Time { return in.samples[0].Start }
func (in incident) ends() time.Time   { return in.samples[len(in.samples)-1].End }

// watch is one way in which llmtop might have watched an incident.
type watch struct {
	from, until time.Time
	interval    time.Duration
	stagger     time.Duration // between one target's scrape and the next target's
}

// scrapes returns the samples that the watch would have had. A scrape that got no answer is stood in for
// by the recorded one that was under way at the time.
func (w watch) scrapes(all []model.Sample) (kept []model.Sample) {
	due := map[string]time.Time{}
	for _, sample := range all {
		id := sample.Target.ID
		if _, isKnown := due[id]; !isKnown {
			due[id] = w.from.Add(time.Duration(len(due)) * w.stagger % w.interval)
		}
		if sample.End.Before(due[id]) || sample.End.After(w.until) {
			continue
		}
		if w.interval > sample.Interval {
			if sample.State != model.Up && sample.Start.Before(due[id]) {
				sample.Start, sample.End = due[id], due[id].Add(sample.End.Sub(sample.Start))
			}
			sample.Interval = w.interval
			due[id] = due[id].Add(sample.End.Sub(due[id]).Truncate(w.interval) + w.interval)
		}
		kept = append(kept, sample)
	}
	slices.SortStableFunc(kept, func(a, b model.Sample) int { return a.End.Compare(b.End) })
	return kept
}

func (in incident) play(catalog *model.Catalog, w watch) (log truth.Log) {
	store := diagnose.New(model.NewStore(catalog, model.DefaultHistorySize), catalog, diagnose.Options{OnChange: log.Note})
	for _, sample := range w.scrapes(in.samples) {
		store.Add(sample)
	}
	return log
}
