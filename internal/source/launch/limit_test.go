package launch

import (
	"strings"
	"testing"
)

func TestBatchLimitOfAProcess(t *testing.T) {
	environment := map[string]string{"LLAMA_ARG_N_PARALLEL": "6", "MAX_BATCH_SIZE": "7"}
	for line, want := range map[string]int{
		"vllm serve m --max-num-seqs 64":                                       64,
		"vllm serve m --max_num_seqs=48 --data-parallel-size 4":                48,
		"vllm serve m --max-num-seqs 8 --max-num-seqs 16":                      16,
		"vllm serve m --max-num-batched-tokens 2048":                           0,
		"vllm serve m --max-num-seqs 99999999999":                              0,
		"sglang serve --max-running-requests 64 --dp 4":                        64,
		"sglang serve --max-running-requests 64 --dp 4 --enable-dp-attention":  16,
		"sglang serve --max-running-requests 64 --dp $N --enable-dp-attention": 0,
		"sglang serve --max-running-requests 64 --enable-dp-attention":         64,
		"llama-server -np 3":         3,
		"llama-server":               6,
		"llama-server --parallel -1": 0,
		"text-generation-router --max-concurrent-requests 128": 7,
		"trtllm-serve m --max_batch_size 32":                   32,
		"text-embeddings-router --max-batch-size 5":            0,
		"grep --max-num-seqs 5":                                0,
	} {
		call := Call{Args: strings.Fields(line), Getenv: func(name string) string { return environment[name] }}
		if got := call.BatchLimit(OfProcess(call.Args)); got != want {
			t.Errorf("%s: got %d, want %d", line, got, want)
		}
	}
}

func TestBatchLimitOfAScript(t *testing.T) {
	for script, want := range map[string]int{
		"vllm serve m --max-num-seqs $SEQS":                                                 24,
		"vllm serve m --max-num-seqs ${OTHER:-12}":                                          12,
		"vllm serve m --max-num-seqs $OTHER":                                                0,
		`ARGS="--max-num-seqs 9"; vllm serve m $ARGS`:                                       9,
		"if a; then vllm serve m --max-num-seqs 8; else vllm serve m --max-num-seqs 8; fi":  8,
		"if a; then vllm serve m --max-num-seqs 8; else vllm serve m --max-num-seqs 64; fi": 0,
	} {
		engine, call := OfContainer(Container{Command: []string{"sh", "-c", script}, Env: map[string]string{"SEQS": "24"}})
		if got := call.BatchLimit(engine); got != want {
			t.Errorf("%s: got %d, want %d", script, got, want)
		}
	}
}
