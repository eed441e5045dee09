package diagnose

import (
	"fmt"
	"slices"
	"time"

	"github.com/llmtop/llmtop/model"
)

// longestPrefill is how long one prompt may keep an engine from making a token.
const longestPrefill = time.Minute

// noteProgress is called with each new reading.
func (p *patient) noteProgress() {
	// A prompt that is read in chunks makes no token, but fills the KV cache.
	busyAndStill := func(f *figures) bool {
		return firstKnown(f[running], 0)+firstKnown(f[waiting], 0) > 0 && (f[kv] == p.now[kv] || !known(f[kv]))
	}
	frozen := p.now[output] == 0 && (p.now[input] == 0 || !known(p.now[input])) && p.Live(p.columns.of[output].Field)
	// The window's first moments may lie before the last step.
	if rs := p.last(window - Tick); !frozen || !rs.all(busyAndStill) {
		p.quietSince = time.Time{}
	} else if p.quietSince.IsZero() {
		p.quietSince = p.Sampled.Add(-max(window, p.gap()))
		// One that is read at once takes its share of the cache at once.
		before := p.recent[0].figures
		p.tookNoPrompt = before[output] > 0 && p.now[kv] <= before[kv]+0.05 && !p.Estimated(p.columns.of[kv].Field)
	}
}

func stalled(p *patient, _ bool) *model.Finding {
	if p.quietSince.IsZero() || p.Role == "router" {
		return nil
	}
	gpu := p.columns.gpu
	power := number(p.Figures, gpu.power) / number(p.Figures, gpu.powerLimit)
	// With several requests running, an engine that is reading a long prompt still decodes the others between its chunks.
	mayBePrefill := p.now[running] == 1 && !p.tookNoPrompt || p.now[running] > 1 && (power > 0.7 || !known(p.now[kv]))
	quiet := p.Sampled.Sub(p.quietSince)
	if mayBePrefill && quiet < longestPrefill || p.engine.Stale > 0 && quiet < p.engine.Stale+window {
		return nil
	}
	f := &model.Finding{
		Title: "No progress", Since: p.quietSince,
		Detail: fmt.Sprintf("no token for %s with %.0f running and %.0f waiting", model.FormatSpan(quiet.Round(second)), firstKnown(p.now[running], 0), firstKnown(p.now[waiting], 0)),
		Advice: "Take a stack dump of the engine (py-spy dump, or gdb), then restart it.",
	}
	switch {
	case p.now[running] == 0:
		f.Detail += "; nothing is being admitted"
	case mayBePrefill:
		f.Severity, f.Detail = warning, f.Detail+"; one very long prompt would look the same"
	case known(power):
		f.Detail += ", at " + model.Share.Format(power) + " of GPU power"
	}
	add(f, "no_progress_seconds", quiet.Seconds(), model.Seconds)
	p.cite(f, running, waiting, kv)
	add(f, "gpu_power_share", power, model.Share)
	return f
}

func failing(p *patient, open bool) *model.Finding {
	const fewest, worrying = 3, 0.05
	if !open && !slices.ContainsFunc(p.recent, func(r reading) bool { return r.figures[failed] > 0 || r.figures[httpFailed] > 0 }) {
		return nil
	}
	for _, span := range []time.Duration{window, 3 * window} {
		rs := p.pooled(span)
		// A 5xx answer can be a failed request too, so they do not add.
		rate := max(firstKnown(rs.mean(failed), 0), firstKnown(rs.mean(httpFailed), 0))
		count := rate * float64(len(rs)) * max(window, p.gap()).Seconds()
		// Not every engine counts a rejected request as one that ended.
		share := rate / max(firstKnown(rs.mean(ended), 0), rate)
		if count < fewest || share < worrying && (!open || share < worrying/2) {
			continue
		}
		f := &model.Finding{
			Title: "Requests fail", Detail: fmt.Sprintf("%s of them, %s a second", model.Share.Format(share), model.PerSecond.Format(rate)),
			Advice: "Read the server's log; the Engine view shows how requests ended, and HTTP answers by path and status.",
		}
		if share >= 0.5 {
			f.Severity = critical
		}
		add(f, "error_share", share, model.Share)
		p.cite(f, failed, httpFailed, ended)
		return f
	}
	return nil
}
