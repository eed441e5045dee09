package report_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/llmtop/llmtop/internal/output/batch"
	"github.com/llmtop/llmtop/internal/sim"
	"github.com/llmtop/llmtop/internal/verdict/diagnose"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/scrape"
)

// These targets go the whole way from what a server sends to what a script reads.

var fuzzStart = time.Unix(1_800_000_000, 0)

// handled answers requests without the network.
type handled struct{ http.Handler }

func (h handled) RoundTrip(request *http.Request) (*http.Response, error) {
	answer := httptest.NewRecorder()
	h.ServeHTTP(answer, request)
	return answer.Result(), nil
}

// scrapeEachSecond takes so many samples of a server, which may read the time from *now.
func scrapeEachSecond(t testing.TB, catalog *model.Catalog, server http.Handler, now *time.Time, count int) (samples []model.Sample) {
	targets, err := scrape.ParseTargets([]string{"server:8000"})
	if err != nil {
		t.Fatal(err)
	}
	pool := scrape.NewPool(targets, scrape.Options{Catalog: catalog, Interval: time.Second, Timeout: time.Minute, Now: func() time.Time { return *now }, Transport: handled{server}})
	for range count {
		*now = now.Add(time.Second)
		pool.ScrapeEach(t.Context(), func(s model.Sample) {
			s.Values, s.Times = slices.Clone(s.Values), slices.Clone(s.Times)
			samples = append(samples, s)
		})
	}
	return samples
}

func fuzzCatalog(f *testing.F) *model.Catalog {
	catalog, err := model.NewCatalog()
	if err != nil {
		f.Fatal(err)
	}
	return catalog
}

// FuzzAnswers mutates what a server answers: two pages in turn, and llama.cpp's other documents.
func FuzzAnswers(f *testing.F) {
	const vllm = `vllm:num_requests_running{model_name="a",engine="0"} N
vllm:generation_tokens_total{model_name="a",engine="1"} N0
vllm:request_success_total{model_name="a",finished_reason="stop"} N
vllm:time_to_first_token_seconds_bucket{model_name="a",le="0.5"} 1
vllm:time_to_first_token_seconds_bucket{model_name="a",le="+Inf"} N
vllm:time_to_first_token_seconds_count{model_name="a"} N
vllm:time_to_first_token_seconds_sum{model_name="a"} N.5
http_requests_total{handler="/v1/completions",method="POST",status="5xx"} N
process_start_time_seconds 1.7e9
`
	const llama, slots = "llamacpp:requests_processing 1\nllamacpp:n_decode_total N\nllamacpp:tokens_predicted_total N\n", `[{"id":0,"id_task":1,"is_processing":true,"n_ctx":99,"n_prompt_tokens":7,"next_token":[{"n_decoded":3}]}]`
	add := func(page, props, slots, models string) {
		f.Add(strings.ReplaceAll(page, "N", "2"), strings.ReplaceAll(page, "N", "5"), props, slots, models)
	}
	add(vllm, "", "", "")
	add(`sglang:num_running_reqs{model_name="a",dp_rank="0",tp_rank="0"} N`+"\n"+`sglang:token_usage{model_name="a",dp_rank="1"} 0.N`, "", "", "")
	add(`DCGM_FI_DEV_GPU_UTIL{gpu="0",UUID="GPU-a",modelName="H100",Hostname="h",pod="p",namespace="n",GPU_I_ID="1"} N 1800000000000`, "", "", "")
	add(`node_cpu_seconds_total{cpu="0",mode="idle"} N`+"\nnode_memory_MemTotal_bytes 9\nnode_memory_MemAvailable_bytes N\n"+`node_uname_info{nodename="h"} 1`, "", "", "")
	add(`{"models":[{"name":"a","size":N,"size_vram":1}]}`, "", "", "")
	add(llama, `{"model_alias":"a","total_slots":1,"is_sleeping":false}`, slots, "")
	add(llama, `{"role":"router"}`, slots, `{"data":[{"id":"a","status":{"value":"loaded"}},{"id":"b","status":{"value":"sleeping"}}]}`)
	catalog := fuzzCatalog(f)
	f.Fuzz(func(t *testing.T, first, second, props, slots, models string) {
		now := fuzzStart
		server := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			page := []string{first, first, second, second}[now.Unix()%4]
			if body := map[string]string{"/metrics": page, "/props": props, "/slots": slots, "/models": models}[r.URL.Path]; body != "" {
				_, _ = io.WriteString(w, body)
			} else {
				w.WriteHeader(http.StatusNotFound)
			}
		})
		wantSoundFrames(t, catalog, scrapeEachSecond(t, catalog, server, &now, 3))
	})
}

