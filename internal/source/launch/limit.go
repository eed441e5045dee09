package launch

import (
	"cmp"
	"strconv"
)

// limitSetting says how an engine is told its batch limit.
type limitSetting struct {
	flags    []string
	variable string
	sharedBy func(Call) int // how many data-parallel engines divide it, or 0 if that cannot be told; nil if each has it in full
}

var (
	maxNumSeqs   = limitSetting{flags: []string{"--max-num-seqs"}}
	maxBatchSize = limitSetting{flags: []string{"--max-batch-size"}}
	sglangLimit  = limitSetting{flags: []string{"--max-running-requests"}, sharedBy: sglangAttentionGroups}
)

// MostBatchLimit is beyond any real one.
const MostBatchLimit = 1_000_000

// BatchLimit is the most requests that each of a server's data-parallel engines runs at once.
// It is 0 unless the call says so: the defaults depend on the version and the GPU.
func (c Call) BatchLimit(e *Engine) int {
	if e == nil {
		return 0
	}
	text := c.Option(e.limit.flags...)
	if c.starts > 1 && text != cmp.Or(Flag(c.others, e.limit.flags...), text) { // a script's branches disagree
		return 0
	}
	if text == "" && e.limit.variable != "" {
		text = c.Getenv(e.limit.variable)
	}
	limit, err := strconv.Atoi(text)
	if err != nil || limit < 1 || limit > MostBatchLimit {
		return 0
	}
	if e.limit.sharedBy == nil {
		return limit
	}
	if engines := e.limit.sharedBy(c); engines > 0 {
		return limit / engines
	}
	return 0
}

// sglangAttentionGroups knows that SGLang divides its limit only among the ranks of data-parallel attention.
func sglangAttentionGroups(c Call) int {
	if !c.has("--enable-dp-attention") || !c.has(sglangGroupFlags...) {
		return 1
	}
	return c.number(sglangGroupFlags...)
}
