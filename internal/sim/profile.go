package sim

// A profile is one kind of server: an engine, its settings and its load.
// Trouble is never scripted. It follows from a load that the settings cannot bear.
type profile struct {
	engine func(*profile) launcher
	model  servedModel
	load   workload

	ranks       int // data parallel schedulers, each with the whole of load
	maxRunning  int
	draftTokens int // speculated per request and step, up to maxDraftTokens

	episodes episodes
	outages  cycle // when the server is restarting
}

// A servedModel is a model together with the hardware that it runs on.
type servedModel struct {
	name, family string
	contextLen   int
	kvBlocks     int
	stepBudget   int // tokens in one step

	board *board
	gpus  int // for one rank

	// The parts of a step's time, in seconds.
	perStep, perRequest, perPrefillToken, perHeldToken float64
}

var (
	qwen = servedModel{
		name: "Qwen3-32B", family: "qwen", contextLen: 40960, kvBlocks: 5600, stepBudget: 2048, board: h100, gpus: 2,
		perStep: 15e-3, perRequest: 100e-6, perPrefillToken: 55e-6, perHeldToken: 40e-9,
	}
	llama = servedModel{
		name: "Llama-3.1-8B", family: "llama", contextLen: 131072, kvBlocks: 8400, stepBudget: 2048, board: h100, gpus: 1,
		perStep: 8e-3, perRequest: 60e-6, perPrefillToken: 28e-6, perHeldToken: 30e-9,
	}
	mistral = servedModel{
		name: "Mistral-24B", family: "mistral", contextLen: 32768, kvBlocks: 5200, stepBudget: 4096, board: h100, gpus: 1,
		perStep: 13e-3, perRequest: 90e-6, perPrefillToken: 45e-6, perHeldToken: 35e-9,
	}
	phi = servedModel{
		name: "Phi-4-mini", family: "phi", contextLen: 16384, kvBlocks: 4096, stepBudget: 1024, board: l40s, gpus: 1,
		perStep: 12e-3, perRequest: 500e-6, perPrefillToken: 90e-6, perHeldToken: 60e-9,
	}
	gemma = servedModel{
		name: "Gemma-3-12B", family: "gemma", contextLen: 8192, kvBlocks: 4096, stepBudget: 2048, board: l40s, gpus: 1,
		perStep: 15e-3, perRequest: 1.2e-3, perPrefillToken: 300e-6, perHeldToken: 100e-9,
	}
)

// chat is conversations behind a few long system prompts.
func chat(rate float64) workload {
	return workload{
		rate:         rate,
		prompt:       logNormal{median: 480, sigma: 0.8},
		output:       logNormal{median: 240, sigma: 0.7},
		prefixShare:  0.85,
		prefixTokens: 960,
		drift:        1,
		patience:     logNormal{median: 25, sigma: 0.4},
	}
}

// tasks is short jobs with little in common.
func tasks(rate float64) workload {
	return workload{
		rate:         rate,
		prompt:       logNormal{median: 220, sigma: 0.7},
		output:       logNormal{median: 150, sigma: 0.6},
		prefixShare:  0.5,
		prefixTokens: 256,
		drift:        1,
		patience:     logNormal{median: 25, sigma: 0.4},
	}
}

// defaultProfiles is the pattern that a fleet repeats. The replicas of a model
// get the same load, and four of them get into trouble in turn.
func defaultProfiles() []*profile {
	const period = 480
	spell := func(first float64, c change) episodes {
		return episodes{{cycle: cycle{first: first, period: period, length: 90}, change: c}}
	}
	adapted := chat(6)
	adapted.adapters = []string{"sql", "support", "legal"}
	unshared := tasks(1.6)
	unshared.prefixShare = 0

	return []*profile{
		{engine: vllm, model: qwen, load: chat(3.4), ranks: 1, maxRunning: 128},
		{engine: vllm, model: qwen, load: chat(3.4), ranks: 1, maxRunning: 128, draftTokens: 3},
		{engine: vllm, model: qwen, load: chat(3.4), ranks: 1, maxRunning: 128,
			episodes: spell(430, change{poorCooling: true})},
		{engine: vllm, model: qwen, load: chat(3.4), ranks: 1, maxRunning: 128,
			episodes: spell(305, change{prompt: 2.5, output: 2.5})},
		{engine: vllm, model: llama, load: adapted, ranks: 1, maxRunning: 128},
		{engine: vllm, model: llama, load: chat(6), ranks: 1, maxRunning: 128,
			outages: cycle{first: 180, period: period, length: 15}},
		{engine: vllm, model: llama, load: chat(3), ranks: 2, maxRunning: 128},
		{engine: vllm, model: llama, load: chat(6), ranks: 1, maxRunning: 128,
			episodes: spell(540, change{errorShare: 0.25})},
		{engine: sglang, model: mistral, load: chat(2.4), ranks: 1, maxRunning: 96},
		{engine: sglang, model: mistral, load: chat(2.4), ranks: 1, maxRunning: 96},
		{engine: furnace, model: phi, load: unshared, ranks: 1, maxRunning: 24},
		{engine: llamaCpp, model: gemma, load: tasks(0.65), ranks: 1, maxRunning: 8},
	}
}