// FuzzValues puts odd numbers into the whole pages of simulated servers and exporters. Each four bytes are one change.
func FuzzValues(f *testing.F) {
	odd := []float64{0, -1, 0.5, 1, 2, 1e-320, 1e9, 1 << 53, 1 << 63, 1e300, math.MaxFloat64, -math.MaxFloat64, math.Inf(1), math.Inf(-1), math.NaN()}
	catalog, fleet := fuzzCatalog(f), sim.NewFleet(sim.Options{Instances: 12, Seed: 1, Start: fuzzStart})
	var runs [][]model.Sample
	for i, endpoint := range append(sim.NewExporters(fleet)[:2], fleet[1], fleet[4], fleet[6], fleet[8], fleet[10], fleet[11]) {
		now := fuzzStart.Add(time.Duration(i) * time.Minute)
		runs = append(runs, scrapeEachSecond(f, catalog, endpoint.Handler(func() time.Time { return now }), &now, 4))
		f.Add(uint8(i), []byte{1, 0, 20, 1, 3, 0, 40, 10})
	}
	f.Fuzz(func(t *testing.T, run uint8, changes []byte) {
		samples := slices.Clone(runs[int(run)%len(runs)])
		for i := range samples {
			samples[i].Values = slices.Clone(samples[i].Values)
		}
		for change := range slices.Chunk(changes[:len(changes)/4*4], 4) {
			if values := samples[int(change[0])%len(samples)].Values; len(values) > 0 {
				values[(int(change[1])<<8|int(change[2]))%len(values)] = odd[int(change[3])%len(odd)]
			}
		}
		wantSoundFrames(t, catalog, samples)
	})
}

var negativeFigure = regexp.MustCompile(`"[\w.]+":\[?-\d`)

// wantSoundFrames checks what holds of any output, whatever a server sent.
func wantSoundFrames(t *testing.T, catalog *model.Catalog, samples []model.Sample) {
	store := diagnose.New(model.NewStore(catalog, 1<<20), catalog, diagnose.Options{})
	for _, s := range samples {
		store.Add(s)
	}
	for _, window := range []time.Duration{model.DefaultWindow, model.AllTime} {
		snap := store.Snapshot(model.Question{At: samples[len(samples)-1].End, Window: window, Detail: true})
		write := func(format batch.Format) []byte {
			var out bytes.Buffer
			if err := batch.NewWriter(&out, batch.Options{Format: format, Catalog: catalog, Location: time.UTC}).Write(snap); err != nil {
				t.Fatal(err)
			}
			if !utf8.Valid(out.Bytes()) || bytes.ContainsFunc(out.Bytes(), func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }) {
				t.Errorf("a terminal would obey some of %q", &out)
			}
			return out.Bytes()
		}
		write(batch.Table)
		if frame := write(batch.JSON); !json.Valid(frame) || bytes.Contains(frame, []byte(":-")) && negativeFigure.Match(frame) {
			t.Errorf("not JSON, or with a negative figure (%s): %s", negativeFigure.Find(frame), frame)
		}
		if rows, err := csv.NewReader(bytes.NewReader(write(batch.CSV))).ReadAll(); err != nil || len(rows) != 1+len(snap.Instances) {
			t.Errorf("%d instances give the CSV %q (%v)", len(snap.Instances), rows, err)
		}
		for _, in := range snap.Instances {
			if err := impossibleFigure(catalog, &in); err != nil {
				t.Error(err)
			}
		}
	}
}

func impossibleFigure(catalog *model.Catalog, in *model.Instance) error {
	for _, field := range catalog.Fields() {
		value := func(statistic string) float64 { return in.Value(catalog.MustColumn(field.Name + statistic)).Number }
		if field.Kind == model.Distribution {
			if low, middle, high := value(".p5"), value(".p50"), value(".p99"); low > middle || middle > high {
				return fmt.Errorf("the percentiles of %s are out of order: %v, %v, %v", field.Name, low, middle, high)
			}
		} else if field.Unit == model.Share && value("") > 1 {
			return fmt.Errorf("%s is a share of %v", field.Name, value(""))
		}
	}
	return nil
}
