package replay

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/llmtop/llmtop/model"
)

// sampleGap is a span in which every target that is being recorded has a thinned sample.
func (p *Player) sampleGap() time.Duration { return max(2*time.Minute, 2*p.source.Interval()) }

func isOf(instance, target string) bool {
	return instance == target || strings.HasPrefix(instance, target+"#")
}

// recall gives a store that starts at some time the older pages that still matter then:
// the last of a target that is down, and the last that listed a card which was lost.
func (p *Player) recall(store *model.Store, at time.Time) {
	const mostOutagesTried = 20
	states := map[string]model.State{}
	for sample := range p.source.Samples(at.Add(-p.sampleGap()), at, true) {
		states[sample.Target.ID] = sample.State
	}
	events := slices.DeleteFunc(p.source.Events(), func(e model.Event) bool { return e.Time.After(at) })
	for _, target := range slices.Sorted(maps.Keys(states)) {
		var pages []time.Time
		isDown, tries, lost := states[target] != model.Up, 0, map[string]bool{}
		for _, e := range slices.Backward(events) {
			switch {
			case states[target] == model.Removed || !isOf(e.Instance, target):
			case e.Kind == model.Left && e.State == model.Down && !lost[e.Cause]:
				lost[e.Cause], pages = true, append(pages, p.lastPage(target, e.Time))
			case e.Kind == model.Outage && isDown && tries < mostOutagesTried:
				page := p.lastPage(target, e.Time)
				pages, isDown, tries = append(pages, page), page.IsZero(), tries+1
			}
		}
		slices.SortFunc(pages, time.Time.Compare)
		for _, page := range slices.CompactFunc(slices.DeleteFunc(pages, time.Time.IsZero), time.Time.Equal) {
			p.addPage(store, target, page)
		}
	}
}

// lastPage returns the time of a target's last page in what was recorded just before a time, or zero.
func (p *Player) lastPage(target string, before time.Time) (last time.Time) {
	var recorded time.Time // the recorder may have been off in between
	for _, chunk := range p.source.Activity() {
		if chunk.To.Before(before) && chunk.To.After(recorded) {
			recorded = chunk.To
		}
	}
	if recorded.IsZero() {
		recorded, _ = p.source.Span()
	}
	for sample := range p.source.Samples(recorded.Add(-p.sampleGap()), before.Add(-time.Millisecond), true) {
		if sample.Target.ID == target && sample.State == model.Up {
			last = sample.End
		}
	}
	return last
}

func (p *Player) addPage(store *model.Store, target string, at time.Time) {
	for sample := range p.source.Samples(at.Add(-time.Millisecond), at, true) {
		if sample.Target.ID == target {
			store.Add(sample)
		}
	}
}
