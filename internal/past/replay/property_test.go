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

var worlds = flag.Int("worlds", 6, "how many fleets TestOneStory makes up")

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
	random    *rand.Rand
	catalog   *model.Catalog
	folder    string
	isThinned bool
	shown     map[int]told // live, by second
	moments   []int
}

func TestOneStory(t *testing.T) {
	catalog := builtinCatalog(t)
	for seed := range *worlds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(uint64(seed), 13))
			tr := &trial{T: t, random: random, catalog: catalog, folder: t.TempDir(), isThinned: seed%3 == 2, shown: map[int]told{}}
			tr.world = newWorld(t, random, catalog)
			options := record.Options{Catalog: catalog}
			if tr.isThinned {
				options.FullDetail = 8 * time.Minute
			}
			tr.record(t, tr.folder, options, func(now int, live *diagnose.Store) {
				tr.shown[now] = tell(catalog, live.Snapshot(model.Question{At: second(now)}))
				tr.moments = append(tr.moments, now)
			})
			tr.totalsAreTheGenerators()
			tr.partsAddUp()
			tr.playingAndJumpingShowWhatWasLive()
			tr.clipsAndReportsTellTheSame()
		})
	}
}

// open uses the checks that the recording ran with.
func (tr *trial) open(path string) *Player {
	p := open(tr.T, path, tr.catalog)
	p.SetChecks(p.RecordedChecks(second(worldLength)))
	return p
}

func (tr *trial) load(p *Player, from, to int) past.Period {
	return p.Load(tr.Context(), second(from), second(to), func(float64) {})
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
		period := tr.load(p, 0, worldLength)
		if got := tr.totals(period); !maps.Equal(got, want) {
			tr.Errorf("with %d bytes, totals are\n%v, want\n%v", budget, got, want)
		}
		hole := tr.holes[0]
		if wantsGap := hole.to > hole.from && hole.to <= worldLength; (len(period.Gaps) == 1) != wantsGap {
			tr.Errorf("gaps are %v, want %v", period.Gaps, hole)
		}
	}
}

func (tr *trial) partsAddUp() {
	cuts := []int{0, worldLength}
	for range 5 {
		cuts = append(cuts, tr.random.IntN(worldLength))
	}
	slices.Sort(cuts)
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
	whole := tr.load(p, 0, worldLength)
	if want := tr.totals(whole); !maps.Equal(sums, want) {
		tr.Errorf("cut at %v, the parts add up to\n%v, want\n%v", cuts, sums, want)
	}
	if want := model.CountRestarts(whole.Events); !maps.Equal(restarts, want) {
		tr.Errorf("cut at %v, restarts are %v, want %v", cuts, restarts, want)
	}
}

// showsWhatWasLive compares figures only where the detail is still there.
func (tr *trial) showsWhatWasLive(how string, p *Player, now int) bool {
	got, want := tell(tr.catalog, p.Snapshot(model.Question{At: second(now)})), tr.shown[now]
	if tr.isThinned && now < worldLength-7*60 {
		got.figures, want.figures = "", ""
	}
	if got != want {
		tr.Errorf("%s at %d s:\n%s\n%s\nlive:\n%s\n%s", how, now, got.figures, got.findings, want.figures, want.findings)
	}
	return got == want
}

func (tr *trial) someMoment() int { return tr.moments[tr.random.IntN(len(tr.moments))] }

func (tr *trial) playingAndJumpingShowWhatWasLive() {
	played := tr.open(tr.folder)
	for _, now := range tr.moments {
		if !tr.showsWhatWasLive("played", played, now) {
			break
		}
	}
	for range 6 {
		tr.showsWhatWasLive("jumped", tr.open(tr.folder), tr.someMoment())
	}
}

func (tr *trial) clipsAndReportsTellTheSame() {
	a, b := tr.someMoment(), tr.someMoment()
	from, to := min(a, b), max(a, b)
	if to-from < 60 { // a thinned range may hold no sample
		from, to = tr.moments[0], tr.moments[len(tr.moments)-1]
	}
	source, path := tr.open(tr.folder), filepath.Join(tr.TempDir(), "clip")
	if err := source.SaveClip(path, second(from), second(to)); err != nil {
		tr.Fatal(err)
	}
	clip := tr.open(path)
	_, last := clip.Span()
	to = int(last.Sub(origin).Seconds())
	shown := map[string]bool{}
	for _, now := range tr.moments {
		if now < from || now > to {
			continue
		}
		if !tr.showsWhatWasLive(fmt.Sprintf("clipped from %d s to %d s,", from, to), clip, now) {
			break
		}
		for name := range strings.Lines(tr.shown[now].findings) {
			shown[strings.TrimSpace(name)] = true
		}
	}
	ofSource, ofClip := tr.load(source, from, to), tr.load(clip, from, to)
	if got, want := tr.totals(ofClip), tr.totals(ofSource); !maps.Equal(got, want) {
		tr.Errorf("from %d s to %d s, the clip's totals are\n%v, want\n%v", from, to, got, want)
	}
	for name, period := range map[string]past.Period{"source": ofSource, "clip": ofClip} {
		var reported []string
		for _, e := range period.Episodes {
			if e.ID != findingid.Restarted {
				reported = append(reported, nameOf(e.Finding))
			}
		}
		slices.Sort(reported)
		if want := slices.Sorted(maps.Keys(shown)); !slices.Equal(reported, want) {
			tr.Errorf("from %d s to %d s, the %s's report has\n%q, want\n%q", from, to, name, reported, want)
		}
	}
}
