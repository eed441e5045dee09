package replay

import (
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/llmtop/llmtop/internal/past/record"
	"github.com/llmtop/llmtop/internal/text/podcause"
	"github.com/llmtop/llmtop/model"
)

func TestWhatHappenedToPodsIsReplayed(t *testing.T) {
	layout := model.NewLayout([]model.Series{{Name: "vllm:generation_tokens_total"}})
	troubles := []struct {
		pod, words string
		state      model.State
	}{
		{pod: "crashing", words: "container main: CrashLoopBackOff", state: model.Pending},
		{pod: "evicted", words: "the pod has failed: Evicted (The node was low on resource: memory)", state: model.Removed},
		{pod: "killed", words: "container main ended with OOMKilled, exit code 137", state: model.Pending},
	}
	path, catalog := filepath.Join(t.TempDir(), "pods.llmtop"), builtinCatalog(t)
	err := record.WriteFile(path, catalog, func(yield func(model.Sample) bool) {
		for i := 0; i <= 2000; i += 10 {
			for _, trouble := range troubles {
				sample := model.Sample{Target: model.Target{ID: trouble.pod}, Start: second(i), End: second(i), Interval: 10 * time.Second}
				switch {
				case i < 1000:
					sample.State, sample.Layout, sample.Values = model.Up, layout, []float64{float64(i)}
				case trouble.state == model.Removed && i > 1300:
					continue
				default:
					sample.State, sample.Cause = trouble.state, podcause.Cause{Words: trouble.words}.Of("llm", trouble.pod)
				}
				yield(sample)
			}
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	for at, want := range map[int][]string{
		900:  nil,
		1290: {"crash-loop crashing", "oom-killed killed", "evicted evicted"},
		2000: {"crash-loop crashing", "oom-killed killed"},
	} {
		var got []string
		for _, f := range open(t, path, catalog).Snapshot(model.Question{At: second(at)}).Findings {
			got = append(got, f.ID+" "+f.Instance)
			if !f.Since.Equal(second(1000)) {
				t.Errorf("at %d s, %s dates from %v", at, f.ID, f.Since.Sub(origin))
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("at %d s: got %q, want %q", at, got, want)
		}
	}
	wantReport(t, open(t, path, catalog), second(0), second(2000), "Crash loop", "Killed for memory", "warning evicted Evicted", "evicted the pod has failed")
}
