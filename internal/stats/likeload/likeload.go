// Package likeload compares two periods where they were under the same load, and says which differences are more than noise.
//
// Each period comes as a list of short steps. A step of one is paired with a step of the other that had nearly the same load.
// The pairs fall into up to three bands, light to heavy, since a change can gain under one load and lose under another.
package likeload

import (
	"cmp"
	"math"
	"slices"
)

const (
	// FewestSteps is how many a band needs of each period.
	FewestSteps = 4

	mostBands = 3
	// Two loads are alike if the logarithm of their ratio is within this.
	caliper = 0.1
	// Loads whose upper and lower deciles are further apart than this make several bands.
	steadyRatio = 2
	// A smaller difference is never called real: machines drift by as much.
	leastDifference = 0.05
	// Latency can grow faster than load, so what is left of a difference in load counts this many times.
	loadLeverage = 2
)

// Step is a few seconds or minutes of a period. Every step has the same figures, in the same order.
type Step struct {
	Load    float64
	Figures []Mean
}

// Band compares the steps of one range of load.
type Band struct {
	Low, High   float64
	Steps       int          // of each period
	Differences []Difference // one for each figure
}

// pair holds the numbers of two steps.
type pair struct {
	this, against int
	load          float64
}

// Compare takes each period's steps in order of time. It gives no bands if too few are alike.
// Unlike is by what share the periods' work differs in other ways. That much of a difference is put down to it.
func Compare(this, against []Step, unlike float64) (bands []Band) {
	pairs := match(this, against)
	if len(pairs) < max(FewestSteps, min(len(this), len(against))/4) {
		return nil
	}
	slices.SortStableFunc(pairs, func(a, b pair) int { return cmp.Compare(a.load, b.load) })
	count, decile := 1, len(pairs)/10
	if pairs[len(pairs)-1-decile].load > steadyRatio*pairs[decile].load {
		count = min(len(pairs)/FewestSteps, mostBands)
	}
	for i := range count {
		bands = append(bands, compareBand(this, against, pairs[i*len(pairs)/count:(i+1)*len(pairs)/count], unlike))
	}
	return bands
}

// match pairs the most alike first, and uses no step twice.
func match(this, against []Step) (pairs []pair) {
	type candidate struct {
		pair
		distance float64
	}
	var candidates []candidate
	for i, a := range this {
		for j, b := range against {
			if distance := math.Abs(math.Log(a.Load / b.Load)); distance <= caliper {
				candidates = append(candidates, candidate{pair: pair{this: i, against: j, load: (a.Load + b.Load) / 2}, distance: distance})
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.distance, b.distance) })
	isThisTaken, isAgainstTaken := make([]bool, len(this)), make([]bool, len(against))
	for _, c := range candidates {
		if !isThisTaken[c.this] && !isAgainstTaken[c.against] {
			isThisTaken[c.this], isAgainstTaken[c.against] = true, true
			pairs = append(pairs, c.pair)
		}
	}
	return pairs
}

func compareBand(this, against []Step, pairs []pair, unlike float64) Band {
	var ours, theirs []int
	var ourLoad, theirLoad float64
	for _, p := range pairs {
		ours, theirs = append(ours, p.this), append(theirs, p.against)
		ourLoad += this[p.this].Load
		theirLoad += against[p.against].Load
	}
	slices.Sort(ours)
	slices.Sort(theirs)
	least := leastDifference + unlike + loadLeverage*math.Abs(math.Log(ourLoad/theirLoad))
	band := Band{Low: pairs[0].load, High: pairs[len(pairs)-1].load, Steps: len(pairs)}
	for figure := range this[0].Figures {
		d := differ(meansOf(this, ours, figure), meansOf(against, theirs, figure))
		d.margin = max(d.margin, math.Log1p(least))
		band.Differences = append(band.Differences, d)
	}
	return band
}

func meansOf(steps []Step, chosen []int, figure int) (means []Mean) {
	for _, i := range chosen {
		if m := steps[i].Figures[figure]; m.Weight > 0 {
			means = append(means, m)
		}
	}
	return means
}
