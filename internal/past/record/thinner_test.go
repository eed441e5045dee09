package record

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/llmtop/llmtop/model"
)

// troubled is 20 minutes in which "a" has a peak, an outage, silences, restarts and a new series, and "b" has nothing.
func troubled() (all []model.Sample) {
	wider := model.NewLayout(append(slices.Clone(smallLayout.Series()), model.Series{Name: "new_total"}))
	age := 5000
	for second := 1; second <= 1200; second++ {
		at := time.Duration(second) * time.Second
		all = append(all, small("b", at, second))
		if age++; second == 430 || second == 610 || second == 700 {
			age = 0
		}
		s := small("a", at, age)
		switch {
		case second == 95:
			s.Values[0] = 77
		case second > 130 && second < 175, second > 420 && second < 430:
			s = failed("a", at)
		case second > 250 && second < 290, second > 350 && second < 395, second > 800 && second < 810:
			continue
		case second > 1000:
			s.Layout, s.Values = wider, append(s.Values, 1)
		}
		all = append(all, s)
	}
	return all
}

func totals(samples []model.Sample) (text string) {
	snap := storeOf(samples).Snapshot(model.Question{At: samples[len(samples)-1].End, Window: time.Hour, RateWindow: time.Hour, Range: time.Hour})
	for _, in := range snap.Instances {
		text += fmt.Sprintf("%s: restarts %d", in.ID, in.Restarts)
		for _, name := range []string{"ttft.count", "ttft.mean", "running_peak", "running", "output_tokens_per_second"} {
			text += fmt.Sprintf(", %s %.5g", name, in.Value(catalog().MustColumn(name)).Number)
		}
		text += "\n"
	}
	return text
}

func TestThinningKeepsTotalsRestartsAndPeaks(t *testing.T) {
	for name, samples := range map[string][]model.Sample{"troubled": troubled(), "real": captured(t, realSeries[0]), "simulated": simulated(t, 2, 200, false)} {
		thinned := readAll(mustOpen(t, save(t, samples)), true)
		again := readAll(mustOpen(t, save(t, thinned)), true)
		wantEvents, _ := storeOf(samples).Events(0)
		for _, got := range [][]model.Sample{thinned, again} {
			if totals(got) != totals(samples) || len(got) > len(samples)/3 {
				t.Errorf("%s: %d of %d samples give\n%swant\n%s", name, len(got), len(samples), totals(got), totals(samples))
			}
			if events, _ := storeOf(got).Events(0); !slices.Equal(withoutFindings(events), withoutFindings(wantEvents)) {
				t.Errorf("%s: events are %v, want %v", name, events, wantEvents)
			}
		}
	}
}

func TestAQuietMinuteIsOneSample(t *testing.T) {
	got := readAll(mustOpen(t, save(t, steady(0, 3*time.Minute, time.Second, "a"))), true)
	if len(got) != 4 || !got[0].End.Equal(epoch.Add(time.Second)) {
		t.Fatalf("want the first sample and one for each minute, got %+v", got)
	}
	s := got[2]
	if !s.Start.Equal(got[1].End) || !s.End.Equal(epoch.Add(2*time.Minute)) || s.Scrapes != 60 || s.Interval != time.Minute ||
		fmt.Sprintf("%.4f", s.Means[:3]) != "[2.0000 1.0000 12000.0000]" || !slices.Equal(s.Peaks[:3], []float64{4, 1, 12000}) {
		t.Errorf("the second minute is %+v", s)
	}
}
