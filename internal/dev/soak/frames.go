//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/llmtop/llmtop/internal/dev/rig"
)

type frame struct {
	Time      time.Time
	Instances []instance
}

type instance struct {
	ID, Engine, State string
	Sampled           time.Time
	Output            float64 `json:"output_tokens_per_second"`
	Requests          float64 `json:"requests_per_second"`
	figures
}

// figures are compared with a replay's. Those of the long window are not, since a small history holds its start only in coarser segments.
type figures struct {
	Restarts    int
	Running     float64
	OutputTotal float64 `json:"output_tokens_total"`
	Input       float64 `json:"input_tokens_per_second"`
}

// sample names one good scrape.
type sample struct {
	target string
	end    int64
}

// peakOf names a rate of an engine's servers, either the calm ones or the others.
type peakOf struct {
	engine, rate string
	calm         bool
}

type peak struct {
	value float64
	where string
}

// frames takes in the output of --json, and keeps what the checks need.
type frames struct {
	lines
	count     int
	negatives []string // the first of each frame that has any
	peaks     map[peakOf]peak
	states    map[string]int
	restarts  map[string]int
	lastUp    map[string]time.Time // by target
	shown     map[sample]figures
}

func newFrames() *frames {
	f := &frames{
		peaks:    map[peakOf]peak{},
		states:   map[string]int{},
		restarts: map[string]int{},
		lastUp:   map[string]time.Time{},
		shown:    map[sample]figures{},
	}
	f.each = f.read
	return f
}

// No field has a sign, so this finds a negative one at any depth.
var negativeNumber = regexp.MustCompile(`[:,\[]-\d`)

func (f *frames) read(line []byte) {
	var now frame
	rig.Check(json.Unmarshal(line, &now))
	f.count++
	at := now.Time.Format(time.TimeOnly)
	if found := negativeNumber.FindIndex(line); found != nil {
		f.negatives = append(f.negatives, fmt.Sprintf("%s at %s", line[max(found[0]-40, 0):found[1]], at))
	}
	for _, in := range now.Instances {
		f.states[in.State]++
		f.restarts[in.ID] = in.Restarts
		if in.State == "up" {
			target, _, _ := strings.Cut(in.ID, "#")
			f.lastUp[target] = now.Time
			f.shown[sample{target: target, end: in.Sampled.UnixMilli()}] = in.figures
		}
		for rate, value := range map[string]float64{"output tokens": in.Output, "input tokens": in.Input, "requests": in.Requests} {
			of := peakOf{engine: in.Engine, rate: rate, calm: strings.HasPrefix(in.ID, calmPrefix)}
			if value > f.peaks[of].value {
				f.peaks[of] = peak{value: value, where: in.ID + " at " + at}
			}
		}
	}
}

func (f *frames) noneNegative() verdict {
	examples := f.negatives[:min(len(f.negatives), 3)]
	return judge(f.count > 0 && len(f.negatives) == 0, "%d of %d frames have a negative figure %q", len(f.negatives), f.count, examples)
}

// noSpikes compares each rate with the highest on calm servers of the same engine. Just after a trouble a rate covers one
// scrape and so varies more, but a counter that is taken whole for an increase gives at least 30 times the usual rate.
func (f *frames) noSpikes() verdict {
	const mostTimesNormal = 8
	worst := 0.0
	evidence := "no rates were shown"
	for of, highest := range f.peaks {
		normal := f.peaks[peakOf{engine: of.engine, rate: of.rate, calm: true}].value
		if times := highest.value / normal; !of.calm && times > worst {
			worst = times
			evidence = fmt.Sprintf("%.4g %s/s on %s, %.1f times the calm peak of %s",
				highest.value, of.rate, highest.where, times, of.engine)
		}
	}
	return judge(worst > 0 && worst <= mostTimesNormal, "highest rate: %s", evidence)
}

// troublesShowed guards against a soak that passes because nothing went wrong.
func (f *frames) troublesShowed() verdict {
	restarts := 0
	for _, n := range f.restarts {
		restarts += n
	}
	neverShown := func(state string) bool { return f.states[state] == 0 }
	missing := slices.ContainsFunc([]string{"slow", "down", "denied", "no-metrics"}, neverShown)
	return judge(restarts > 0 && !missing, "%d instances, %d restarts; rows by state: %v", len(f.restarts), restarts, f.states)
}

// noneAmbiguous holds because each of the soak's addresses has one server.
func (f *frames) noneAmbiguous() verdict {
	return judge(f.count > 0 && f.states["ambiguous"] == 0, "%d rows are ambiguous", f.states["ambiguous"])
}

func (f *frames) allRecovered(targets int, troublesEnd time.Time) verdict {
	stuck := maps.Clone(f.lastUp)
	maps.DeleteFunc(stuck, func(_ string, at time.Time) bool { return at.After(troublesEnd) })
	up := len(f.lastUp) - len(stuck)
	return judge(up == targets, "%d of %d targets are up after the troubles %v", up, targets, slices.Sorted(maps.Keys(stuck)))
}
