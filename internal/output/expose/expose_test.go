package expose

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/common/expfmt"
	prometheus "github.com/prometheus/common/model"

	"github.com/llmtop/llmtop/internal/sim"
	"github.com/llmtop/llmtop/internal/sim/demo"
	"github.com/llmtop/llmtop/internal/verdict/diagnose"
	"github.com/llmtop/llmtop/internal/verdict/findingid"
	"github.com/llmtop/llmtop/model"
)

var began = time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC)

// recorder is a simulated fleet, in the brief store that llmtop record keeps.
type recorder struct {
	*diagnose.Store
	feed    *demo.Feed
	options Options
	now     time.Time
	asked   int
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newRecorder(t testing.TB, o sim.Options) *recorder {
	catalog, err := model.NewCatalog()
	must(t, err)
	objectives, err := catalog.Objectives("ttft=1s,ttft=1000ms")
	must(t, err)
	o.Start, o.Seed = began, 1
	feed, err := demo.NewFeed(o, catalog, time.Second)
	must(t, err)
	return &recorder{
		Store:   diagnose.New(model.NewBriefStore(catalog), catalog, diagnose.Options{}),
		feed:    feed,
		options: Options{Catalog: catalog, Objectives: objectives, Version: "test"},
	}
}

func (r *recorder) Now() time.Time {
	r.asked++
	return r.now
}

func (r *recorder) runUntil(t testing.TB, at time.Time) {
	r.feed.Until(t.Context(), at, r.Add)
	r.now = at
}

func (r *recorder) pageAt(t testing.TB, at time.Time) string {
	r.runUntil(t, at)
	return string((&handler{source: r, page: newPage(r.options)}).latest())
}

// parse gives each series' value by its text, without the label that marks it as simulated.
func parse(t *testing.T, page string) map[string]string {
	t.Helper()
	parser := expfmt.NewTextParser(prometheus.LegacyValidation)
	_, err := parser.TextToMetricFamilies(strings.NewReader(page))
	must(t, err)
	values := map[string]string{}
	for line := range strings.Lines(strings.NewReplacer(`{simulated="true"}`, "", `,simulated="true"`, "").Replace(page)) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		space := strings.LastIndex(line, " ")
		if values[line[:space]] != "" {
			t.Errorf("%s is there twice", line)
		}
		values[line[:space]] = strings.TrimSpace(line[space:])
	}
	return values
}

func wantNoSeries(t *testing.T, page, pattern string) {
	t.Helper()
	if line := regexp.MustCompile(`(?m)^` + pattern + `.*`).FindString(page); line != "" {
		t.Errorf("this should be absent: %s", line)
	}
}

func TestAStallFiresAndClearsAndIsNoCalm(t *testing.T) {
	o := sim.Options{Instances: 3, Scenario: findingid.Stalled, Start: began, Seed: 1}
	victims, from, to := sim.Truth(o)
	r := newRecorder(t, o)

	healthy := r.pageAt(t, from)
	values := parse(t, healthy)
	wantNoSeries(t, healthy, `llmtop_finding\{`)
	snap := r.Snapshot(model.Question{At: from, RateWindow: 30 * time.Second})
	in := snap.Instances[0]
	named := fmt.Sprintf("instance=%q,model=%q", in.ID, in.Model)
	figure := func(f model.Figures, column string) string {
		return fmt.Sprint(f.Value(r.options.Catalog.MustColumn(column)).Number)
	}
	for series, want := range map[string]string{
		"llmtop_up{" + named + "}":                                       "1",
		"llmtop_output_tokens_per_second{" + named + "}":                 figure(in.Figures, "output_tokens_per_second"),
		"llmtop_ttft_seconds{" + named + `,quantile="0.95"}`:             figure(in.Figures, "ttft.p95"),
		fmt.Sprintf("llmtop_model_load{model=%q}", in.Model):             figure(snap.Fleet.Figures, "load"),
		`llmtop_fleet_itl_seconds{quantile="0.99"}`:                      figure(snap.Fleet.Figures, "itl.p99"),
		`llmtop_fleet_objective_met{field="ttft",limit="1",goal="0.95"}`: "1",
	} {
		if values[series] != want {
			t.Errorf("%s is %q, want %s", series, values[series], want)
		}
	}
	for line := range strings.Lines(healthy) {
		if !strings.HasPrefix(line, "#") && !strings.Contains(line, `simulated="true"`) {
			t.Fatalf("not marked as simulated: %s", line)
		}
	}

	stalled := r.pageAt(t, from.Add(time.Minute))
	values = parse(t, stalled)
	finding := fmt.Sprintf(`llmtop_finding{id="stalled",severity="critical",instance=%q}`, victims[0])
	if values[finding] != "1" || values[`llmtop_fleet_objective_met{field="ttft",limit="1",goal="0.95"}`] != "0" {
		t.Errorf("got\n%s", stalled)
	}
	wantNoSeries(t, stalled, `llmtop_ttft_seconds\{instance="`+victims[0])
	t.Run("deploy", func(t *testing.T) { wantDeployServed(t, healthy+stalled) })

	wantNoSeries(t, r.pageAt(t, to.Add(30*time.Second)), `llmtop_finding\{id="stalled"`)
}

