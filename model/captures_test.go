package model_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/llmtop/llmtop/model"
)

// The figures here were worked out from each page's own lines. The pages are other people's, so they are not in the repository.
// Each string is a subject and what rig.expect is to find of it.

// capturedServers lists every instance of each page.
var capturedServers = map[string][]string{
	"gateways/litellm-all-names.prom": {
		"a engine=litellm role=router output_tokens_total=3 router_ttft.count=11*",
	},
	"gateways/llm-d-epp-durations.prom": {
		"a engine=llm-d-epp role=router router_e2e.count=4* e2e.mean=0.4475*",
	},
	"vllm/v0-0.4.3-one-request.prom": {
		"a engine=vllm model=facebook/opt-125m running=0 swapped=0 input_tokens_total=5 output_tokens_total=7 " +
			"ttft.p50=0.313267* itl.count=6* e2e.mean=0.50343*",
	},
	"vllm/v0-0.5-busy.prom": {
		"a#neuralmagic/Meta-Llama-3.1-8B-Instruct-FP8 running=3 waiting=2 kv_usage=0.00262352 output_tokens_total=2546 " +
			"ttft.count=9* e2e.mean=15.5414*",
		"a#other/OTHER waiting=3 running=absent",
	},
	"vllm/v0-ray-colon-prefix.prom": {
		"a engine=vllm model=neuralmagic/Meta-Llama-3.1-70B-Instruct-FP8 output_tokens_total=300 prefix_hit_ratio=null " +
			"itl.count=299* e2e.mean=16.4496*",
	},
	"vllm/v1-0.10.2-multiprocess-lmcache.prom": {
		"a model=Qwen/Qwen3-0.6B prefix_hit_ratio=0.933735* itl.count=1520* ttft.mean=0.0122565* output_tokens_total=1536",
	},
	"vllm/v1-0.11-idle-no-requests.prom": {
		"a running=0 kv_usage=0 ttft.p50=null prefix_hit_ratio=null output_tokens_total=0",
	},
	"vllm/v1-0.11-pair-a.prom": {
		"a output_tokens_total=1931 itl.count=1912* prefix_hit_ratio=0* e2e.mean=2.76735*",
	},
	"vllm/v1-0.11-pair-b.prom": {
		"a output_tokens_total=2502 itl.count=2478* ttft.count=24*",
	},
	"vllm/v1-0.24-idle.prom": {
		"a state=up waiting=0 input_tokens_total=3763908 ttft.mean=24.602* e2e.count=91*",
	},
	"vllm/v1-2026-hybrid-long-run.prom": {
		"a input_tokens_total=57351109 ttft.mean=1.34681* prefix_hit_ratio=null",
	},
	"vllm/v1-2026-spec-decode.prom": {
		"a running=1 waiting=2 prefix_hit_ratio=0.304587* ttft.count=52916* e2e.count=52043* itl.count=2155457* " +
			"spec_acceptance_ratio=0.397788* spec_accept_length=3.15602* spec_position_acceptance[7]=0.155689* " +
			"http_responses[POST,/v1/chat/completions,4xx]=7 http_time.count=56100* " +
			"http_path_time[GET,/v1/models]=0.00117432* requests_ended[length]=724",
	},
	"sglang/0.4-one-request.prom": {
		"a engine=sglang input_tokens_total=7 output_tokens_total=8 ttft.mean=0.304576* itl.count=absent",
	},
	"sglang/0.4-overloaded.prom": {
		"a running=162 waiting=2826 kv_usage=0.28 ttft.mean=213.653* ttft.p50:~214s* ttft.p50.range=30..+Inf " +
			"prefix_hit_ratio=~0.00750755*",
	},
	"sglang/nightly-2026-09-spec-decode.prom": {
		"a model=MiMo-v2.6-Flash parts=0 running=1 kv_usage=0.14 prefix_hit_ratio=0.797679* output_tokens_total=147139 " +
			"ttft.count=174* e2e.count=182* stream_tokens_per_second=48.6698* queue_time.mean=0.000665325* " +
			"prefill_time.mean=3.82885* kv_tokens_capacity=1048576 spec_acceptance_ratio=~0.992857 " +
			"http_responses[POST,/v1/chat/completions,400]=5 http_responses[GET,/metrics,200]=absent",
	},
	"tgi/v3-idle-after-load.prom": {
		"a engine=tgi running=0 waiting=0 input_tokens_total=662 output_tokens_total=3423 requests_ended=109 " +
			"e2e.mean=4.96527* queue_time.mean=2.70895* decode_step.count=1509* tpot.mean=~0.0792951* " +
			"output_length.mean=31.4037* ttft.p50=absent kv_usage=absent",
	},
	"nim/1.0-llama-3.1-8b.prom": {
		"a engine=nim model=meta/llama-3.1-8b-instruct running=1 concurrency_limit=64 kv_usage=0.000284819 " +
			"output_tokens_total=174 ttft.mean=0.122397* itl.count=169* tpot.mean=absent requests_ended[length]=5 " +
			"input_length.mean=21.8*",
	},
	"triton/trtllm-ensemble-busy.prom": {
		"a#tensorrt_llm engine=triton running=16 waiting=0 kv_usage=0.034007 kv_tokens_used=6944 " +
			"kv_tokens_capacity=204192 requests_ended=1387 input_tokens_total=451126 output_tokens_total=195452 " +
			"e2e.mean=0.450566* e2e.p50=absent ttft.mean=~0.450037*",
	},
	"dynamo/frontend-disaggregated-busy.prom": {
		"a#example/chat-large engine=dynamo role=router running=~0 waiting=~29 output_tokens_total=19544 " +
			"input_tokens_total=6984236 ttft.mean=18.3218* itl.mean=0.0132232* prefix_hit_ratio=null " +
			"http_responses[,chat_completions,success]=370",
	},
	"ollama/0.24.0-ps-cpu.json": {
		"a#tiny:latest engine=ollama model_memory_bytes=27565056 model_gpu_memory_bytes=0 context_length=4096 " +
			"running=absent",
	},
	"llamacpp/b9222-busy.prom": {
		"a engine=llamacpp running=2 waiting=1 output_tokens_total=50 input_tokens_total=~375 " +
			"stream_tokens_per_second=~308.642*",
	},
	"llamacpp/b10406plus-speculative.prom": {
		"a input_tokens_total=2374285 prefix_hit_ratio=0.948905* tpot.mean=~0.0137793* spec_acceptance_ratio=0.779042*",
	},
}

