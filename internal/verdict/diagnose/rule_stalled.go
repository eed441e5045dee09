package diagnose

import (
	"fmt"
	"time"

	"github.com/llmtop/llmtop/internal/verdict/findingid"
	"github.com/llmtop/llmtop/model"
)

var stalledRule = rule{
	id:          findingid.Stalled,
	severity:    critical,
	clearsAfter: 8 * time.Second,
	replaces:    queueCausesAnd(findingid.SlowReplica, findingid.Imbalance),
	worstBy:     highest("no_progress_seconds"),
	ageEvidence: "no_progress_seconds",
	detect:      stalled,
}

const (
	// longestPrefill is how long one prompt may keep an engine from making a token.
	longestPrefill = time.Minute
	// A GPU that draws more than this share of its power limit is computing something.
	computingPower = 0.7
	// A prompt long enough to silence an engine takes more than this share of the KV cache.
	longPromptKV = 0.05
)

// noteProgress is called with each new reading. It dates the start of a stretch with requests and no tokens.
func (p *patient) noteProgress() {
	// A prompt that is read in chunks makes no token, but fills the KV cache.
	busyAndStill := func(f *figures) bool {
		hasRequests := firstKnown(f[running], 0)+firstKnown(f[waiting], 0) > 0
		return hasRequests && (f[kv] == p.now[kv] || !known(f[kv]))
	}
	countsEveryToken := p.Live(p.columns.of[output].Field)
	noTokens := countsEveryToken && p.now[output] == 0 && firstKnown(p.now[input], 0) == 0
	// The window's first moments may lie before the engine's last step.
	if !noTokens || !p.last(window-Tick).all(busyAndStill) {
		p.quietSince = time.Time{}
		return
	}
	if p.quietSince.IsZero() {
		p.quietSince = p.Sampled.Add(-max(window, p.gap()))
		// A prompt that is read in one step takes its share of the KV cache as it begins.
		before := p.recent[0].figures
		kvIsExact := !p.Estimated(p.columns.of[kv].Field)
		p.tookNoPrompt = before[output] > 0 && kvIsExact && p.now[kv] <= before[kv]+longPromptKV
	}
}

// mayBePrefill reports whether one long prompt would explain why there are no tokens.
func (p *patient) mayBePrefill(power float64) bool {
	if p.now[running] == 1 {
		return !p.tookNoPrompt
	}
	// An engine that reads a long prompt in chunks still decodes its other requests between them.
	return p.now[running] > 1 && (power > computingPower || !known(p.now[kv]))
}

func stalled(p *patient, _ bool) *model.Finding {
	if p.quietSince.IsZero() || p.Role == "router" {
		return nil
	}
	gpu := p.columns.gpu
	power := number(p.Figures, gpu.power) / number(p.Figures, gpu.powerLimit)
	quiet := p.Sampled.Sub(p.quietSince)
	mayBePrefill := p.mayBePrefill(power)
	if mayBePrefill && quiet < longestPrefill {
		return nil
	}
	if gaugesMayBeStale := p.engine.Stale > 0 && quiet < p.engine.Stale+window; gaugesMayBeStale {
		return nil
	}
	f := &model.Finding{
		Title: "No progress",
		Since: p.quietSince,
		Detail: fmt.Sprintf("no token for %s with %.0f running and %.0f waiting",
			ageText(quiet), firstKnown(p.now[running], 0), firstKnown(p.now[waiting], 0)),
		Advice: "Take a stack dump of the engine (py-spy dump, or gdb), then restart it.",
	}
	switch {
	case p.now[running] == 0:
		f.Detail += "; nothing is being admitted"
	case mayBePrefill:
		f.Severity = warning
		f.Detail += "; one very long prompt would look the same"
	case known(power):
		f.Detail += ", at " + model.Share.Format(power) + " of GPU power"
	}
	add(f, "no_progress_seconds", quiet.Seconds(), model.Seconds)
	p.cite(f, running, waiting, kv)
	add(f, "gpu_power_share", power, model.Share)
	return f
}
