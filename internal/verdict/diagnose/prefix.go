package diagnose

import (
	"fmt"
	"math"
	"time"

	"github.com/llmtop/llmtop/model"
)

// hitRatio weighs each reading by its prompt tokens, and also returns their requests and mean length.
func hitRatio(rs readings) (ratio, requests, prompt float64) {
	var tokens float64
	for _, r := range rs {
		// vLLM's hit counters run away while its KV cache is full.
		if f := &r.figures; known(f[hits]) && f[input] > 0 && firstKnown(f[kv], 0) < fullKV && firstKnown(f[preemptions], 0) == 0 {
			ratio, tokens = ratio+f[hits]*f[input], tokens+f[input]
			requests += firstKnown(f[started], f[ended]*window.Seconds(), 1)
		}
	}
	return ratio / tokens, requests, tokens * window.Seconds() / requests
}

func prefixCacheDrop(p *patient, open bool) *model.Finding {
	const leastDrop, sigmas = 0.25, 4
	if !known(p.now[hits]) || p.now[hits] > 1-leastDrop {
		return nil
	}
	usual, usualRequests, usualPrompt := hitRatio(p.calm())
	if fallen := usual-p.now[hits] >= leastDrop; !fallen {
		return nil
	}
	for _, span := range []time.Duration{window, 3 * window} {
		now, requests, prompt := hitRatio(p.pooled(span))
		// By chance, a few requests in a row can all miss.
		chance := sigmas * math.Sqrt(max(usual*(1-usual), 0.05)*(1/requests+1/usualRequests))
		dropped := usual-now >= leastDrop && (open || now <= 0.6*usual && usual-now >= chance)
		// Other traffic, with other lengths, has a ratio of its own.
		sameTraffic := prompt > usualPrompt/1.5 && prompt < usualPrompt*1.5
		// vLLM counts a long prompt's misses well before its tokens, and so before its length shows.
		moreComputed := firstKnown(p.now[computed]/p.now[input], 1) >= 1-usual+leastDrop
		if !dropped || !open && (!sameTraffic || !moreComputed) {
			continue
		}
		f := &model.Finding{
			Title:  "Prefix cache misses",
			Detail: fmt.Sprintf("%s hits, usually %s, with prompts as long as before", model.Share.Format(now), model.Share.Format(usual)),
			Advice: p.advice("prefix-cache-drop", "Restore the router's affinity, or look for a change at the start of the prompts, such as a time or an id."),
		}
		add(f, columnOf[hits], now, model.Share)
		add(f, "usual_"+columnOf[hits], usual, model.Share)
		p.cite(f, computed, ttft)
		p.citeUsual(f, computed, ttft)
		return f
	}
	return nil
}
