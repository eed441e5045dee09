package model_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/llmtop/llmtop/model"
)

func file(text string) model.EngineFile {
	return model.EngineFile{Name: "mine.yaml", Text: []byte(text)}
}

func TestAUsersEngineMapsAJSONEndpoint(t *testing.T) {
	t.Parallel()
	runTimeline(t, `
serve a/stats
  {"workers": [{"model": "m", "token": "secret", "active": 3, "out": 0+50/s, "cache": {"percent": 40}, "oom": 0+2/s},
               {"model": "m", "active": 5, "cache": {"percent": 60}}]}
scrape 3
expect a#m engine=mine running=8 output_tokens_per_second=50 kv_usage=0.5 my_ooms=2
expect fleet my_ooms=2`, file(`
name: mine
path: /stats
recognise: workers_active
json_labels: {workers_model: model}
model: model
instances: model
fields:
  running: workers_active
  output_tokens_per_second: workers_out
  kv_usage: {from: workers_cache_percent, scale: 0.01}
  my_ooms: workers_oom
define:
  my_ooms: {kind: rate}
`))
}

func TestAUsersFileExtendsAKnownEngine(t *testing.T) {
	t.Parallel()
	runTimeline(t, `
serve a
  vllm:num_requests_running 1
  vllm:num_requests_waiting 2
  gateway_waiting 5
  histogram lmcache:retrieve_ms{} sum=40 10=0 50=2 +Inf=0
serve b
  vllm:num_requests_waiting 2
scrape 3
expect a engine=vllm running=1 waiting=7 my_retrieve.mean=0.02 my_retrieve.p50.range=0.01..0.05
expect b waiting=2 my_retrieve.mean=absent`, file(`
name: vllm
define:
  my_retrieve: {kind: distribution, title: Cache retrieval}
fields:
  waiting: vllm:num_requests_waiting + gateway_waiting
  my_retrieve: {from: "lmcache:retrieve_ms", scale: 1e-3}
`))
}

func TestAUsersFieldTakesThePlaceOfOneThatCameLater(t *testing.T) {
	t.Parallel()
	runTimeline(t, `
serve a
  vllm:num_requests_running 1
  process_open_fds 30
  my_opened_total 0+2/s
  my_probe_seconds 0.25
  my_pool{zone="x"} 4
serve r
  vllm:healthy_pods_total{server="http://b"} 1
  vllm:num_requests_running{server="http://b"} 1
scrape 3
expect a open_files=2 router_ttft=0.25 backends_healthy[x]=4
expect r backends=1 backends_healthy=absent
expect fleet running=1 backends_healthy=4 router_ttft=0.25`, file(`
name: vllm
define:
  open_files: {kind: rate}
  router_ttft: {unit: seconds}
  backends_healthy: {by: [zone]}
fields:
  open_files: my_opened_total
  router_ttft: my_probe_seconds
  backends_healthy: {from: my_pool, by: {zone: zone}}
`))
}

func TestAUsersEngineTakesThePlaceOfOneThatCameLater(t *testing.T) {
	t.Parallel()
	runTimeline(t, `
serve a
  litellm_in_flight_requests 3
  litellm_output_tokens_metric_total 0+50/s
serve b
  te_queue_size 2
  te_batch_next_tokens_sum 0+9/s
scrape 3
expect a engine=litellm role= running=3 waiting=3 output_tokens_per_second=absent
expect b engine=tei waiting=2 computed_tokens_per_second=9`,
		file("name: litellm\nrecognise: litellm_in_flight_requests\nfields: {running: litellm_in_flight_requests}"),
		file("name: litellm\nrecognise: litellm_total_users\nfields: {waiting: litellm_in_flight_requests}"),
		file("name: tei\nfields: {computed_tokens_per_second: te_batch_next_tokens_sum}"))
}

