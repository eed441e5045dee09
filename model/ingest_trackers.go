package model

// tracker works out an increase or a reading that no sum of series gives. It sees
// every page, but is made anew after a gap; then the page has no increases.
type tracker interface {
	read(page pageValues, series []operand) float64
}

// trackers are what an engine file can name under `tracker:`.
var trackers = map[string]func() tracker{
	"llamacpp-slots": func() tracker { return &slotTokens{} },
	"llamacpp-steps": func() tracker { return &stepTokens{} },
	"age":            func() tracker { return pageAge{} },
	"own-time":       func() tracker { return &ownTimeRate{} },
}

func (in *instance) tracker(s *source) tracker {
	if in.trackers == nil {
		in.trackers = map[*source]tracker{}
	}
	if in.trackers[s] == nil {
		in.trackers[s] = s.tracker()
	}
	return in.trackers[s]
}

// pageAge is the time since any value of the page changed.
type pageAge struct{}

func (pageAge) read(page pageValues, _ []operand) float64 {
	return float64(page.end-page.changed) / 1e3
}

// ownTimeRate adds up the rates of counters that are refreshed on a schedule of their own, as cAdvisor's
// are. Each is divided by its own timestamps, and holds until its next refresh.
type ownTimeRate struct {
	began  int64
	series map[uint64]timedValue
}

type timedValue struct{ time, value, rate float64 }

func (t *ownTimeRate) read(page pageValues, series []operand) (sum float64) {
	const patience = 60e3 // for the first refresh of every series
	if t.series == nil {
		t.began = page.end
	}
	before := t.series
	t.series = make(map[uint64]timedValue, len(series))
	known := 0
	for _, o := range series {
		id, now := page.layout.series[o.at].identity(), timedValue{float64(page.end), page.values[o.at], unknown}
		if page.times != nil && page.times[o.at] > 0 {
			now.time = page.times[o.at]
		}
		if was, ok := before[id]; ok && now.time == was.time {
			now = was
		} else if ok && now.time > was.time {
			now.rate = (now.value - was.value) / (now.time - was.time) * 1e3
		}
		if t.series[id] = now; !isUnknown(now.rate) {
			sum, known = sum+now.rate, known+1
		}
	}
	if known == 0 || known < len(series) && page.end-t.began < patience {
		return unknown
	}
	return sum
}