// wantDeployServed checks each metric that a shipped file names, with the labels that it selects by.
func wantDeployServed(t *testing.T, pages string) {
	selector := regexp.MustCompile(`(llmtop_\w+)(?:\{([^}]*)\})?`)
	labelName := regexp.MustCompile(`(\w+)=`) // a server without a role has no such label, which != allows for
	for _, file := range []string{"grafana/llmtop.json", "prometheus/llmtop-rules.yml", "keda/scaledobject.yaml"} {
		text, err := os.ReadFile("../../../deploy/" + file)
		must(t, err)
		uses := selector.FindAllStringSubmatch(string(text), -1)
		if len(uses) == 0 {
			t.Errorf("%s names no metric", file)
		}
		for _, use := range uses {
			served := regexp.MustCompile(`(?m)^` + use[1] + `[{ ].*`).FindString(pages)
			if served == "" {
				t.Errorf("%s names %s, which is not served", file, use[1])
			}
			for _, label := range labelName.FindAllString(use[2], -1) {
				if !strings.Contains(served, label) {
					t.Errorf("%s selects by %s, which %s lacks", file, label, served)
				}
			}
		}
	}
}

func TestWhatIsNotKnownIsAbsent(t *testing.T) {
	r := newRecorder(t, sim.Options{Instances: 12})
	first := r.pageAt(t, began)
	wantNoSeries(t, first, `llmtop_(model_|fleet_)?(\w+_per_second|load|ttft|objective|prefix_hit|cost)`)
	if values := parse(t, first); values["llmtop_fleet_running"] == "" {
		t.Errorf("gauges are known at once, but got\n%s", first)
	}

	later := began.Add(time.Second)
	for _, target := range r.Snapshot(model.Question{At: began}).Targets {
		r.Add(model.Sample{Target: target.Target, Start: later, End: later, Interval: time.Second, State: model.Down, Cause: "refused"})
	}
	r.now = later
	down := string((&handler{source: r, page: newPage(r.options)}).latest())
	for series, value := range parse(t, down) {
		name, _, _ := strings.Cut(series, "{")
		isOfState := strings.Contains(name, "info") || strings.Contains(name, "finding") || name == "llmtop_fleet_instances"
		if !isOfState && name+" "+value != "llmtop_up 0" && name != "llmtop_silenced" {
			t.Errorf("while all are down, %s is %s", series, value)
		}
	}
}

