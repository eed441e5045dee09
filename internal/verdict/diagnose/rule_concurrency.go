package diagnose

import (
	"fmt"
	"slices"
	"time"

	"github.com/llmtop/llmtop/internal/verdict/findingid"
	"github.com/llmtop/llmtop/model"
)

var concurrencyLimitRule = rule{
	id:          findingid.ConcurrencyLimit,
	severity:    warning,
	firesAfter:  2 * time.Second,
	clearsAfter: 10 * time.Second,
	replaces:    []string{findingid.PrefillBound, findingid.Overloaded},
	worstBy:     longestQueue,
	detect:      concurrencyLimit,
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

// atUnknownLimit reports whether a server that exports no limit runs a flat batch, with no other cause for it.
func (p *patient) atUnknownLimit() bool {
	hasKVToSpare := known(p.now[kv]) && !p.kvIsShort()
	return !known(p.now[limit]) && hasKVToSpare && p.atCeiling() && !p.prefillTookOver()
}

func concurrencyLimit(p *patient, open bool) *model.Finding {
	if !p.queueIsItsOwn(open) {
		return nil
	}
	mayBeStalling := !open && p.now[output] < p.recent.most(output)/2 // a full batch keeps its throughput
	var f *model.Finding
	switch {
	case p.atKnownLimit():
		f = p.queueFinding("At its concurrency limit")
		f.Detail += ", all " + p.text(limit) + " slots busy"
	case p.atUnknownLimit() && !mayBeStalling:
		f = p.queueFinding("Probably at its concurrency limit")
		f.Detail += fmt.Sprintf(", running flat at %.0f, KV only %s", p.fullest[0].running, p.text(kv))
		if p.prefillFillsSteps() && !known(p.usual(itl)) {
			f.Detail += "; prefill could also be the limit, and nothing earlier tells them apart"
		}
	default:
		return nil
	}
	p.cite(f, limit, kv, itl)
	f.Advice = p.advice(findingid.ConcurrencyLimit, "Let it run more requests at once, or add replicas.")
	return f
}
