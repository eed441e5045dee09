package capacity

import "math"

// kvFit fits KV usage = shared + held * running, where shared is a prefix that all requests use.
type kvFit struct {
	samples, running, usage                      float64
	runningSquares, usageSquares, usageByRunning float64
}

func (f *kvFit) add(o Observation, keep float64) {
	if o.Running <= 0 || !(o.KVUsage > 0) {
		return
	}
	f.samples = f.samples*keep + 1
	f.running = f.running*keep + o.Running
	f.usage = f.usage*keep + o.KVUsage
	f.runningSquares = f.runningSquares*keep + o.Running*o.Running
	f.usageSquares = f.usageSquares*keep + o.KVUsage*o.KVUsage
	f.usageByRunning = f.usageByRunning*keep + o.Running*o.KVUsage
}

// batch is how many requests run, on average, while the cache is full, and the standard error of that as a share.
// It is +Inf where the engine does not say how full its cache is.
func (f *kvFit) batch(l Lengths, requests float64) (batch, doubt float64) {
	if f.samples < 2 {
		return math.Inf(1), 0
	}
	running, usage := f.running/f.samples, f.usage/f.samples

	// A request holds the most if nothing is shared, and the least if all its cached tokens are one prefix.
	const answerHeld = 0.6 // a running request is half-way through an answer that is likely a long one
	most := usage / running
	least := usage / (running + (l.Prompt-l.Computed)/(l.Computed+answerHeld*l.Output))
	held, heldError := most, (most-least)/2
	if variance := f.runningSquares/f.samples - running*running; variance > 0.1 {
		slope := (f.usageByRunning/f.samples - running*usage) / variance
		residual := max(f.usageSquares/f.samples-usage*usage-slope*slope*variance, 0)
		independent := max(min(f.samples-2, requests/running), 1) // successive scrapes see the same requests
		held = min(max(slope, least), most)
		heldError = min(heldError, math.Sqrt(residual/variance/independent))
	}
	shared := usage - held*running

	// A full cache has room to spare for about one request, since the next does not fit and a preemption frees a whole one.
	const usable, spare = 0.98, 1.1
	batch = max(usable*(1-shared)/held-spare, running, 1)
	seen := max(min(f.running, requests), 1)
	return batch, math.Hypot(heldError/held, math.Sqrt(max(l.promptSpread, l.outputSpread)/seen))
}
