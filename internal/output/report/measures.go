package report

import "slices"

// measure is one figure of a report.
type measure struct {
	key, title, column string
	whileBusy          bool // it is a rate, over only the time that was not idle
}

var (
	busyTokens = measure{
		key: "busy_output_tokens_per_second", title: "Tokens/s out, busy", column: "output_tokens_per_second", whileBusy: true,
	}
	busyRequests = measure{key: "busy_requests_per_second", title: "Requests/s, busy", column: "requests_per_second", whileBusy: true}

	outcomes = []measure{
		{key: "requests", title: "Requests", column: "requests_per_second.total"},
		{key: "stopped", title: "Stopped", column: "finish_stop_per_second.total"},
		{key: "length", title: "At length", column: "finish_length_per_second.total"},
		{key: "cancelled", title: "Cancelled", column: "finish_cancelled_per_second.total"},
		{key: "failed", title: "Failed", column: "finish_error_per_second.total"},
		{key: "rejected", title: "Rejected", column: "rejected_per_second.total"},
		{key: "client_errors", title: "Clients' mistakes", column: "client_errors_per_second.total"},
		{key: "preemptions", title: "Preemptions", column: "preemptions_per_second.total"},
	}
	tokens = []measure{
		{key: "input_tokens", title: "Tokens in", column: "input_tokens_per_second.total"},
		{key: "output_tokens", title: "Tokens out", column: "output_tokens_per_second.total"},
	}
	loads = []measure{
		{key: "requests_per_second", title: "Requests/s", column: "requests_per_second"},
		{key: "output_tokens_per_second", title: "Tokens/s out", column: "output_tokens_per_second"},
		busyTokens,
		{key: "running_mean", title: "Mean running", column: "running"},
		{key: "waiting_mean", title: "Mean waiting", column: "waiting"},
		{key: "input_length_mean", title: "Mean prompt", column: "input_length.mean"},
		{key: "output_length_mean", title: "Mean answer", column: "output_length.mean"},
		{key: "kv_usage_mean", title: "Mean KV", column: "kv_usage"},
		{key: "prefix_hit_ratio", title: "Prefix hits", column: "prefix_hit_ratio"},
	}
	gpuUse = []measure{
		{key: "gpu_count", title: "GPUs", column: "gpu_count"},
		{key: "gpu_utilization_mean", title: "Mean GPU use", column: "gpu_utilization"},
		{key: "gpu_memory_usage_mean", title: "Mean GPU memory", column: "gpu_memory_usage"},
		{key: "gpu_power_watts_mean", title: "Mean power", column: "gpu_power_watts"},
		{key: "gpu_temperature_celsius_worst", title: "Hottest GPU's mean", column: "gpu_temperature_celsius.worst"},
		{key: "gpu_tokens_per_joule", title: "Tokens/J", column: "gpu_tokens_per_joule"},
	}
	measures = slices.Concat(outcomes, tokens, []measure{busyRequests}, loads, gpuUse, costs)
	daily    = slices.Concat(outcomes[:1], outcomes[4:6], tokens)
	peaked   = []string{"running", "waiting"}
)
