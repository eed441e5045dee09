package main

import (
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/llmtop/llmtop/internal/dev/truth"
	"github.com/llmtop/llmtop/model"
)

// trial is a recording of one server under light traffic, with what it did when it was then saturated.
type trial struct {
	name            string
	samples         []model.Sample
	tokens          float64
	limitedBy       string
	withinObjective float64 // requests a second, or NaN if no sweep was made
}

// readTrials reads the recordings that a folder's truth.tsv names.
func readTrials(catalog *model.Catalog, folder string) (trials []trial, err error) {
	text, err := os.ReadFile(filepath.Join(folder, "truth.tsv"))
	if err != nil {
		return nil, fmt.Errorf("%w; run this in the repository's root, or name folders", err)
	}
	table := csv.NewReader(strings.NewReader(string(text)))
	table.Comma, table.FieldsPerRecord = '\t', 4
	rows, err := table.ReadAll()
	if err != nil || len(rows) < 2 {
		return nil, errors.Join(fmt.Errorf("%s/truth.tsv needs a header and a row of four columns for each recording", folder), err)
	}
	for _, row := range rows[1:] {
		t := trial{name: row[0], limitedBy: row[2]}
		var errTokens, errRate, errSamples error
		t.tokens, errTokens = strconv.ParseFloat(row[1], 64)
		t.withinObjective, errRate = strconv.ParseFloat(row[3], 64)
		t.samples, errSamples = truth.Samples(catalog, filepath.Join(folder, t.name+".llmtop"))
		if err := errors.Join(errTokens, errRate, errSamples); err != nil {
			return nil, err
		}
		trials = append(trials, t)
	}
	return trials, nil
}

type result struct {
	trial
	capacity       *model.Capacity
	objectiveError float64
}

// run plays the trial as if it had been scraped only so often.
func (t trial) run(catalog *model.Catalog, interval time.Duration) result {
	store := model.NewStore(catalog, model.DefaultHistorySize)
	var last time.Time
	for _, sample := range t.samples {
		if sample.End.Sub(last) > interval-time.Second/2 {
			sample.Interval, last = interval, sample.End
			store.Add(sample)
		}
	}
	objectives, _ := catalog.Objectives("ttft=1s") // it is valid
	in := store.Snapshot(model.Question{At: last, Objectives: objectives}).Instances[0]
	rate := in.Value(catalog.MustColumn("objective_requests_per_second")).Number
	return result{trial: t, capacity: in.Capacity(), objectiveError: rate/t.withinObjective - 1}
}

func (r result) rateError() float64 { return r.capacity.OutputTokens.Likely/r.tokens - 1 }

func (r result) width() float64 { return r.capacity.OutputTokens.High / r.capacity.OutputTokens.Low }

func (r result) holds() bool {
	return r.capacity.OutputTokens.Low <= r.tokens && r.tokens <= r.capacity.OutputTokens.High
}

func (r result) String() string {
	if r.capacity.Unknown != "" {
		return fmt.Sprintf("| `%s` | %.0f | unknown: %s | | | | |", r.name, r.tokens, r.capacity.Unknown)
	}
	holds, limit, objective := "yes", r.limitedBy, ""
	if !r.holds() {
		holds = "no"
	}
	if got := string(r.capacity.LimitedBy); got != r.limitedBy {
		limit = got + ", wrongly"
	}
	if !math.IsNaN(r.objectiveError) {
		objective = fmt.Sprintf("%+.0f%%", 100*r.objectiveError)
	}
	const row = "| `%s` | %.0f | %+.0f%% | %.2f | %s | %s | %s |"
	return fmt.Sprintf(row, r.name, r.tokens, 100*r.rateError(), r.width(), holds, limit, objective)
}
