package report

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/llmtop/llmtop/internal/stats/likeload"
	"github.com/llmtop/llmtop/model"
)

// contested is a figure by which two periods are judged.
type contested struct {
	title, column  string
	weight         string // the column that counts its observations; empty to weigh by time
	isHigherBetter bool
}

var contestedFigures = []contested{
	{title: "Time to first token", column: "ttft.mean", weight: "ttft.count"},
	{title: "Inter-token latency", column: "itl.mean", weight: "itl.count"},
	{title: "Time per output token", column: "tpot.mean", weight: "tpot.count"},
	{title: "End to end", column: "e2e.mean", weight: "e2e.count"},
	{title: "Tokens/s out", column: "output_tokens_per_second", isHigherBetter: true},
}

// loadStep is what a fleet did in a short step of a period.
type loadStep struct {
	arrivals, ended  float64 // a second
	running, waiting float64
	length           time.Duration
	means            []likeload.Mean // of the contested figures
}

// gauge is a way to measure the load behind the figures of step i.
type gauge struct {
	key, unit string
	of        func(steps []loadStep, i int) float64
}

// gauges are tried in order. Clients that each wait for their answer send more to a faster server, so only the second suits them.
var gauges = []gauge{
	{key: "arrivals_per_second", unit: "requests/s", of: arrivalsBehind},
	{key: "requests_in_flight", unit: "requests in flight", of: func(steps []loadStep, i int) float64 {
		return steps[i].running + steps[i].waiting
	}},
}

// arrivalsBehind are the step's own, unless it served a backlog. Its latency then comes from the arrivals that built that up.
func arrivalsBehind(steps []loadStep, i int) float64 {
	if steps[i].lag() == 0 {
		return steps[i].arrivals
	}
	last := max(i-steps[i].lag(), 0)
	first := last
	for first > 0 && steps[first-1].lag() > 0 {
		first--
	}
	return offered(steps[first : last+1]).Number
}

// lag is how many steps earlier the requests that it served came in, going by the queue's length.
func (step loadStep) lag() int {
	if step.ended == 0 {
		return 0
	}
	return int(min(math.Round(step.waiting/step.ended/step.length.Seconds()), math.MaxInt32))
}

// loaded lists the steps that had some load.
func (g gauge) loaded(steps []loadStep) (all []likeload.Step) {
	for i, step := range steps {
		if load := g.of(steps, i); load > 0 {
			all = append(all, likeload.Step{Load: load, Figures: step.means})
		}
	}
	return all
}

// offered is the mean of arrivals over the steps that had any. The time that a backlog takes to drain does not lower it.
func offered(steps []loadStep) model.Value {
	var requests, seconds float64
	for _, step := range steps {
		if step.arrivals > 0 {
			requests += step.arrivals * step.length.Seconds()
			seconds += step.length.Seconds()
		}
	}
	if seconds == 0 {
		return model.Value{Status: model.Empty}
	}
	return model.Value{Number: requests / seconds, Status: model.Known}
}

// atLikeLoad is what two fleets did in the steps in which they had the same load.
type atLikeLoad struct {
	gauge   gauge
	step    time.Duration
	figures []contested
	bands   []likeload.Band
	offered difference
	isShort bool // one period has too few steps for any band
}

// number is 0 for a figure that is not known.
func (s *Summary) number(figures model.Figures, column string) float64 {
	if v := figures.Value(s.catalog.MustColumn(column)); v.Status == model.Known {
		return v.Number
	}
	return 0
}

// atLikeLoad takes the share by which the periods' lengths differ.
func (s *Summary) atLikeLoad(other *Summary, unlike float64) atLikeLoad {
	like := atLikeLoad{step: s.stepToCompare(other), figures: s.contested(other), isShort: true}
	ours, theirs := s.loadSteps(like.step, like.figures), other.loadSteps(like.step, like.figures)
	like.offered = difference{now: offered(ours), before: offered(theirs), unit: model.PerSecond}
	for _, g := range gauges {
		this, against := g.loaded(ours), g.loaded(theirs)
		like.isShort = like.isShort && min(len(this), len(against)) < likeload.FewestSteps
		like.gauge, like.bands = g, likeload.Compare(this, against, unlike)
		if like.bands != nil {
			break
		}
	}
	return like
}

// contested lists the figures that both periods have.
func (s *Summary) contested(other *Summary) []contested {
	bothHave := func(column string) bool {
		return s.number(s.fleet.Figures, column) > 0 && other.number(other.fleet.Figures, column) > 0
	}
	return slices.DeleteFunc(slices.Clone(contestedFigures), func(c contested) bool {
		return !bothHave(c.column) || (c.column == "tpot.mean" && bothHave("itl.mean"))
	})
}

