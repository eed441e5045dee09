package diagnose_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/llmtop/llmtop/internal/verdict/diagnose"
	"github.com/llmtop/llmtop/model"
)

// All pages here are synthetic. A page is pairs of a series, as name{label=value,label=value}, and its value.

type server func(second int) string

// fleet scrapes some servers, named a, b and so on.
type fleet struct {
	*examination
	servers []server
	layouts map[string]*model.Layout
}

func newFleet(servers ...server) *fleet {
	return &fleet{examination: newExamination(diagnose.Options{}), servers: servers, layouts: map[string]*model.Layout{}}
}

func (f *fleet) scrape(from, to, every int) {
	for second := from; second < to; second += every {
		for i, page := range f.servers {
			sample := f.parse(page(second))
			sample.Target.ID = string(rune('a' + i))
			sample.Start, sample.End = atSecond(second), atSecond(second)
			sample.Interval = time.Duration(every) * time.Second
			f.Add(sample)
		}
	}
}

func (f *fleet) parse(page string) model.Sample {
	sample := model.Sample{State: model.Up}
	var all []model.Series
	for pair := range slices.Chunk(strings.Fields(page), 2) {
		value, err := strconv.ParseFloat(pair[1], 64)
		if err != nil {
			panic(err)
		}
		name, labels, _ := strings.Cut(strings.TrimSuffix(pair[0], "}"), "{")
		series := model.Series{Name: name}
		for label := range strings.FieldsFuncSeq(labels, func(r rune) bool { return r == ',' }) {
			key, labelled, _ := strings.Cut(label, "=")
			series.Labels = append(series.Labels, model.Label{Name: key, Value: labelled})
		}
		all, sample.Values = append(all, series), append(sample.Values, value)
	}
	key := fmt.Sprint(all)
	if f.layouts[key] == nil {
		f.layouts[key] = model.NewLayout(all)
	}
	sample.Layout = f.layouts[key]
	return sample
}

// told lists the findings that fired, each as its instance, id, severity and detail.
func (f *fleet) told() (told []string) {
	for _, c := range f.changes {
		if c.Firing {
			told = append(told, fmt.Sprintf("%s %s %s: %s", c.Instance, c.ID, c.Severity, c.Detail))
		}
	}
	return told
}

func line[T int | float64](series string, value T) string { return fmt.Sprintln(series, value) }

// engine is one of vLLM's. Its counters are totals.
type engine struct {
	rank, running, waiting int
	kv                     float64
	tokens, requests       int
	prompts, hits          int
	decodeSeconds          float64
}

// busy has worked for some seconds, and 100 before them, at 1,000 tokens and 5 requests a second.
func busy(seconds int) engine {
	seconds += 100
	return engine{
		running: 20, kv: 0.4,
		tokens: 1000 * seconds, requests: 5 * seconds, prompts: 3000 * seconds, decodeSeconds: 20 * float64(seconds),
	}
}

func (e engine) with(change func(*engine)) engine {
	change(&e)
	return e
}

func (e engine) page() string {
	of := func(name string, more ...string) string {
		return fmt.Sprintf("vllm:%s{model_name=m,engine=%d,%s}", name, e.rank, strings.Join(more, ","))
	}
	histogram := func(name string, count int, sum float64) string {
		return line(of(name+"_bucket", "le=+Inf"), count) + line(of(name+"_count"), count) + line(of(name+"_sum"), sum)
	}
	return line(of("num_requests_running"), e.running) +
		line(of("num_requests_waiting"), e.waiting) +
		line(of("kv_cache_usage_perc"), e.kv) +
		line(of("generation_tokens_total"), e.tokens) +
		line(of("prompt_tokens_total"), e.prompts) +
		line(of("prefix_cache_queries_total"), e.prompts) +
		line(of("prefix_cache_hits_total"), e.hits) +
		line(of("request_success_total", "finished_reason=stop"), e.requests) +
		histogram("time_to_first_token_seconds", e.requests, 0.2*float64(e.requests)) +
		histogram("inter_token_latency_seconds", e.tokens, e.decodeSeconds)
}

func openFiles(count int) string { return line("process_open_fds", 35+count) }

func answers(status string, count int) string {
	return line("http_requests_total{method=POST,handler=/v1/completions,status="+status+"}", count)
}

func healthy(s int) string { return busy(s).page() + openFiles(20) }

func idleWith(files func(s int) int) server {
	return func(s int) string {
		return busy(0).with(func(e *engine) { e.running, e.kv = 0, 0 }).page() + openFiles(files(s))
	}
}

func ranks(change func(s int, e *engine)) server {
	return func(s int) (page string) {
		for rank := range 4 {
			e := busy(s)
			if rank == 1 {
				change(s, &e)
			}
			e.rank = rank
			page += e.page()
		}
		return page
	}
}