func TestAMistakeNamesTheFileTheLineAndTheFix(t *testing.T) {
	t.Parallel()
	const start = "name: mine\nrecognise: up\n"
	for _, c := range []struct{ text, want string }{
		{text: "", want: "1: the file is empty"},
		{text: "recognise: up", want: "1: the engine needs a name"},
		{text: "name: vlm", want: `1: vlm is a new engine (did you mean "vllm"?)`},
		{text: "- name: mine", want: "1: expected lines of `key: value`"},
		{text: start + "feilds: {}", want: `3: unknown key "feilds" (did you mean "fields"?)`},
		{
			text: start + "fields:\n\trunning: x",
			want: "4: found character that cannot start any token; save it as UTF-8, indent with spaces",
		},
		{text: start + "path: stats", want: `3: "stats" is not a path`},
		{text: start + "---\nname: other", want: "3: a second document"},
		{text: start + "fields:\n  runnng: x", want: `4: no field is called "runnng" (did you mean "running"?)`},
		{text: start + "fields:\n  running:", want: "4: expected one value"},
		{text: start + "fields:\n  running: x{a=b}", want: `4: at "b}", expected label="value"`},
		{
			text: start + "fields:\n  running: x * 100",
			want: "4: at \"100\", expected the name of a series (to multiply by a number, use scale)",
		},
		{text: start + "fields:\n  kv_usage: a + b / c", want: "4: put a sum that stands beside / or * in parentheses"},
		{text: start + "fields:\n  running: a\n  running: b", want: "5: running is also on line 4"},
		{text: start + "fields:\n  running_peak: a", want: "4: running_peak is worked out from other fields"},
		{text: start + "fields:\n  prefix_hit_ratio: a", want: "4: prefix_hit_ratio: write one counter / another, or add `gauge: true`"},
		{text: start + "fields:\n  ttft: a_bucket", want: "4: ttft: name the histogram without _bucket: a"},
		{text: start + "fields:\n  ttft:\n    from: a\n    scale: ms", want: `6: "ms" is not a number above 0`},
		{text: start + "fields:\n  running:\n    from: a\n    moves: finsh", want: `6: "finsh" is not known (did you mean "finish"?)`},
		{text: start + "fields:\n  requests_per_second: {from: a, less: 1}", want: "4: requests_per_second: `less` goes with a gauge"},
		{text: start + "fields:\n  running: {from: a, estimated_while: b}", want: "4: running: `estimated_while` goes with counters"},
		{text: start + "fields:\n  prefix_hit_ratio: {from: a / b, parts: a}", want: "4: prefix_hit_ratio: parts: write one counter / another"},
		{text: start + "define:\n  state: {}", want: "4: the name state is taken"},
		{
			text: start + "define:\n  my_x: {kind: counter}",
			want: "4: \"counter\" is not known; write one of gauge, rate, ratio, distribution",
		},
		{text: start + "fields:\n  running: 'a{b=~\"(\"}'", want: "4: error parsing regexp"},
	} {
		_, err := model.NewCatalog(file(c.text))
		if !strings.HasPrefix(fmt.Sprint(err), "mine.yaml:"+c.want) {
			t.Errorf("%q gives\n%v\nwant mine.yaml:%s", c.text, err, c.want)
		}
	}
}

func TestOriginNamesTheSeriesOrWhatWouldTurnItOn(t *testing.T) {
	t.Parallel()
	r := newRig(t, []string{"a"})
	r.servePage("a", "ray_vllm_num_requests_running 1\nray_vllm_gpu_cache_usage_perc 0.5\nray_vllm_request_success_total 1\n")
	r.scrapeAt(origin)
	in := r.snapshot().Instances[0]
	for name, want := range map[string]string{
		"kv_usage_max":          "{true ray_vllm_gpu_cache_usage_perc }",
		"requests_per_second":   "{true ray_vllm_request_success_total moves only when a request ends",
		"running_peak":          "{true  the highest reading of running}",
		"spec_acceptance_ratio": "{false  start vLLM with --speculative-config}",
		"ttft":                  "{false  this page has no vllm:time_to_first_token_seconds",
		"concurrency_little":    "{false  it is requests_per_second x e2e.mean, and e2e is missing}",
		"batch_size":            "{false  vLLM does not export it}",
	} {
		if got := fmt.Sprint(in.Origin(r.catalog.MustColumn(name).Field)); !strings.HasPrefix(got, want) {
			t.Errorf("%s: %s, want %s", name, got, want)
		}
	}
}
