//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/llmtop/llmtop/internal/dev/rig"
	"github.com/llmtop/llmtop/internal/past/record"
	"github.com/llmtop/llmtop/model"
)

var began = time.Unix(1_800_000_000, 0).UTC()

// ending is what the troubled server shows in the last frame.
type ending struct {
	state               string
	running, outputRate float64
	restarts            int
}

// framesOf is a calm server, and a troubled one that goes through every state.
func framesOf(end ending) *frames {
	f := newFrames()
	for i, state := range []string{"slow", "down", "denied", "no-metrics", end.state} {
		at := began.Add(time.Duration(i) * time.Second).Format(time.RFC3339)
		calm := fmt.Sprintf(`{"id":"calm-0","state":"up","sampled":%q,"output_tokens_per_second":100}`, at)
		troubled := fmt.Sprintf(`{"id":"troubled-1#a","state":%q,"sampled":%q,"running":%v,"output_tokens_per_second":%v,"restarts":%d}`,
			state, at, end.running, end.outputRate, end.restarts)
		rig.Must(fmt.Fprintf(f, `{"time":%q,"instances":[%s,%s]}`+"\n", at, calm, troubled))
	}
	return f
}

func TestEachCheckCanPassAndFail(t *testing.T) {
	sound := framesOf(ending{state: "up", running: 1, outputRate: 150, restarts: 1})
	negative := framesOf(ending{state: "up", running: -1, outputRate: 150, restarts: 1})
	spiking := framesOf(ending{state: "up", running: 1, outputRate: 3000, restarts: 1})
	untroubled := framesOf(ending{state: "up", running: 1, outputRate: 150})
	stillDown := framesOf(ending{state: "down", running: 1, outputRate: 150, restarts: 1})
	different := framesOf(ending{state: "up", running: 2, outputRate: 150, restarts: 1})
	end := began.Add(3 * time.Second)
	var samples []model.Sample
	for s := range sound.shown {
		samples = append(samples, model.Sample{Target: model.Target{ID: s.target}, End: time.UnixMilli(s.end), State: model.Down})
	}
	slices.SortFunc(samples, func(a, b model.Sample) int { return a.End.Compare(b.End) })
	recorded := func(samples []model.Sample, cut int64) verdict {
		path := filepath.Join(t.TempDir(), "soak.llmtop")
		rig.Check(record.WriteFile(path, rig.Must(model.NewCatalog()), slices.Values(samples)))
		rig.Check(os.Truncate(path, rig.Must(os.Stat(path)).Size()-cut))
		return recordingIsWhole(path, sound)
	}
	for name, c := range map[string]struct{ good, bad verdict }{
		"a leak":          {good: level("", []float64{50, 100, 100, 105}), bad: level("", []float64{100, 133, 166, 200})},
		"no readings":     {good: level("", []float64{1, 1, 1, 1}), bad: level("", []float64{0, 0, 0, 0})},
		"a negative":      {good: sound.noneNegative(), bad: negative.noneNegative()},
		"a spike":         {good: sound.noSpikes(), bad: spiking.noSpikes()},
		"a balancer":      {good: sound.noneAmbiguous(), bad: framesOf(ending{state: "ambiguous"}).noneAmbiguous()},
		"no trouble":      {good: sound.troublesShowed(), bad: untroubled.troublesShowed()},
		"no recovery":     {good: sound.allRecovered(2, end), bad: stillDown.allRecovered(2, end)},
		"a lost sample":   {good: recorded(samples, 0), bad: recorded(samples[1:], 0)},
		"a cut recording": {good: recorded(samples, 0), bad: recorded(samples, 1)},
		"another figure":  {good: sound.agreeWith(sound), bad: different.agreeWith(sound)},
		"a short replay":  {good: sound.agreeWith(sound), bad: stillDown.agreeWith(sound)},
	} {
		if !c.good.ok || c.bad.ok {
			t.Errorf("without %s: %v\nwith: %v", name, c.good, c.bad)
		}
	}
}

func TestTheRuntimesTraceIsRead(t *testing.T) {
	_, tr := traced(new(rig.Workshop).Llmtop())
	rig.Must(fmt.Fprint(tr, "SCHED 0ms:\n  G1: status=4(select) m=nil\n  G2: status=6() m=nil\n  G3: sta"))
	rig.Must(fmt.Fprint(tr, "tus=1() m=nil\ngc 7 @1.2s 1%: 40->41->20 MB, 42 MB goal\nllmtop: warning: a\nSCHED 5000ms:\n"))
	if tr.goroutines != 2 || int(tr.heap) != 20 || len(tr.complaints) != 1 {
		t.Errorf("%d goroutines, a heap of %v, and the complaints %q", tr.goroutines, tr.heap, tr.complaints)
	}
}
