package model

import (
	"cmp"

	"github.com/llmtop/llmtop/internal/stats/capacity"
)

// pool is the instances of one model, whose capacities are taken to be alike.
type pool struct {
	known, unlearned float64 // instances; one that is stalled is neither
	tokens, requests capacity.Range
	objectiveRate    float64
	lacksRequests    bool
}

// combineCapacity puts a fleet's capacity and load in place of plain sums, which would leave out the instances that are still learning.
// Such an instance counts as the mean of its model's others. A model with none that is known leaves the capacity unknown.
func (r *reader) combineCapacity(total *Figures, members []member) {
	pools, order := map[string]*pool{}, []*pool(nil)
	sum := &learned{Capacity: Capacity{IsMeasured: true}}
	byLimit := map[capacity.Limit]float64{}
	var unknownBecause capacity.Reason
	span := timeAnyPresent(members) // in a period, a member counts for the share of it in which it was there
	for _, m := range members {
		if m.capacity == nil {
			continue
		}
		p := pools[m.model]
		if p == nil {
			p = &pool{}
			pools[m.model], order = p, append(order, p)
		}
		if m.capacity.Unknown == "" {
			r.addToPool(p, m, m.present.shareOf(span))
			byLimit[m.capacity.LimitedBy] += m.capacity.OutputTokens.Likely
		} else {
			unknownBecause = cmp.Or(unknownBecause, m.capacity.Unknown)
			p.unlearned += oneIf(m.capacity.Unknown != capacity.NoProgress) * m.present.shareOf(span)
		}
		sum.IsMeasured = sum.IsMeasured && m.capacity.IsMeasured
	}
	if order == nil {
		return
	}

	var objectiveRate float64
	isWhole, countsRequests := true, true
	for _, p := range order {
		if p.known == 0 {
			isWhole = isWhole && p.unlearned == 0
			continue
		}
		scale := (p.known + p.unlearned) / p.known
		sum.OutputTokens = sum.OutputTokens.Plus(p.tokens.Times(scale))
		sum.Requests = sum.Requests.Plus(p.requests.Times(scale))
		objectiveRate += p.objectiveRate * scale
		countsRequests = countsRequests && !p.lacksRequests
	}
	r.setCombined(*total, loadFigure, r.combinedLoad(members, pools, sum.OutputTokens.Likely))
	for _, limit := range []capacity.Limit{capacity.ByKV, capacity.ByBatch, capacity.ByCompute} {
		if byLimit[limit] > byLimit[sum.LimitedBy] {
			sum.LimitedBy = limit
		}
	}
	if !isWhole || sum.LimitedBy == "" {
		sum.Capacity = Capacity{Unknown: unknownBecause}
	}
	if !countsRequests || sum.Unknown != "" {
		sum.Requests, objectiveRate = capacity.Range{}, unknown
	}
	total.capacity = sum
	r.setCombined(*total, tokensFigure, sum.figure(tokensFigure))
	r.setCombined(*total, requestsFigure, sum.figure(requestsFigure))
	r.setCombined(*total, objectiveFigure, objectiveRate)
}

func (r *reader) capacityNumber(f Figures, figure capacityFigure) float64 {
	if rd := f.find(r.asked.capacityFields[figure]); rd != nil && rd.status == Known {
		return rd.number
	}
	return unknown
}

func (r *reader) addToPool(p *pool, m member, share float64) {
	p.known += share
	p.tokens = p.tokens.Plus(m.capacity.OutputTokens.Times(share))
	p.requests = p.requests.Plus(m.capacity.Requests.Times(share))
	p.objectiveRate += r.capacityNumber(m.Figures, objectiveFigure) // weighByPresence has scaled it
	p.lacksRequests = p.lacksRequests || m.capacity.Requests.Likely == 0
}

// combinedLoad weighs each instance's load by its capacity. Models whose capacity is not known may have a little of the traffic.
func (r *reader) combinedLoad(members []member, pools map[string]*pool, tokenCapacity float64) float64 {
	const mostLeftOut = 0.2
	var demand, leftOut float64
	for _, m := range members {
		if m.capacity == nil {
			continue
		}
		made := knownOrZero(r.number(m.Figures, "output_tokens_per_second"))
		asked := r.capacityNumber(m.Figures, loadFigure) * r.capacityNumber(m.Figures, tokensFigure)
		switch {
		case !isUnknown(asked):
			demand += asked
		case pools[m.model].known > 0:
			demand += made
		default:
			leftOut += made
		}
	}
	if tokenCapacity == 0 || leftOut > mostLeftOut*(demand+leftOut) {
		return unknown
	}
	return demand / tokenCapacity
}

// setCombined replaces a figure that some member has.
func (r *reader) setCombined(total Figures, figure capacityFigure, number float64) {
	if rd := total.find(r.asked.capacityFields[figure]); rd != nil && rd.status != Absent {
		*rd = estimated(number)
	}
}