func sglang(role string, running, tokens int, kv float64, queue string, length int) string {
	labels := "{model_name=m,engine_type=" + role
	mode := map[string]string{"prefill": "prefill_compute", "decode": "decode"}[role]
	return line("sglang:num_running_reqs"+labels+"}", running) +
		line("sglang:num_queue_reqs"+labels+"}", 0) +
		line("sglang:token_usage"+labels+"}", kv) +
		line("sglang:realtime_tokens_total"+labels+",mode="+mode+"}", tokens) +
		line("sglang:num_"+queue+"_queue_reqs"+labels+"}", length)
}

func rejecting(e engine, rejections int) string {
	return e.page() + answers("2xx", e.requests) + answers("5xx", rejections) +
		line("vllm:admission_rejections_total{model_name=m}", rejections)
}

func lmdeploy(finished, failed int) server {
	return func(s int) string {
		return line("lmdeploy:num_requests_running", 8) + line("lmdeploy:generation_tokens_total", 800*s) +
			line("lmdeploy:request_success_total", finished*s) + line("lmdeploy:num_requests_failed", failed*s)
	}
}

// cause is what some servers should raise at every scrape interval.
type cause struct {
	servers []server
	want    string // the start of the last finding, after which all others have the same instance and id; empty for none
	detail  string
}

func one(s server) []server { return []server{s} }

var causes = map[string]cause{
	"an engine that hung while idle": {
		servers: []server{healthy, idleWith(func(s int) int { return 5 * min(max(s-40, 0), 60) })},
		want:    "b stalled critical", detail: "wait to reach the engine",
	},
	"the same with no peer": {
		servers: one(idleWith(func(s int) int { return max(s-40, 0) })),
		want:    "a stalled warning", detail: "idle connections would look the same",
	},
	"a drained replica":                {servers: []server{healthy, idleWith(func(s int) int { return s % 3 })}},
	"a pool of connections that opens": {servers: []server{healthy, idleWith(func(s int) int { return during(s, 40, 999, 16) })}},
	"one hung rank": {
		servers: one(ranks(func(s int, e *engine) { *e = busy(min(s, 40)) })),
		want:    "a stalled critical", detail: "engine=1 made no token",
	},
	"one idle rank": {servers: one(ranks(func(_ int, e *engine) { *e = engine{tokens: 500} }))},
	"one rank that reads a long prompt": {
		servers: one(ranks(func(s int, e *engine) { *e = engine{running: 1, tokens: 500, kv: float64(s) / 200} })),
	},
	"gauges that stayed after every client left": {servers: one(func(s int) string {
		e := busy(min(s, 40))
		return e.page() + answers("2xx", e.requests+during(s, 40, 999, 20))
	})},
	"a hang whose clients time out and come again": {
		servers: one(func(s int) string {
			e := busy(min(s, 40))
			return e.page() + answers("2xx", e.requests+5*max(s-42, 0))
		}),
		want: "a stalled critical",
	},
	"long prompts that starve a stream": {
		servers: one(func(s int) string {
			fast, slow := 28*(100+min(s, 40)), max(s-40, 0)/5
			running := 1 + during(s, 40, 999, 2)
			return engine{running: running, kv: 0.05 + 0.015*float64(slow), tokens: fast + slow, decodeSeconds: float64(100 + s)}.page()
		}),
		want: "a prefill-bound warning", detail: "long prompts hold up the other streams",
	},
	"a slow model with a few streams": {servers: one(func(s int) string {
		return engine{running: 3, kv: 0.05 + float64(s)/5000, tokens: 2 * s, decodeSeconds: 3 * float64(s)}.page()
	})},
	"a decode server with no room": {
		servers: one(func(s int) string { return sglang("decode", 8, 400*s, 0.97, "decode_prealloc", 100+3*s) }),
		want:    "a kv-exhausted warning",
	},
	"a prefill server whose handshakes pile up": {
		servers: one(func(s int) string { return sglang("prefill", 0, s, 0, "prefill_bootstrap", 18+4*s) }),
		want:    "a deferred warning", detail: "wait for a decode server",
	},
	"a prefill server whose transfers pile up": {
		servers: one(func(s int) string { return sglang("prefill", 0, 900*s, 0.2, "prefill_inflight", 2*s) }),
		want:    "a deferred warning", detail: "wait for a decode server",
	},
	"a decode server with its usual transfers": {
		servers: one(func(s int) string {
			return sglang("decode", 40, 400*s, 0.4, "decode_transfer", 10+s%3) + line("sglang:num_requests_total{model_name=m}", 5*s)
		}),
	},
	"deferred requests": {
		servers: one(func(s int) string {
			return busy(s).with(func(e *engine) { e.waiting = 40 }).page() +
				line("vllm:num_requests_waiting_by_reason{model_name=m,engine=0,reason=deferred}", 40)
		}),
		want: "a deferred warning",
	},
	"TGI at its batch limit": {
		servers: one(func(s int) string {
			return line("tgi_batch_current_size", 8) + line("tgi_queue_size", 60) + line("tgi_request_success", 4*s) +
				line("tgi_request_skipped_tokens_count", 400*s) + line("tgi_request_skipped_tokens_sum", 0) +
				line("tgi_batch_current_max_tokens", 4000) + line("tgi_batch_max_total_tokens", 100000) +
				line("max_concurrent_requests", 128)
		}),
		want: "a concurrency-limit warning", detail: "running flat at 8",
	},
	"a hybrid model whose blocks say little": {
		servers: one(func(s int) string {
			e := engine{running: 8, waiting: 6, kv: 0.55, tokens: 200 * s, decodeSeconds: 8 * float64(s)}
			e.requests, e.prompts, e.hits = s/2, s/2*30000, s/2*29000
			return e.page() + line("vllm:cache_config_info{engine=0,block_size=16,num_gpu_blocks=3000}", 1)
		}),
		want: "a concurrency-limit warning",
	},
	"rejections by a queue limit": {
		servers: one(func(s int) string { return rejecting(busy(s), 6*s) }),
		want:    "a overloaded critical", detail: "55% rejected",
	},
	"rejections beside a queue with a cause": {
		servers: one(func(s int) string { return rejecting(busy(s).with(func(e *engine) { e.waiting, e.kv = 30, 0.98 }), s) }),
		want:    "a kv-exhausted warning", detail: "17% rejected",
	},
	"rejections by a server that serves nothing": {
		servers: one(func(s int) string { return rejecting(engine{}, 6*s) }),
		want:    "a errors critical",
	},
	"clients' own mistakes":                {servers: one(func(s int) string { return healthy(s) + answers("4xx", 9*s) })},
	"clients of LMDeploy that hang up":     {servers: one(lmdeploy(8, 2))},
	"an LMDeploy that finishes hardly any": {servers: one(lmdeploy(1, 9)), want: "a errors warning", detail: "hanging up"},
}

