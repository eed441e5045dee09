//go:build real && unix

package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/url"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

const promWindow = 10 * time.Second

func TestRealPrometheusGivesTheFiguresOfDirectScraping(t *testing.T) {
	const instances = 6
	demo := start(t, llmtop(t, "demo", "--serve", "--instances", strconv.Itoa(instances)))
	demo.await("a URL for each instance", func() bool { return len(demo.stdout.lines()) >= instances })
	prometheus := prometheusScraping(t, demo.stdout.lines())
	prometheus.start()

	window := promWindow.String()
	flags := []string{"--json", "--no-local", "--percentiles", "prometheus", "--window", window, "--rate-window", window}
	direct := start(t, llmtop(t, append(demo.stdout.lines(), flags...)...))
	prometheus.running.await("two scrapes of each instance", func() bool {
		return len(prometheus.query("count_over_time(up[1m]) > 1", time.Now())) >= instances
	})
	began := time.Now()
	through := start(t, llmtop(t, append(flags, "prom+"+prometheus.url)...))
	last := through.awaitFrame("20 s of every instance", func(f frame) bool {
		return f.Fleet.Up >= instances && f.Time.Sub(began) > 2*promWindow
	})
	direct.awaitFrame("a later frame", func(f frame) bool { return f.Time.Sub(last.Time) > 2*time.Second })
	direct.kill()
	through.kill()
	frames := decodeAll[promFrame](through)
	newest := frames[slices.IndexFunc(frames, func(f promFrame) bool { return f.Time.Equal(last.Time) })]

	t.Run("direct scraping", func(t *testing.T) { compareWithDirect(t, newest, decodeAll[promFrame](direct)) })
	t.Run("PromQL", func(t *testing.T) { compareWithPromQL(t, prometheus, newest) })
	t.Run("report", func(t *testing.T) { compareReport(t, prometheus) })
}

func compareWithDirect(t *testing.T, through promFrame, direct []promFrame) {
	var worst, sumGot, sumWanted float64
	for _, got := range through.Instances {
		// The two scrape at different moments, so a total must lie between the direct ones around it.
		var before, after promInstance
		for _, f := range direct {
			for _, in := range f.Instances {
				switch {
				case in.ID != got.ID:
				case in.Sampled.Before(got.Sampled):
					before = in
				case after.ID == "" && in.Sampled.Sub(got.Sampled) > time.Second: // Prometheus dates a scrape by its start
					after = in
				}
			}
		}
		if got.Engine != before.Engine || got.Model != before.Model || got.Restarts != 0 || !slices.Equal(got.fields, before.fields) {
			t.Errorf("through Prometheus: %+v\ndirectly: %+v", got, before)
		}
		tooHigh := after.ID != "" && got.Total > after.Total
		if got.Total < before.Total || tooHigh {
			t.Errorf("%s has made %g tokens, not from %g to %g", got.ID, got.Total, before.Total, after.Total)
		}
		worst = max(worst, relativeError(got.Rate, before.Rate))
		sumGot += got.Rate
		sumWanted += before.Rate
	}
	t.Logf("tokens/s, over windows up to a scrape apart: the fleet differs by %.2f%%, an instance by %.2f%% at most",
		100*relativeError(sumGot, sumWanted), 100*worst)
	if relativeError(sumGot, sumWanted) > 0.25 {
		t.Errorf("the fleet makes %g tokens/s, and %g when scraped directly", sumGot, sumWanted)
	}
}

func compareWithPromQL(t *testing.T, prometheus *realServer, f promFrame) {
	misses := map[string][]float64{}
	for _, in := range f.Instances {
		if in.Engine != "vllm" {
			continue
		}
		// A range that just holds the window's scrapes leaves PromQL next to nothing to extrapolate.
		first := slices.MinFunc(prometheus.scrapes(in.ID, in.Sampled), func(a, b time.Time) int {
			return int((in.Sampled.Sub(a) - promWindow).Abs() - (in.Sampled.Sub(b) - promWindow).Abs())
		})
		over := fmt.Sprintf("{instance=%q}[%dms]", in.ID, in.Sampled.Sub(first).Milliseconds()+1)
		check := func(kind, query string, got float64) {
			wanted := prometheus.number(query, in.Sampled)
			if math.IsNaN(wanted) && got == 0 { // no observations
				return
			}
			miss := relativeError(got, wanted)
			misses[kind] = append(misses[kind], miss)
			if math.IsNaN(miss) || miss >= 0.002 {
				t.Errorf("%s is %g, and llmtop has %g", query, wanted, got)
			}
		}
		check("rate", "sum(rate(vllm:generation_tokens_total"+over+"))", in.Rate)
		check("rate", "sum(rate(vllm:prompt_tokens_total"+over+"))", in.InputRate)
		check("rate", "sum(rate(vllm:request_success_total"+over+"))", in.Requests)
		for name, got := range map[string]promPercentiles{"time_to_first_token": in.TTFT, "e2e_request_latency": in.E2E} {
			for quantile, value := range map[float64]float64{0.5: got.P50, 0.9: got.P90, 0.99: got.P99} {
				query := fmt.Sprintf("histogram_quantile(%g, sum by (le) (rate(vllm:%s_seconds_bucket%s)))", quantile, name, over)
				check("histogram_quantile", query, value)
			}
		}
	}
	for _, kind := range []string{"rate", "histogram_quantile"} {
		if len(misses[kind]) == 0 {
			t.Fatalf("nothing was compared with %s", kind)
		}
		t.Logf("%s: %d figures, off by %.4f%% at most", kind, len(misses[kind]), 100*slices.Max(misses[kind]))
	}
}

