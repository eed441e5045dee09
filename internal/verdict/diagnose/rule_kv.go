package diagnose

import (
	"time"

	"github.com/llmtop/llmtop/internal/verdict/findingid"
	"github.com/llmtop/llmtop/model"
)

var kvExhaustedRule = rule{
	id:              findingid.KVExhausted,
	severity:        warning,
	clearsAfter:     10 * time.Second,
	replaces:        []string{findingid.ConcurrencyLimit, findingid.PrefillBound, findingid.Overloaded},
	misledByBacklog: true,
	worstBy:         longestQueue,
	detect:          kvExhausted,
}

// A KV cache counts as full from here: what is left is seldom enough for the next prompt.
const fullKV = 0.9

func (p *patient) kvIsShort() bool {
	rs := p.whileQueued()
	isFull := rs.most(kv) >= fullKV && rs.mean(kv) >= 0.8
	preempts := p.now[preemptions] > 0 && rs.most(kv) >= 0.7
	freeTokens := p.now[kvCapacity] * (1 - rs.least(kv))
	meanPrompt := p.now[input] / p.served()
	noPromptFits := rs.least(kv) >= 0.5 && p.served() > 0 && freeTokens < meanPrompt && p.kvCapacityIsCredible(meanPrompt)
	return isFull || preempts || noPromptFits
}

// kvCapacityIsCredible checks one that was worked out from blocks, which is far too low for a hybrid model: the prompts must fit in it.
func (p *patient) kvCapacityIsCredible(meanPrompt float64) bool {
	isGuessed := p.Estimated(p.columns.of[kvCapacity].Field)
	return !isGuessed || p.now[running]*meanPrompt <= 1.5*p.now[kvCapacity]*p.now[kv]
}

func kvExhausted(p *patient, open bool) *model.Finding {
	if !p.queueIsItsOwn(open) || !p.kvIsShort() {
		return nil
	}
	if waitsForSlots := p.atKnownLimit() && firstKnown(p.now[preemptions], 0) == 0; waitsForSlots {
		return nil
	}
	f := p.queueFinding("KV cache full")
	used := p.text(kv)
	if most := p.whileQueued().most(kv); p.now[kv] < fullKV && most >= fullKV {
		used = "up to " + model.Share.Format(most)
	}
	f.Detail += ", KV " + used
	if p.now[preemptions] > 0 {
		f.Detail += ", " + p.text(preemptions) + " preemptions/s"
	}
	p.cite(f, kv, preemptions)
	f.Advice = p.advice(findingid.KVExhausted, "Add replicas or KV memory, or shorten the contexts.")
	return f
}
