package replay

import (
	"bytes"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/llmtop/llmtop/internal/output/batch"
	"github.com/llmtop/llmtop/internal/output/report"
	"github.com/llmtop/llmtop/internal/past/record"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/scrape"
)

// script gives each target's page at a second. An empty one is a failure.
type script map[string]func(second int) string

// recordRun adds a run of the recorder to a folder, with a scrape every ten seconds.
func recordRun(t *testing.T, folder string, from, to int, targets script) string {
	t.Helper()
	catalog := builtinCatalog(t)
	err := record.WriteFile(filepath.Join(folder, fmt.Sprint(from, ".llmtop")), catalog, func(yield func(model.Sample) bool) {
		reader := scrape.NewSavedPages(catalog)
		for i := from; i <= to; i += 10 {
			for id, pageAt := range targets {
				text := pageAt(i)
				sample := model.Sample{State: model.Down, Cause: "refused"}
				if text != "" {
					sample = reader.Read(t.Context(), filepath.Join(folderOf(t, map[string]string{"page": text}), "page"), 200)
				}
				sample.Target, sample.Start, sample.End, sample.Interval = model.Target{ID: id, Host: id}, second(i), second(i), 10*time.Second
				yield(sample)
			}
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	return folder
}

// serving makes a token a second since it started, and does not answer between two times.
func serving(started, downFrom, downTo int) func(int) string {
	return func(i int) string {
		if downFrom < i && i < downTo {
			return ""
		}
		return fmt.Sprintf("vllm:generation_tokens_total{model_name=\"m\"} %d\nprocess_start_time_seconds %d\n", i-started, second(started).Unix())
	}
}

func losingACard(i int) string {
	page := "DCGM_FI_DEV_GPU_TEMP{UUID=\"GPU-a\",gpu=\"0\"} 60\n"
	if i < 100 {
		page += "DCGM_FI_DEV_GPU_TEMP{UUID=\"GPU-b\",gpu=\"1\"} 60\n"
	}
	return page
}

// wantReport looks for words in the text and the JSON of a report, with runs of spaces as one.
func wantReport(t *testing.T, p *Player, from, to time.Time, words ...string) *report.Summary {
	t.Helper()
	period := report.Period{Period: p.Load(t.Context(), from, to, func(float64) {})}
	summary, out := report.Summarise(period, p.catalog, model.Sharp), new(bytes.Buffer)
	_, _ = summary.Write(out, "text", nil), summary.Write(out, "json", nil) // a buffer takes all
	for _, word := range words {
		if !strings.Contains(strings.Join(strings.Fields(out.String()), " "), word) {
			t.Errorf("no %q in\n%s", word, out)
		}
	}
	return summary
}

func TestARestartBetweenTwoRunsOfTheRecorderCounts(t *testing.T) {
	folder := recordRun(t, t.TempDir(), 0, 100, script{"a": serving(0, 0, 0), "b": serving(0, 0, 0), "c": serving(0, 0, 0)})
	recordRun(t, folder, 1000, 2500, script{"a": serving(900, 0, 0), "b": serving(1290, 0, 1300), "c": serving(0, 0, 0)})
	p := open(t, folder, builtinCatalog(t))
	for _, in := range p.Snapshot(model.Question{At: second(2500)}).Instances {
		if want := map[string]int{"a": 1, "b": 1}[in.ID]; in.Restarts != want {
			t.Errorf("%s has %d restarts, want %d", in.ID, in.Restarts, want)
		}
	}
	wantReport(t, p, second(0), second(2500), `"instances":3,"restarts":2`, "a restarted")
}

func TestWhatWentLongBeforeIsStillKnown(t *testing.T) {
	p := open(t, recordRun(t, t.TempDir(), 0, 2000, script{"a": serving(0, 100, 9999), "d": losingACard}), builtinCatalog(t))
	snap := p.Snapshot(model.Question{At: second(2000)})
	if in := snap.Instances[0]; in.Engine != "vllm" || in.Model != "m" || len(snap.GPUs) != 2 || snap.GPUs[1].Health != model.Lost {
		t.Errorf("the instance is %s of %s, and the cards are %v", in.Model, in.Engine, snap.GPUs)
	}
	wantReport(t, p, second(1000), second(2000),
		"No figures in the whole range Instance State Cause a down refused", "d/1 lost", "1 of 2 healthy", `"health":"lost"`, `"state":"down"`)
	frames := batch.NewWriter(io.Discard, batch.Options{Catalog: p.catalog, Location: time.UTC})
	alone := open(t, recordRun(t, t.TempDir(), 0, 50, script{"a": serving(0, -1, 9999)}), p.catalog)
	if err := frames.Replay(t.Context(), alone, batch.Schedule{}, second(0), second(50)); err == nil {
		t.Error("a replay of nothing but failures did not fail")
	}
}

func TestAnOutageAcrossTheStartOfARangeOrADayIsCounted(t *testing.T) {
	p := open(t, recordRun(t, t.TempDir(), 0, 1000, script{"a": serving(0, 100, 900)}), builtinCatalog(t))
	short := wantReport(t, p, second(500), second(1000), `"output_tokens":900`, `"thinned":false`)
	midnightAt600 := time.FixedZone("", -8*3600-600)
	whole := wantReport(t, p, second(0).In(midnightAt600), second(1000), `"output_tokens":1000`, `"output_tokens":100}`, `"output_tokens":900}`)
	if whole.Unequal(short) == "" || whole.Unequal(whole) != "" {
		t.Errorf("of unequal periods it says %q, and of equal ones %q", whole.Unequal(short), whole.Unequal(whole))
	}
}

func TestADayCanBeginWithoutAMidnight(t *testing.T) {
	p := open(t, recordRun(t, t.TempDir(), 0, 20, script{"a": serving(0, 0, 0)}), builtinCatalog(t))
	for zone, day := range map[string]string{"America/Santiago": "2026-09-06", "America/Havana": "2026-03-08"} {
		location, _ := time.LoadLocation(zone)
		noon, _ := time.ParseInLocation(time.DateTime, day+" 12:00:00", location)
		wantReport(t, p, noon.AddDate(0, 0, -1), noon, `"date":"`+day)
	}
}

func TestAReportOfAThinnedFileSaysSo(t *testing.T) {
	full := open(t, recordRun(t, t.TempDir(), 0, 300, script{"a": serving(0, 0, 0)}), builtinCatalog(t))
	path := filepath.Join(t.TempDir(), "thin.llmtop")
	if err := record.WriteFile(path, full.catalog, full.source.Samples(second(-1), second(300), true)); err != nil {
		t.Fatal(err)
	}
	wantReport(t, open(t, path, full.catalog), second(130), second(150), `"thinned":true`, "good only to a minute")
}

func TestPagesThatAreNotReadAreToldOf(t *testing.T) {
	for want, folder := range map[string]string{
		"1 of the saved pages have the same time": folderOf(t, map[string]string{"a": page(1), "b": page(2)}),
		"its 1 saved pages are not read":          recordRun(t, folderOf(t, map[string]string{"a": page(1)}), 0, 20, script{"a": serving(0, 0, 0)}),
	} {
		if got := fmt.Sprint(open(t, folder, builtinCatalog(t)).Problems()); !strings.Contains(got, want) {
			t.Errorf("got %s, want %q", got, want)
		}
	}
}

func TestAGapIsNamedAndIsInNoRate(t *testing.T) {
	folder := recordRun(t, t.TempDir(), 0, 600, script{"a": serving(0, 0, 0)})
	p := open(t, recordRun(t, folder, 4200, 4800, script{"a": serving(0, 0, 0)}), builtinCatalog(t))
	wantReport(t, p, second(300).UTC(), second(3000),
		`"gaps":[{"from":"2027-01-15T08:10:00.000Z","to":"2027-01-15T08:50:00.000Z"}]`, `"output_tokens":300,"output_tokens_per_second":1,`,
		"Nothing was recorded for 40m", "Not recorded")
	wantReport(t, p, second(0), second(4800), `"output_tokens":4800,"output_tokens_per_second":1,`)
	if events := p.Events(); len(events) != 1 || events[0].Summary() != "nothing was recorded for 1h" {
		t.Errorf("events are %v", events)
	}
}

func TestARangeCanCountFromItsStart(t *testing.T) {
	from, to, err := ParseRange("+1m", "+10m", second(0), second(3600))
	if err != nil || !from.Equal(second(60)) || !to.Equal(second(660)) {
		t.Errorf("got %v to %v, %v", from, to, err)
	}
	if _, _, err := ParseRange("", "+10", second(0), second(3600)); err == nil || !strings.Contains(err.Error(), "+10m") {
		t.Errorf("a bare number gives %v", err)
	}
}