var capturedExporters = map[string][]string{
	"dcgm-exporter/gb200-4gpu-plain.prom": {
		"fleet gpu_count=4 gpu_healthy=4 gpu_power_watts=688.013 gpu_temperature_celsius=28.5 " +
			"gpu_temperature_celsius.worst=29 gpu_tensor_flops=absent",
		"gpu:c8edd83a-7dc2-4667-5639-a30a879048ae index=0 name~GB200 gpu_memory_used_bytes=16777216 " +
			"gpu_memory_total_bytes=198673694720 gpu_sm_clock_hertz=120e6 gpu_xids_fatal=0",
	},
	"dcgm-exporter/t4-2gpu-pod-labels.prom": {
		"gpu:7a2e92f2-be71-d37e-a744-541600ffc722 gpu_memory_used_bytes=134217728 gpu_power_watts=28.722 " +
			"gpu_pcie_receive_bytes_per_second=420785 gpu_memory_bytes_per_second=~640000",
		"fleet gpu_count=2",
	},
	"dcgm-exporter/a100-profiling.prom": {
		"gpu:7099682b-a20d-2bcc-74ab-b9060454d81e gpu_utilization=0 gpu_memory_total_bytes=42345693184 gpu_remap_failed=0 " +
			"gpu_tensor_flops=~0",
	},
	"dcgm-exporter/a100-mig-4-instances.prom": {
		"gpu:473571f2-fb37-ef7e-50fe-9885b74a23cd parts=4 gpu_power_watts=112.252 gpu_memory_used_bytes=4623171584 " +
			"gpu_utilization=~0.058356 gpu_tensor_flops=absent",
		"gpu:473571f2-fb37-ef7e-50fe-9885b74a23cd>GPU_I_ID=8 gpu_graphics_activity=0.408493 gpu_memory_usage=0.901316",
	},
	"dcgm-exporter/a100-mig-no-instances.prom": {
		"gpu:7099682b-a20d-2bcc-74ab-b9060454d81e parts=0 gpu_memory_used_bytes=absent gpu_power_watts=75.96",
	},
	"nvidia-gpu-exporter/h200-load.prom": {
		"fleet gpu_count=1 gpu_healthy=1 gpu_utilization=1 gpu_memory_used_bytes=33934016512 gpu_power_watts=627.4 " +
			"gpu_power_limit_watts=700 gpu_thermal_margin_celsius=35 gpu_sm_clock_hertz=1.98e9 gpu_ecc_double_volatile=0",
	},
	"amd-exporter/early-names-excerpt.prom": {
		"gpu:6699c0a8-4200-4242-037f-f97e6cae0f09 gpu_power_watts=41 gpu_utilization=0 gpu_memory_total_bytes=72039268352",
	},
	"triton/trtllm-ensemble-busy.prom": {
		"a#tensorrt_llm gpu_utilization=0.94 gpu_power_watts=279.99 gpu_memory_used_bytes=27963424768",
	},
	"node-exporter/gb200-cpu-infiniband.prom": {
		"machine:a host_cpu_cores=144 host_memory_total_bytes=absent",
	},
	"cadvisor/kubelet-1.35.prom": {
		"pod:scraper/e2e-statefulset-0 host_cpu_cores=0.08 host_memory_rss_bytes=10100736 host_memory_cache_bytes=24576 " +
			"host_memory_total_bytes=31457280",
		"pod:kube-system/etcd-datagen-1-35 host_cpu_cores=14 host_memory_rss_bytes=42565632 " +
			"host_memory_total_bytes=8216887296",
		"fleet host_cpu_cores=2 host_memory_rss_bytes=710361088",
	},
}