// stepToCompare is long enough to hold several requests, and most of each one's life.
func (s *Summary) stepToCompare(other *Summary) time.Duration {
	const usual, fewestRequests, mostSteps = 10 * time.Second, 10, 400
	least := min(usual, min(s.fleet.duty.busy(), other.fleet.duty.busy())/(2*likeload.FewestSteps))
	seconds := min(s.number(s.fleet.Figures, "e2e.mean"), other.number(other.fleet.Figures, "e2e.mean"))
	ours, _ := s.value(s.fleet, busyRequests)
	theirs, _ := other.value(other.fleet, busyRequests)
	if rate := max(ours.Number, theirs.Number); rate > 0 {
		seconds = max(seconds, fewestRequests/rate)
	}
	least = max(least, time.Duration(min(seconds, time.Hour.Seconds())*float64(time.Second)))
	return max(s.stepLength(least, mostSteps), other.stepLength(least, mostSteps))
}

// loadSteps leaves out a scrap of a step at either end.
func (s *Summary) loadSteps(length time.Duration, figures []contested) (steps []loadStep) {
	columns := []string{"arrivals_per_second", "requests_per_second", "running", "waiting"}
	for _, c := range figures {
		columns = append(columns, c.column)
	}
	for covered, snap := range s.steps(length, model.Column{}, columns) {
		if covered < length/2 {
			continue
		}
		number := func(column string) float64 { return s.number(snap.Fleet.Figures, column) }
		step := loadStep{
			arrivals: number("arrivals_per_second"), ended: number("requests_per_second"),
			running: number("running"), waiting: number("waiting"), length: covered,
		}
		for _, c := range figures {
			mean := likeload.Mean{Value: number(c.column), Weight: covered.Seconds()}
			if c.weight != "" {
				mean.Weight = number(c.weight)
			}
			if snap.Fleet.Value(s.catalog.MustColumn(c.column)).Status != model.Known {
				mean.Weight = 0
			}
			step.means = append(step.means, mean)
		}
		steps = append(steps, step)
	}
	return steps
}

// outcome is what a difference, or all of them, come to.
type outcome string

const (
	better      outcome = "better"
	worse       outcome = "worse"
	mixed       outcome = "mixed"
	withinNoise outcome = "within noise"
	notCompared outcome = "unknown"
)

func (c contested) outcome(d likeload.Difference) outcome {
	switch {
	case math.IsInf(d.Margin(), 0):
		return notCompared
	case !d.IsReal():
		return withinNoise
	case (d.This > d.Against) == c.isHigherBetter:
		return better
	}
	return worse
}

func (c contested) format(number float64) string {
	switch {
	case math.IsNaN(number):
		return "-"
	case c.weight == "":
		return model.PerSecond.Format(number)
	}
	return model.Seconds.Format(number)
}

func (like atLikeLoad) isNoisy() bool {
	return slices.ContainsFunc(like.bands, func(band likeload.Band) bool {
		return slices.ContainsFunc(band.Differences, func(d likeload.Difference) bool { return d.Margin() >= 1 })
	})
}

func (like atLikeLoad) loadText(band likeload.Band) string {
	low, high := model.PerSecond.Format(band.Low), model.PerSecond.Format(band.High)
	if low == high {
		return low + " " + like.gauge.unit
	}
	return fmt.Sprintf("%s to %s %s", low, high, like.gauge.unit)
}

func (like atLikeLoad) section() section {
	sec := section{
		Title: "At like load", Texts: 3, Header: []string{"Load", "Mean", "Result", "This", "Against", "Change", "Noise", "Time"},
		Note: fmt.Sprintf("From pairs of %s steps, one of each period, with the same load to within 10%%.", model.FormatSpan(like.step)),
	}
	for _, band := range like.bands {
		load, covered := like.loadText(band), model.FormatSpan(like.step*time.Duration(band.Steps))
		for i, d := range band.Differences {
			c, change, noise := like.figures[i], "", ""
			if ratio := d.This / d.Against; ratio >= 0 && !math.IsInf(ratio, 0) {
				change = fmt.Sprintf("%+.1f%%", math.Round(1000*ratio)/10-100)
			}
			if margin := d.Margin(); margin < 1 {
				noise = fmt.Sprintf("%.0f%%", 100*margin)
			} else if !math.IsInf(margin, 0) {
				noise = fmt.Sprintf("%.1fx", 1+margin)
			}
			sec.Rows = append(sec.Rows, []string{
				load, c.title, string(c.outcome(d)), c.format(d.This), c.format(d.Against), change, noise, covered,
			})
			load, covered = "", ""
		}
	}
	return sec
}