func TestCausesAreToldApartAtEveryInterval(t *testing.T) {
	t.Parallel()
	for name, c := range causes {
		for _, every := range []int{1, 15, 30} {
			t.Run(fmt.Sprintf("%s, every %d s", name, every), func(t *testing.T) {
				f := newFleet(c.servers...)
				f.scrape(0, 160, every)
				c.check(t, f)
			})
		}
	}
}

func (c cause) check(t *testing.T, f *fleet) {
	t.Helper()
	told := f.told()
	if c.want == "" || len(told) == 0 {
		if c.want != "" || len(told) > 0 {
			t.Errorf("got %q, want %q", told, c.want)
		}
		return
	}
	if last := told[len(told)-1]; !strings.HasPrefix(last, c.want) || !strings.Contains(last, c.detail) {
		t.Errorf("got %q, want %q with %q", told, c.want, c.detail)
	}
	for _, change := range f.changes {
		if !change.Firing || !strings.HasPrefix(c.want, change.Instance+" "+change.ID) {
			t.Errorf("got %q, want %q alone, and until the end", f.story(), c.want)
			return
		}
	}
}

// missing has a prefix cache that hits 90% until a second, and nothing after it.
func missing(from int) server {
	return func(s int) string {
		return busy(s).with(func(e *engine) { e.hits = busy(min(s, from)).prompts * 9 / 10 }).page()
	}
}

func TestALastingFaultDoesNotBecomeUsual(t *testing.T) {
	t.Parallel()
	for _, every := range []int{2, 30} {
		f := newFleet(missing(120))
		f.scrape(0, 3600, every)
		cause{want: "a prefix-cache-drop warning", detail: "usually 90%"}.check(t, f)
	}
}

func TestHistoryThatIsAlreadyThereIsJudged(t *testing.T) {
	t.Parallel()
	wasFull := func(s int) string {
		return busy(s).with(func(e *engine) { e.waiting, e.kv = during(s, 30, 120, 40), 0.95 }).page()
	}
	f := newFleet(missing(150), wasFull)
	// As from Prometheus: its own state first, then five minutes of scrapes, then its state again.
	store := model.Sample{Start: atSecond(300), End: atSecond(300), Interval: time.Second, State: model.Starting}
	store.Target = model.Target{ID: "store", DevicesOnly: true}
	f.Add(store)
	f.scrape(5, 300, 15)
	store.State = model.Up
	f.Add(store)

	cause{want: "a prefix-cache-drop warning"}.check(t, f)
	if len(f.changes) > 0 && f.changes[0].Since.After(atSecond(185)) {
		t.Errorf("it dates from %v, and began at 2m30s", f.changes[0].Since.Sub(origin))
	}
}
