package diagnose

import (
	"maps"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/llmtop/llmtop/model"
)

// A server's counters say what is usual once it has served this many requests.
const enoughRequests = 20

// remember keeps one reading for each window of the clock, and marks it if the window had trouble.
// While trouble lasts the calm readings stay, so that a lasting fault does not become the usual.
func (p *patient) remember() {
	if len(p.recent) == 0 {
		return
	}
	newest := p.recent[len(p.recent)-1]
	startsWindow := len(p.past) == 0 || newest.sampled.Truncate(window).After(p.past[len(p.past)-1].sampled)
	if startsWindow {
		isOld := func(at time.Time) bool { return p.at.Sub(at) > Memory }
		p.past = slices.DeleteFunc(p.past, func(r reading) bool { return isOld(r.sampled) && (r.troubled || !p.troubled) })
		p.past = append(p.past, newest)
		if !p.troubled {
			p.fullest = slices.DeleteFunc(p.fullest, func(o peak) bool { return isOld(o.at) })
		}
		if !p.troubled && p.life != nil && isOld(p.life.sampled) {
			p.life = nil
		}
	}
	if p.troubled || p.now[queue] > p.now[running] || p.now[queueTime] >= noticeableWait {
		p.past[len(p.past)-1].troubled = true
	}
}

// calm returns the earlier readings in which it served requests with no sign of trouble.
func (p *patient) calm() readings {
	unfit := func(r reading) bool { return r.troubled || firstKnown(r.figures[output], 0) == 0 }
	earlier := p.past[:sort.Search(len(p.past), func(i int) bool { return p.Sampled.Sub(p.past[i].sampled) <= window })]
	if !slices.ContainsFunc(earlier, unfit) {
		return earlier // as it mostly is, and then there is no need to copy
	}
	return slices.DeleteFunc(slices.Clone(earlier), unfit)
}

// usual is what a figure is while all is well: the instance's own median while calm. Until it has been seen calm for long
// enough, it is the lowest of that, its peers' figure, and its own since the server started: any of those may be part of the fault.
// So it suits only figures that rise with trouble.
func (p *patient) usual(m measure) float64 {
	calm := p.calm()
	own := median(calm.values(m))
	if calm.isEnough() {
		return own
	}
	return lowestKnown(own, p.others(m), p.lifetime().figures[m])
}

// isEnough reports whether some calm readings can be a yardstick by themselves. One that holds a fault's start must not sway their median.
func (rs readings) isEnough() bool { return len(rs) >= 3 }

// lifetime gives the server's means and ratios since it started. They are kept as they were when first
// asked for, so that a fault does not seep into them. What they cannot tell is NaN.
func (p *patient) lifetime() *reading {
	if p.life == nil {
		p.life = &reading{figures: p.lifetimeOf(p.ID, p.at), sampled: p.Sampled, span: time.Second}
	}
	return p.life
}

// lifetimeColumns are those that say what is usual. Of latencies they are medians, which an earlier incident does not sway.
type lifetimeColumns struct {
	of          map[measure]model.Column
	preemptions model.Column
	all         []model.Column
}

func newLifetimeColumns(catalog *model.Catalog) lifetimeColumns {
	c := lifetimeColumns{
		of: map[measure]model.Column{
			input:   catalog.MustColumn("input_tokens_total"),
			output:  catalog.MustColumn("output_tokens_total"),
			hits:    catalog.MustColumn("prefix_hit_ratio"),
			started: catalog.MustColumn("ttft.count"),
			ttft:    catalog.MustColumn("ttft.p50"),
			itl:     catalog.MustColumn("itl.p50"),
		},
		preemptions: catalog.MustColumn("preemptions_total"),
	}
	c.all = append(slices.Collect(maps.Values(c.of)), c.preemptions)
	return c
}

// lifetimeOf returns an instance's figures as if its whole life were one second: its rates are totals.
func (s *Store) lifetimeOf(id string, at time.Time) (f figures) {
	for m := range f {
		f[m] = math.NaN()
	}
	c := s.columns.lifetime
	snap := s.Store.Snapshot(model.Question{At: at, Window: model.AllTime, Scope: scopeOf(id), Columns: c.all})
	if len(snap.Instances) == 0 {
		return f
	}
	value := func(column model.Column) float64 {
		if v := snap.Instances[0].Value(column); v.Status == model.Known {
			return v.Number
		}
		return math.NaN()
	}
	if value(c.of[started]) < enoughRequests {
		return f
	}
	for m, column := range c.of {
		f[m] = value(column)
	}
	// vLLM's hit counters run away while it preempts.
	if value(c.preemptions) > 0.01*f[started] {
		f[hits] = math.NaN()
	}
	f[promptLoad] = f[input] * (1 - firstKnown(f[hits], 0)) / f[output]
	return f
}

// scopeOf never gives a scope of one id. That would have the store keep its raw pages, in place of those that a screen shows.
func scopeOf(ids ...string) []string { return append(ids, "") }
