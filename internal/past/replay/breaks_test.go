package replay

import (
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/llmtop/llmtop/internal/past/record"
	"github.com/llmtop/llmtop/internal/verdict/diagnose"
	"github.com/llmtop/llmtop/model"
)

var tokensOnly = model.NewLayout([]model.Series{{Name: "vllm:generation_tokens_total"}, {Name: "vllm:num_requests_running"}})

// scraped is a page of an idle server that is scraped every second. It took from one second to another.
func scraped(from, to int) model.Sample {
	return model.Sample{
		Target: model.Target{ID: "a"}, Start: second(from), End: second(to), Interval: time.Second,
		State: model.Up, Layout: tokensOnly, Values: []float64{0, 0},
	}
}

func scrapedEachSecond(from, to int) (all []model.Sample) {
	for i := from; i <= to; i++ {
		all = append(all, scraped(i, i))
	}
	return all
}

func failing(sample model.Sample, state model.State) model.Sample {
	sample.State = state
	sample.Cause = "no page"
	sample.Layout, sample.Values = nil, nil
	return sample
}

func gapsOf(t *testing.T, p *Player) []model.Stretch {
	from, to := p.Span()
	return p.Load(t.Context(), from, to, func(float64) {}).Gaps
}

func TestWaitingForALoneServerIsNoGap(t *testing.T) {
	t.Parallel()
	// Each pause comes once inside a minute, and once across a minute's end.
	for _, at := range []int{10, 55} {
		for name, c := range map[string]struct {
			between []model.Sample
			isGap   bool
		}{
			"a slow scrape":           {between: []model.Sample{scraped(at+1, at+29)}},
			"a rest after a 429":      {between: []model.Sample{failing(scraped(at+1, at+1), model.Slow)}},
			"a timeout, and its rest": {between: []model.Sample{failing(scraped(at+1, at+11), model.Down)}},
			"a machine asleep":        {isGap: true},
		} {
			samples := slices.Concat(scrapedEachSecond(0, at), c.between, scrapedEachSecond(at+30, at+100))
			path := filepath.Join(t.TempDir(), "r.llmtop")
			must(t, record.WriteFile(path, builtinCatalog(t), slices.Values(samples)))
			if gaps := gapsOf(t, open(t, path, builtinCatalog(t))); (len(gaps) == 1) != c.isGap || len(gaps) > 1 {
				t.Errorf("%s at %d s gives the gaps %v", name, at, gaps)
			}
		}
	}
}

func TestTheTimeBetweenTwoClipsInAFolderIsAGap(t *testing.T) {
	t.Parallel()
	source := open(t, recordRun(t, t.TempDir(), 0, 900, script{"a": serving(0, 0, 0)}), builtinCatalog(t))
	folder := t.TempDir()
	must(t, source.SaveClip(filepath.Join(folder, "early.llmtop"), second(100), second(200)))
	must(t, source.SaveClip(filepath.Join(folder, "late.llmtop"), second(700), second(800)))
	both := open(t, folder, builtinCatalog(t))
	if got, want := gapsOf(t, both), []model.Stretch{{From: second(200), To: second(700)}}; !slices.Equal(got, want) {
		t.Errorf("gaps are %v, want %v", got, want)
	}
	wantReport(t, both, second(100), second(800), `"output_tokens":700,"output_tokens_per_second":1,`)
}

func TestARangeHasTheLatestObjectivesOfItsRuns(t *testing.T) {
	t.Parallel()
	catalog := builtinCatalog(t)
	objectives := func(text string) []model.Objective {
		all, err := catalog.Objectives(text)
		must(t, err)
		return all
	}
	folder := t.TempDir()
	for i, checks := range []diagnose.Checks{{Objectives: objectives("ttft=1s")}, {Objectives: objectives("itl=50ms@100%")}, {}} {
		recorder, err := record.Create(folder, record.Options{Catalog: catalog, Checks: checks})
		must(t, err)
		for _, sample := range scrapedEachSecond(100*i, 100*i+50) {
			recorder.Add(diagnose.Observation{Sample: sample})
		}
		must(t, recorder.Close())
	}
	p := open(t, folder, catalog)
	want := func(from, to int, objectives []model.Objective) {
		t.Helper()
		got := diagnose.Checks{Objectives: p.Objectives(second(from), second(to))}
		if !got.Equal(diagnose.Checks{Objectives: objectives}) {
			t.Errorf("from %d s to %d s the objectives are %v, want %v", from, to, got.Objectives, objectives)
		}
	}
	want(0, 70, objectives("ttft=1s"))
	want(0, 250, objectives("itl=50ms@100%"))
	want(210, 250, nil)
	p.SetChecks(diagnose.Checks{Objectives: objectives("e2e=9s")})
	want(0, 250, objectives("e2e=9s"))
}
