package sim

import "slices"

// A change is how a server's circumstances differ from the usual. It names only
// causes: the figures on the pages follow from the scheduler and the cards.
type change struct {
	// Factors on the workload and on step times; 0 leaves one as it is.
	rate, prompt, output, stepTime float64

	errorShare     float64 // of requests, beyond the usual
	intake         float64 // seconds in the API server, before the engine sees a request
	uniquePrefixes bool    // as when a system prompt begins with the time
	oneLongPrompt  bool    // for the first request of the episode
	oneLongOutput  bool    // likewise

	frozen      bool // the step in progress does not end
	unreachable bool // the process runs on, but nothing gets an answer

	poorCooling bool // of the first card
	badMemory   bool // likewise
}

// An episode is a change that recurs.
type episode struct {
	cycle
	change
}

type episodes []episode

// at returns the change in force. Of episodes that overlap, the first counts.
func (es episodes) at(t float64) (c change, remaining float64) {
	for i := range es {
		if left := es[i].remaining(t); left > 0 {
			return es[i].change, left
		}
	}
	return change{}, 0
}

func (es episodes) delayed(fraction float64) episodes {
	es = slices.Clone(es)
	for i := range es {
		es[i].cycle = es[i].delayed(fraction)
	}
	return es
}