func TestOddTextStaysInItsLabel(t *testing.T) {
	const odd = "a\"} 1\nllmtop_up{x=\"\\\xff"
	catalog, err := model.NewCatalog()
	must(t, err)
	labels := model.NewLabels(map[string]string{"k8s.io/pool": odd, "k8s_io.pool": "b", "instance": "c"})
	finding := model.Finding{ID: findingid.OfAlert(odd), Severity: model.SeverityWarning, Instance: odd}
	snap := model.Snapshot{
		Instances: []model.Instance{{ID: odd, Model: odd, State: model.Up, Target: model.Target{Labels: labels}}},
		Findings:  []model.Finding{finding, finding},
	}
	page := string(newPage(Options{Catalog: catalog}).write(&snap, 0))
	parse(t, page)
	if strings.Count(page, "\nllmtop_up{") != 1 || strings.Contains(page, "simulated") || !strings.Contains(page, `label_instance="c"`) {
		t.Errorf("got\n%s", page)
	}
}

func TestAddress(t *testing.T) {
	for text, want := range map[string]string{
		"9877": "127.0.0.1:9877", ":9877": "127.0.0.1:9877", "0.0.0.0:9877": "0.0.0.0:9877", "[::1]:80": "[::1]:80",
		"localhost": "", "70000": "", "-1": "", "http://localhost:9877": "", "host:": "",
	} {
		if got, err := Address(text); got != want || (err == nil) != (want != "") {
			t.Errorf("%s gives %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestOnlyMetricsAreServedAndAPageIsShared(t *testing.T) {
	r := newRecorder(t, sim.Options{Instances: 1})
	synctest.Test(t, func(t *testing.T) {
		h := &handler{source: r, page: newPage(r.options)}
		for request, want := range map[string]int{
			"GET /metrics": 200, "HEAD /metrics": 200, "GET /metrics?a=b": 200, "POST /metrics": 405, "GET /": 404, "GET /debug/pprof/": 404,
		} {
			method, path, _ := strings.Cut(request, " ")
			answer := httptest.NewRecorder()
			h.ServeHTTP(answer, httptest.NewRequest(method, path, nil))
			if answer.Code != want {
				t.Errorf("%s gives %d, want %d", request, answer.Code, want)
			}
		}
		time.Sleep(pageLife)
		h.latest()
		if r.asked != 2 {
			t.Errorf("%d pages were made, want one for each second", r.asked)
		}
	})
}

// pipes is a listener whose connections have no buffer, so that a client which does not read blocks the server's write.
type pipes struct {
	net.Listener
	accepted chan net.Conn
}

func (p pipes) Accept() (net.Conn, error) {
	if conn, ok := <-p.accepted; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (p pipes) Close() error {
	close(p.accepted)
	return nil
}

func (p pipes) get(t *testing.T) net.Conn {
	client, server := net.Pipe()
	p.accepted <- server
	_, err := io.WriteString(client, "GET /metrics HTTP/1.0\r\n\r\n")
	must(t, err)
	return client
}

func TestASlowClientHoldsNothingUpAndIsDropped(t *testing.T) {
	r := newRecorder(t, sim.Options{Instances: 3})
	r.runUntil(t, began)
	synctest.Test(t, func(t *testing.T) {
		listener := pipes{accepted: make(chan net.Conn)}
		defer Serve(listener, r, r.options)()
		slow := listener.get(t)
		time.Sleep(2 * pageLife)
		asked := time.Now()
		answer, err := io.ReadAll(listener.get(t))
		must(t, err)
		if !strings.Contains(string(answer), http.StatusText(http.StatusOK)) || time.Since(asked) > 0 {
			t.Errorf("after %s, got %s", time.Since(asked), answer)
		}
		time.Sleep(clientLimit)
		if rest, _ := io.ReadAll(slow); len(rest) > 0 {
			t.Error("the slow client was kept")
		}
	})
}

func BenchmarkPageOf1000(b *testing.B) {
	r := newRecorder(b, sim.Options{Instances: 1000})
	r.runUntil(b, began.Add(40*time.Second))
	h := &handler{source: r, page: newPage(r.options)}
	b.ReportAllocs()
	for b.Loop() {
		h.made = time.Time{}
		h.latest()
	}
	b.ReportMetric(float64(len(h.text)), "bytes/page")
	b.ReportMetric(float64(strings.Count(string(h.text), "\nllmtop_")), "series")
}