func readCapture(t *testing.T, name string) string {
	t.Helper()
	folder := os.Getenv("LLMTOP_CAPTURES")
	if folder == "" {
		t.Skip("LLMTOP_CAPTURES names no folder of captured pages")
	}
	page, err := os.ReadFile(filepath.Join(folder, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(page)
}

func TestCapturedPages(t *testing.T) {
	for name, expectations := range capturedServers {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, []string{"a"})
			r.question.Window = model.AllTime
			r.servePage("a", readCapture(t, name))
			r.scrapeAt(origin)
			if got := len(r.snapshot().Instances); got != len(expectations) {
				t.Errorf("%d instances, want %d", got, len(expectations))
			}
			r.want(expectations...)
		})
	}
}

func TestCapturedPair(t *testing.T) {
	r := newRig(t, []string{"a"})
	r.servePage("a", readCapture(t, "vllm/v1-0.11-pair-a.prom"))
	r.scrapeAt(origin)
	r.servePage("a", readCapture(t, "vllm/v1-0.11-pair-b.prom"))
	r.scrapeAt(second(10))
	r.want("a output_tokens_per_second=57.1 input_tokens_per_second=4.9 requests_per_second=0.5 itl.count=566 ttft.mean=0.0298038")
}

func TestCapturedSlots(t *testing.T) {
	r := newRig(t, []string{"a", "b"})
	r.servePage("a", readCapture(t, "llamacpp/b9222-busy.prom"))
	r.servePage("a/props", readCapture(t, "llamacpp/b9222-props.json"))
	r.servePage("a/slots", readCapture(t, "llamacpp/b9222-slots-busy.json"))
	r.servePage("b", readCapture(t, "llamacpp/b10406plus-speculative.prom"))
	r.servePage("b/slots", readCapture(t, "llamacpp/b10406plus-slots-idle.json"))
	r.scrapeAt(origin)
	r.servePage("a/slots", strings.ReplaceAll(readCapture(t, "llamacpp/b9222-slots-busy.json"), `"n_decoded":100`, `"n_decoded":130`))
	r.scrapeAt(second(1))
	r.want("a model~tiny output_tokens_per_second=60", "b kv_usage=~0 output_tokens_per_second=0")
}

func TestCapturedExporters(t *testing.T) {
	for name, expectations := range capturedExporters {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, []string{"a"})
			r.servePage("a", readCapture(t, name))
			r.scrapeAt(origin)
			r.want(expectations...)
		})
	}
}
