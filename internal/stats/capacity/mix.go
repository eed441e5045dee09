package capacity

import "math"

// mix is some traffic, added up.
type mix struct {
	seconds        float64
	started, ended float64 // requests; 0 if the engine counts none
	output, prompt float64 // tokens
	// Of the prompt tokens for which the cache's hits can be trusted, those that were computed.
	looked, computed           float64
	promptLength, outputLength Moments
	ttft                       Moments // while nothing waited
}

// Lengths are those of a mean request. Where an engine counts no requests, only Computed/Output means anything.
type Lengths struct {
	Prompt, Computed, Output float64 // in tokens
	AreKnown                 bool

	// These are variances over the square of the mean.
	promptSpread, outputSpread float64
}

const (
	// The mix is that of about so many requests, or of so many seconds if that is more.
	mixRequests = 400
	mixSeconds  = 60
	// Where requests are not counted, an answer is taken to be this long. It only sets how much evidence there is.
	usualOutput = 200
	// Where lengths have no histogram.
	usualSpread = 0.5
)

// requests is how many the mix rests on. One that still runs has, on average, made half its tokens.
func (m *mix) requests() float64 {
	if m.ended == 0 {
		return m.output / usualOutput
	}
	return (m.started + m.ended) / 2
}

// keepFor returns the share of the mix that stays when some traffic is added.
func (m *mix) keepFor(t mix) float64 {
	requests := t.ended
	if m.ended == 0 {
		requests = t.requests()
	}
	return math.Exp(-min(t.seconds/mixSeconds, max(requests, 0)/mixRequests))
}

func (m *mix) fade(keep float64) { m.combine(keep, &mix{}) }

func (m *mix) add(t mix) { m.combine(1, &t) }

func (m *mix) combine(keep float64, t *mix) {
	m.seconds = m.seconds*keep + t.seconds
	m.started = m.started*keep + t.started
	m.ended = m.ended*keep + t.ended
	m.output = m.output*keep + t.output
	m.prompt = m.prompt*keep + t.prompt
	m.looked = m.looked*keep + t.looked
	m.computed = m.computed*keep + t.computed
	m.promptLength.combine(keep, t.promptLength)
	m.outputLength.combine(keep, t.outputLength)
	m.ttft.combine(keep, t.ttft)
}

func (m *Moments) combine(keep float64, more Moments) {
	m.Count = m.Count*keep + more.Count
	m.Sum = m.Sum*keep + orZero(more.Sum)
	m.Squares = m.Squares*keep + orZero(more.Squares)
}

func (m Moments) mean() float64 { return m.Sum / m.Count }

// spread is the variance over the square of the mean.
func (m Moments) spread() float64 {
	const fewest = 10
	if m.Count < fewest || m.Sum <= 0 || m.Squares == 0 {
		return usualSpread
	}
	return max(m.Squares*m.Count/(m.Sum*m.Sum)-1, 0)
}

func (m *mix) computedShare() float64 {
	if m.looked <= 0 {
		return 1
	}
	return min(max(m.computed/m.looked, 0), 1)
}

func (m *mix) lengths(computedShare float64) Lengths {
	l := Lengths{Output: usualOutput, Prompt: usualOutput * m.prompt / m.output, outputSpread: m.outputLength.spread()}
	if m.ended > 0 && m.started > 0 {
		l.Output, l.Prompt, l.AreKnown = m.output/m.requests(), m.prompt/m.started, true
	}
	l.Computed = l.Prompt * computedShare

	// Behind one shared prefix, all of the prompts' variance is in what is computed. In chats, most is in the cached history.
	l.promptSpread = m.promptLength.spread()
	if computedShare > 0 {
		l.promptSpread = min(l.promptSpread/(computedShare*computedShare), l.promptSpread+usualSpread)
	}
	return l
}

// isLike reports whether a rate that was measured with other lengths holds for these.
func (l Lengths) isLike(other Lengths) bool {
	const tolerance = 0.15
	isNear := func(a, b float64) bool { return math.Abs(a-b) <= tolerance*max(a, b) }
	// A few prompt tokens more or less do not matter beside a long answer.
	return isNear(l.Output, other.Output) && isNear(l.Computed+l.Output, other.Computed+other.Output)
}