func compareReport(t *testing.T, prometheus *realServer) {
	p := run(t, 0, "report", "prom+"+prometheus.url, "--from", "-20s", "--format", "json")
	report := decode[struct {
		From, To  time.Time
		Instances []struct {
			ID, Engine string
			Tokens     float64 `json:"output_tokens"`
		}
	}](p, p.stdout.String())
	var misses []float64
	for _, in := range report.Instances {
		if in.Engine != "vllm" {
			continue
		}
		span := report.To.Sub(report.From).Milliseconds()
		query := fmt.Sprintf("sum(increase(vllm:generation_tokens_total{instance=%q}[%dms]))", in.ID, span)
		wanted := prometheus.number(query, report.To)
		// Increase extrapolates to the ends of the range, and llmtop counts whole scrapes: up to one of 20 at each end.
		miss := relativeError(in.Tokens, wanted)
		misses = append(misses, miss)
		if math.IsNaN(miss) || miss >= 0.15 {
			t.Errorf("%s is %g, and the report has %g", query, wanted, in.Tokens)
		}
	}
	if len(misses) == 0 {
		t.Fatalf("no vLLM is in %s", &p.stdout)
	}
	t.Logf("output tokens: %d totals, off increase() by %.2f%% at most", len(misses), 100*slices.Max(misses))
}

func relativeError(got, wanted float64) float64 {
	return math.Abs(got-wanted) / max(math.Abs(wanted), 1e-9)
}

type promFrame struct {
	Time      time.Time
	Instances []promInstance
}

type promPercentiles struct{ P50, P90, P99 float64 }

type promInstance struct {
	ID, Engine, Model string
	Sampled           time.Time
	Restarts          int
	Total             float64 `json:"output_tokens_total"`
	Rate              float64 `json:"output_tokens_per_second"`
	InputRate         float64 `json:"input_tokens_per_second"`
	Requests          float64 `json:"requests_per_second"`
	TTFT, E2E         promPercentiles
	fields            []string // all that it has
}

func (in *promInstance) UnmarshalJSON(text []byte) error {
	type plain promInstance
	var all map[string]json.RawMessage
	if err := json.Unmarshal(text, &all); err != nil {
		return err
	}
	// What is said of the capacity depends on how much each has seen so far.
	isOfEstimate := func(key string) bool {
		return key == "ranges" || key == "capacity_measured" || strings.HasPrefix(key, "capacity_un")
	}
	in.fields = slices.DeleteFunc(slices.Sorted(maps.Keys(all)), isOfEstimate)
	return json.Unmarshal(text, (*plain)(in))
}

func decodeAll[T any](p *process) (all []T) {
	for _, line := range p.stdout.lines() {
		all = append(all, decode[T](p, line))
	}
	return all
}

// prometheusScraping prepares a Prometheus that scrapes some URLs each second.
func prometheusScraping(t *testing.T, urls []string) *realServer {
	config := "global: {scrape_interval: 1s}\nscrape_configs:\n- job_name: llm\n  static_configs:\n"
	for _, text := range urls {
		host, _, _ := strings.Cut(strings.TrimPrefix(text, "http://"), "/")
		config += fmt.Sprintf("  - targets: [%q]\n", host)
	}
	return prometheusWith(t, config)
}

func prometheusWith(t *testing.T, config string) *realServer {
	program := findProgram(t, "PROMETHEUS", "prometheus")
	address := "127.0.0.1:" + freePort(t)
	configFile := writeFile(t, "prometheus.yml", config)
	data := t.TempDir()
	return &realServer{t: t, url: "http://" + address, readyPath: "/-/ready", command: func() *exec.Cmd {
		return exec.Command(program, "--config.file="+configFile, "--storage.tsdb.path="+data,
			"--web.listen-address="+address, "--web.external-url=http://"+address)
	}}
}

// promRow has a value or values, each a time and a number.
type promRow struct {
	Value  [2]json.RawMessage
	Values [][2]json.Number
}

func (s *realServer) query(query string, at time.Time) []promRow {
	client := http.Client{Timeout: patience}
	response, err := client.PostForm(s.url+"/api/v1/query", url.Values{"query": {query}, "time": {at.Format(time.RFC3339Nano)}})
	if err != nil {
		s.t.Errorf("%s: %v", query, err)
		return nil
	}
	defer func() { _ = response.Body.Close() }()
	var answer struct {
		Error string
		Data  struct{ Result []promRow }
	}
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil || answer.Error != "" {
		s.t.Errorf("%s: %v %s", query, err, answer.Error)
	}
	return answer.Data.Result
}

// number is NaN unless the query gives one.
func (s *realServer) number(query string, at time.Time) float64 {
	for _, row := range s.query(query, at) {
		if value, err := strconv.ParseFloat(strings.Trim(string(row.Value[1]), `"`), 64); err == nil {
			return value
		}
	}
	return math.NaN()
}

// scrapes returns when an instance was scraped in the minute up to a time.
func (s *realServer) scrapes(instance string, until time.Time) (times []time.Time) {
	for _, row := range s.query(fmt.Sprintf("up{instance=%q}[1m]", instance), until) {
		for _, point := range row.Values {
			seconds, _ := point[0].Float64() // it was decoded as a number
			times = append(times, time.UnixMilli(int64(math.Round(seconds*1e3))))
		}
	}
	return times
}
