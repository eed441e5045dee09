package replay

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/llmtop/llmtop/internal/past"
	"github.com/llmtop/llmtop/internal/past/record"
	"github.com/llmtop/llmtop/internal/verdict/diagnose"
	"github.com/llmtop/llmtop/internal/verdict/findingid"
	"github.com/llmtop/llmtop/model"
)

var worlds = flag.Int("worlds", 10, "how many fleets TestOneStory makes up")

// told is what a snapshot says, in a form to compare.
type told struct{ figures, findings string }

func tell(catalog *model.Catalog, snap model.Snapshot) (t told) {
	var figures, findings []string
	for _, in := range snap.Instances {
		text := in.ID + " " + string(in.State)
		for _, name := range []string{"running", "waiting", "output_tokens_per_second", "input_tokens_per_second"} {
			if v := in.Value(catalog.MustColumn(name)); v.Status == model.Known {
				text += fmt.Sprintf(" %s=%.6g", name, v.Number)
			}
		}
		figures = append(figures, text)
	}
	for _, f := range snap.Findings {
		// Only a replay can know of a restart while the recorder was off.
		if f.ID != findingid.Restarted {
			findings = append(findings, nameOf(f))
		}
	}
	slices.Sort(figures)
	slices.Sort(findings)
	return told{figures: strings.Join(figures, "\n"), findings: strings.Join(findings, "\n")}
}

func nameOf(f model.Finding) string {
	return fmt.Sprintf("%s on %s since %v", f.ID, f.Instance, f.Since.Sub(origin).Seconds())
}

// trial is one made-up fleet, recorded.
type trial struct {
	*testing.T
	*world
	random      *rand.Rand
	catalog     *model.Catalog
	folder      string
	detailFrom  time.Time    // what is older may have been thinned
	shown       map[int]told // live, by step
	steps       []int        // those that were recorded
	first, last time.Time
}

func TestOneStory(t *testing.T) {
	t.Parallel()
	intervals := []time.Duration{2 * time.Second, time.Second, 15 * time.Second, 100 * time.Millisecond, time.Minute}
	for seed := range *worlds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			tr := &trial{T: t, catalog: builtinCatalog(t), folder: t.TempDir(), shown: map[int]told{}}
			tr.random = rand.New(rand.NewPCG(uint64(seed), 13))
			tr.world = newWorld(t, tr.random, tr.catalog, intervals[seed%len(intervals)])
			options := record.Options{Catalog: tr.catalog}
			if seed%3 == 2 {
				options.FullDetail = 240 * tr.interval
				tr.detailFrom = tr.at(lastStep - 240).Add(max(time.Minute, 5*tr.interval))
			}
			tr.record(t, tr.folder, options, func(now int, live *diagnose.Store) {
				tr.shown[now] = tell(tr.catalog, live.Snapshot(model.Question{At: tr.after(now)}))
				tr.steps = append(tr.steps, now)
			})
			tr.first, tr.last = tr.open(tr.folder).Span()
			tr.totalsAreTheGenerators()
			tr.partsAddUp()
			tr.playingAndJumpingShowWhatWasLive()
			tr.reportsHaveTheFindingsThatWereLive()
			tr.clipsTellWhatTheirSourcesDo()
		})
	}
}

func (tr *trial) open(path string) *Player { return open(tr.T, path, tr.catalog) }

func (tr *trial) load(p *Player, from, to time.Time) past.Period {
	return p.Load(tr.Context(), from, to, func(float64) {})
}

// someTimes returns times of the recording in order. They can lie in gaps.
func (tr *trial) someTimes(n int) (times []time.Time) {
	for range n {
		times = append(times, time.UnixMilli(tr.first.UnixMilli()+tr.random.Int64N(tr.last.Sub(tr.first).Milliseconds())))
	}
	slices.SortFunc(times, time.Time.Compare)
	return times
}

// totals gives the tokens of the fleet, of each server and of each model.
func (tr *trial) totals(period past.Period) map[string]float64 {
	total := tr.catalog.MustColumn("output_tokens_per_second.total")
	snap := period.Store.Snapshot(model.Question{From: period.From, At: period.To, GroupBy: tr.catalog.MustColumn("model")})
	totals := map[string]float64{"fleet": snap.Fleet.Value(total).Number}
	for _, in := range snap.Instances {
		totals[in.ID] = in.Value(total).Number
	}
	for _, g := range snap.Groups {
		totals[g.Value] = g.Figures.Value(total).Number
	}
	maps.DeleteFunc(totals, func(_ string, tokens float64) bool { return tokens == 0 })
	return totals
}

func (tr *trial) totalsAreTheGenerators() {
	want := maps.Clone(tr.tokens)
	want["fleet"] = want["old"] + want["new"]
	maps.DeleteFunc(want, func(_ string, tokens float64) bool { return tokens == 0 })
	for _, budget := range []int{128 << 20, 1 << 10} {
		p := tr.open(tr.folder)
		p.budget = budget
		period := tr.load(p, tr.first, tr.last)
		if got := tr.totals(period); !maps.Equal(got, want) {
			tr.Errorf("with %d bytes, totals are\n%v, want\n%v", budget, got, want)
		}
		if !slices.EqualFunc(period.Gaps, tr.gapEnds(), func(gap model.Stretch, end time.Time) bool { return gap.To.Equal(end) }) {
			tr.Errorf("gaps are %v, want those that end at %v", period.Gaps, tr.gapEnds())
		}
	}
}

