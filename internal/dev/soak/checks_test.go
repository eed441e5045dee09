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

// framesOf is a calm and a troubled server that go through the states, and end with these figures.
func framesOf(state string, running, outputRate float64, restarts int) *frames {
	f := newFrames()
	for i, state := range []string{"slow", "down", "denied", "no-metrics", state} {
		at := began.Add(time.Duration(i) * time.Second).Format(time.RFC3339)
		rig.Must(fmt.Fprintf(f, `{"time":%q,"instances":[{"id":"calm-0","state":"up","sampled":%[1]q,"output_tokens_per_second":100},`+
			`{"id":"troubled-1#a","state":%q,"sampled":%[1]q,"running":%[3]v,"output_tokens_per_second":%v,"restarts":%d}]}`+"\n", at, state, running, outputRate, restarts))
	}
	return f
}

func TestEachCheckCanPassAndFail(t *testing.T) {
	sound, end := framesOf("up", 1, 150, 1), began.Add(3*time.Second)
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
		"a leak":          {level("", []float64{50, 100, 100, 105}), level("", []float64{100, 133, 166, 200})},
		"no readings":     {level("", []float64{1, 1, 1, 1}), level("", []float64{0, 0, 0, 0})},
		"a negative":      {sound.noneNegative(), framesOf("up", -1, 150, 1).noneNegative()},
		"a spike":         {sound.noSpikes(), framesOf("up", 1, 3000, 1).noSpikes()},
		"no trouble":      {sound.troublesShowed(), framesOf("up", 1, 150, 0).troublesShowed()},
		"no recovery":     {sound.allRecovered(2, end), framesOf("down", 1, 150, 1).allRecovered(2, end)},
		"a lost sample":   {recorded(samples, 0), recorded(samples[1:], 0)},
		"a cut recording": {recorded(samples, 0), recorded(samples, 1)},
		"another figure":  {sound.agreeWith(sound), framesOf("up", 2, 150, 1).agreeWith(sound)},
		"a short replay":  {sound.agreeWith(sound), framesOf("down", 1, 150, 1).agreeWith(sound)},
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
