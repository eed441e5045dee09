package diagnose

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/llmtop/llmtop/model"
)

const (
	queueSpan = 6 * time.Second
	// A KV cache counts as full from here: what is left is seldom enough for the next prompt.
	fullKV = 0.9
)

// queued reports whether requests have had to wait for a while, and not just for the next step or after a burst.
func (p *patient) queued(open bool) bool {
	const noticeableWait = 0.5 // seconds
	rs := p.last(queueSpan)
	if rs == nil || p.now[waiting] == 0 {
		return false
	}
	length, noticeable := rs.mean(waiting), max(firstKnown(noticeableWait*p.served(), 0), 1)
	if open {
		return length >= noticeable/2
	}
	if length < 3 {
		if rs = p.last(2 * queueSpan); rs == nil {
			return false
		}
	}
	draining := p.now[waiting] < 0.6*rs.most(waiting)
	return rs.least(waiting) > 0 && length >= noticeable && (!draining || p.last(recentMemory).all(hasQueue))
}

func hasQueue(f *figures) bool { return f[waiting] > 0 }

// queueFinding starts a finding that dates from when the queue formed.
func (p *patient) queueFinding(title string) *model.Finding {
	f := &model.Finding{Title: title, Detail: p.text(waiting) + " waiting"}
	for i := len(p.recent) - 1; i >= 0 && hasQueue(&p.recent[i].figures); i-- {
		f.Since = p.recent[i].sampled
	}
	p.cite(f, running, waiting, ttft)
	return f
}

// explainedByPeers keeps the rules that see an instance alone quiet until those that compare it have spoken.
func (p *patient) explainedByPeers() bool { return p.lopsided() || slowReplica(p, false) != nil }

func (p *patient) kvIsShort() bool {
	rs := p.last(queueSpan)
	free, prompt := p.now[kvCapacity]*(1-rs.least(kv)), p.now[input]/p.served()
	return rs.most(kv) >= fullKV && rs.mean(kv) >= 0.8 || p.now[preemptions] > 0 && rs.most(kv) >= 0.7 || rs.least(kv) >= 0.5 && p.served() > 0 && free < prompt
}

func kvExhausted(p *patient, open bool) *model.Finding {
	if !p.queued(open) || !p.kvIsShort() || p.atKnownLimit() && firstKnown(p.now[preemptions], 0) == 0 || !open && p.explainedByPeers() {
		return nil
	}
	f := p.queueFinding("KV cache full")
	used := p.text(kv)
	if most := p.last(queueSpan).most(kv); p.now[kv] < fullKV && most >= fullKV {
		used = "up to " + model.Share.Format(most)
	}
	if f.Detail += ", KV " + used; p.now[preemptions] > 0 {
		f.Detail += ", " + p.text(preemptions) + " preemptions/s"
	}
	p.cite(f, kv, preemptions)
	f.Advice = p.advice("kv-exhausted", "Add replicas or KV memory, or shorten the contexts.")
	return f
}

func (p *patient) atKnownLimit() bool { return p.last(queueSpan).most(running) >= p.now[limit] }

// atCeiling reports whether the batch keeps to the largest that it has been. The gauge is read between
// a request's end and the next one's start, so it often falls a little short.
func (p *patient) atCeiling() bool {
	if len(p.fullest) == 0 {
		return false
	}
	top, batches := p.fullest[0].running, p.last(queueSpan).values(running)
	return top > 0 && median(batches) >= top-max(1, 0.05*top) && slices.Min(batches) >= top-max(2, 0.25*top)
}

func concurrencyLimit(p *patient, open bool) *model.Finding {
	if !p.queued(open) || !open && p.explainedByPeers() {
		return nil
	}
	var f *model.Finding
	switch {
	case p.atKnownLimit():
		f = p.queueFinding("At its concurrency limit")
		f.Detail += ", all " + p.text(limit) + " slots busy"
	case known(p.now[limit]), !known(p.now[kv]), p.kvIsShort(), !p.atCeiling(), p.prefillTookOver():
		return nil
	case !open && p.now[output] < p.recent.most(output)/2: // a full batch keeps its throughput; this may be a stall
		return nil
	default:
		f = p.queueFinding("Probably at its concurrency limit")
		f.Detail += fmt.Sprintf(", running flat at %.0f, KV only %s", p.fullest[0].running, p.text(kv))
		if p.prefillFillsSteps() && !known(p.usual(itl)) {
			f.Detail += "; prefill could also be the limit, and nothing earlier tells them apart"
		}
	}
	p.cite(f, limit, kv, itl)
	f.Advice = p.advice("concurrency-limit", "Let it run more requests at once, or add replicas.")
	return f
}

// prefillFillsSteps reports whether an engine step holds as many prompt tokens as the smallest chunks that are in use.
func (p *patient) prefillFillsSteps() bool {
	const smallestChunk = 200
	return p.now[computed]*p.now[itl] >= smallestChunk
}

// prefillTookOver reports whether tokens come much slower than usual, as the work has shifted to prompts.
func (p *patient) prefillTookOver() bool {
	return p.now[itl] >= 1.5*p.usual(itl) && p.now[computed]/p.now[output] >= 3*p.usual(computed)/p.usual(output)
}

func prefillBound(p *patient, open bool) *model.Finding {
	var f *model.Finding
	switch {
	case p.queued(open):
		// A queue beside a batch that has been larger, with KV to spare, can be waiting only for the step's token budget.
		if p.kvIsShort() || !p.prefillTookOver() && (!p.prefillFillsSteps() || p.atCeiling() && !open || !known(p.now[kv])) {
			return nil
		}
		f = p.queueFinding("Busy with prompts")
		f.Detail += ", "
	case p.slowedByPrompts():
		f = &model.Finding{Title: "Busy with prompts"}
		p.cite(f, running, ttft)
	default:
		return nil
	}
	if !open && p.explainedByPeers() {
		return nil
	}
	if f.Detail += p.text(computed) + " prompt tokens/s computed, ITL " + p.text(itl); known(p.usual(itl)) {
		f.Detail += " (usually " + model.Seconds.Format(p.usual(itl)) + ")"
	}
	p.cite(f, computed, itl, output, kv)
	p.citeUsual(f, computed, itl, ttft)
	f.Advice = p.advice("prefill-bound", "Add replicas, serve prefill apart, or get more prompts to hit the cache.")
	return f
}

// slowedByPrompts covers servers whose steps grow long before much queues. It must go with some
// queue or last beyond a window, which one long prompt does not.
func (p *patient) slowedByPrompts() bool {
	if !p.prefillFillsSteps() || !p.prefillTookOver() {
		return false
	}
	usualITL, usualTTFT := p.usual(itl), p.usual(ttft)
	slowed := func(f *figures) bool { return f[itl] >= 3*usualITL && f[ttft] >= 3*usualTTFT && f[started] >= 3 }
	return slowed(&p.now) && p.last(queueSpan).all(hasQueue) || p.last(window+2*Tick).all(slowed)
}

func overloaded(p *patient, open bool) *model.Finding {
	if !p.queued(open) {
		return nil
	}
	f := p.queueFinding("Overloaded")
	var missing []string
	for _, m := range []measure{kv, preemptions, computed, itl, limit} {
		if column := p.columns.of[m]; p.Value(column).Status == model.Absent {
			missing = append(missing, column.Field.Name)
		}
	}
	if f.Detail += "; the signals show no one cause"; len(missing) > 0 {
		f.Detail += ", and it does not export " + strings.Join(missing, ", ")
	}
	p.cite(f, kv, itl, ended)
	f.Advice = "Add replicas, or send it less."
	return f
}