func (tr *trial) partsAddUp() {
	cuts := slices.Concat([]time.Time{tr.first}, tr.someTimes(5), []time.Time{tr.last})
	p := tr.open(tr.folder)
	sums, restarts := map[string]float64{}, map[string]int{}
	for i := range len(cuts) - 1 {
		part := tr.load(p, cuts[i], cuts[i+1])
		for name, tokens := range tr.totals(part) {
			sums[name] += tokens
		}
		for id, n := range model.CountRestarts(part.Events) {
			restarts[id] += n
		}
	}
	whole := tr.load(p, tr.first, tr.last)
	if want := tr.totals(whole); !maps.Equal(sums, want) {
		tr.Errorf("cut at %v, the parts add up to\n%v, want\n%v", cuts, sums, want)
	}
	if want := model.CountRestarts(whole.Events); !maps.Equal(restarts, want) {
		tr.Errorf("cut at %v, restarts are %v, want %v", cuts, restarts, want)
	}
}

// figuresMayDiffer is true where the detail is gone, and while a window reaches back to a run that the live one never saw.
func (tr *trial) figuresMayDiffer(now int) bool {
	bridged := max(time.Minute, 5*tr.interval)
	for i, run := range tr.runs[1:] {
		if run.has(now) && tr.at(now).Sub(tr.at(tr.runs[i].to)) < bridged {
			return true
		}
	}
	return tr.at(now).Before(tr.detailFrom)
}

func (tr *trial) showsWhatWasLive(how string, p *Player, now int) bool {
	got, want := tell(tr.catalog, p.Snapshot(model.Question{At: tr.after(now)})), tr.shown[now]
	if tr.figuresMayDiffer(now) {
		got.figures, want.figures = "", ""
	}
	if got != want {
		tr.Errorf("%s at step %d:\n%s\n%s\nlive:\n%s\n%s", how, now, got.figures, got.findings, want.figures, want.findings)
	}
	return got == want
}

// stepsIn leaves out the last of each run, after whose scrapes the recorder stopped.
func (tr *trial) stepsIn(from, to time.Time) []int {
	return slices.DeleteFunc(slices.Clone(tr.steps), func(now int) bool {
		endsRun := slices.ContainsFunc(tr.runs, func(r recorderRun) bool { return r.to == now+1 })
		return endsRun || tr.after(now).Before(from) || tr.after(now).After(to)
	})
}

func (tr *trial) playsAsLive(how string, p *Player) {
	for _, now := range tr.stepsIn(p.Span()) {
		if !tr.showsWhatWasLive(how, p, now) {
			return
		}
	}
}

func (tr *trial) playingAndJumpingShowWhatWasLive() {
	tr.playsAsLive("played", tr.open(tr.folder))
	steps := tr.stepsIn(tr.first, tr.last)
	for range 6 {
		tr.showsWhatWasLive("jumped", tr.open(tr.folder), steps[tr.random.IntN(len(steps))])
	}
}

func (tr *trial) reportsHaveTheFindingsThatWereLive() {
	steps := tr.stepsIn(tr.first, tr.last)
	a, b := steps[tr.random.IntN(len(steps))], steps[tr.random.IntN(len(steps))]
	from, to := min(a, b), max(a, b)
	shown := map[string]bool{}
	for now := from; now <= to; now++ {
		for name := range strings.Lines(tr.shown[now].findings) {
			shown[strings.TrimSpace(name)] = true
		}
	}
	var reported []string
	ended := map[string]time.Time{}
	for _, e := range tr.load(tr.open(tr.folder), tr.after(from), tr.after(to)).Episodes {
		name := nameOf(e.Finding)
		firesAgain := !ended[name].IsZero() && !e.Fired.Before(ended[name]) // after another finding had replaced it
		if e.ID != findingid.Restarted && !firesAgain {
			reported = append(reported, name)
		}
		ended[name] = e.Until
	}
	slices.Sort(reported)
	if want := slices.Sorted(maps.Keys(shown)); !slices.Equal(reported, want) {
		tr.Errorf("from step %d to %d, the report has\n%q, want\n%q", from, to, reported, want)
	}
}

// account is all that a report says of a range, in a form to compare.
func (tr *trial) account(p *Player, from, to time.Time) string {
	period := tr.load(p, from, to)
	var lines []string
	for _, e := range period.Episodes {
		lines = append(lines, fmt.Sprintf("%s, %s, from %v to %v, cut short: %v", nameOf(e.Finding), e.Summary(), e.Fired, e.Until, e.CutShort))
	}
	slices.Sort(lines)
	for _, e := range period.Events {
		lines = append(lines, fmt.Sprint(e.Time, " ", e.Instance, " ", e.Summary()))
	}
	return fmt.Sprintf("%v to %v\n%v\ngaps: %v\n%s", from, to, tr.totals(period), period.Gaps, strings.Join(lines, "\n"))
}

// clipsTellWhatTheirSourcesDo makes a clip, and a clip of that.
func (tr *trial) clipsTellWhatTheirSourcesDo() {
	original, times := tr.open(tr.folder), tr.someTimes(4)
	source := original
	for depth := range 2 {
		from, to := times[depth], times[3-depth]
		if !source.hasSamples(from, to) {
			return
		}
		path := filepath.Join(tr.TempDir(), "clip")
		must(tr, source.SaveClip(path, from, to))
		source = tr.open(path)
		first, last := source.Span()
		if got, want := tr.account(source, first, last), tr.account(original, from, to); got != want {
			tr.Errorf("clip %d tells\n%s\nand its source\n%s", depth, got, want)
		}
		tr.playsAsLive(fmt.Sprintf("in clip %d, from %v to %v,", depth, from.Sub(origin), to.Sub(origin)), source)
	}
}
