package record

import (
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/llmtop/llmtop/internal/verdict/diagnose"
	"github.com/llmtop/llmtop/model"
)

// liveEpisodes returns the last version that a monitor had of each episode.
func liveEpisodes(observations []diagnose.Observation) (all []model.Episode) {
	var open []model.Episode
	for _, o := range observations {
		if o.Examination != nil {
			all, open = append(all, o.Examination.Closed...), o.Examination.Open
		}
	}
	return append(all, open...)
}

func TestEpisodesComeBackAsTheyWereLive(t *testing.T) {
	dir, samples := t.TempDir(), troubled()
	recordInto(t, dir, Options{Retention: Retention{FullDetail: 5 * time.Minute}}, samples)
	got, want := mustOpen(t, dir).Episodes(), liveEpisodes(observed(samples))
	for _, e := range want {
		if !slices.ContainsFunc(got, func(read model.Episode) bool { return reflect.DeepEqual(read, e) }) {
			t.Errorf("%+v is missing", e)
		}
	}
	if len(got) != len(want) || len(want) < 5 {
		t.Errorf("%d episodes, want %d", len(got), len(want))
	}
}

func TestAnEpisodeEndsWithItsRecorder(t *testing.T) {
	dir := t.TempDir()
	recordInto(t, dir, Options{}, steady(0, 150*time.Second, time.Second, "a"))
	recordInto(t, dir, Options{}, steady(time.Hour, time.Hour+time.Minute, time.Second, "a"))
	got := mustOpen(t, dir).Episodes()
	if len(got) != 2 {
		t.Fatalf("episodes are %+v, want one for each run", got)
	}
	if !got[0].CutShort || !got[0].Until.Equal(epoch.Add(150*time.Second)) || !got[1].Until.IsZero() {
		t.Errorf("episodes are %+v, want the first cut short and the second open", got)
	}
}
