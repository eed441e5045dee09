package promapi

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/llmtop/llmtop/model"
)

// page is what one scrape gave.
type page struct {
	at     int64
	up     bool
	series []*series // in order of key
	values []float64
	times  []float64 // nil unless some series have timestamps of their own

	scrapes      int // that it stands for, in a coarse step
	means, peaks []float64
}

// scraped is what the server holds of one target in a slice of time.
type scraped struct {
	up     *series // its labels are the target's, and it has a point for each scrape
	series []*series
	pages  []page
}

// pageAt collects the values of the scrape at a time. A series with timestamps of its own gives its latest.
func (t *scraped) pageAt(scrape point) page {
	p := page{at: scrape.at, up: scrape.value != 0}
	if !p.up {
		return p
	}
	p.series = make([]*series, 0, len(t.series))
	p.values = make([]float64, 0, len(t.series))
	for _, s := range t.series {
		before := s.Points.until(p.at)
		if len(before) == 0 {
			continue
		}
		latest := before[len(before)-1]
		if latest.at != p.at {
			_, ofEarlierScrape := t.up.Points.valueAt(latest.at)
			if ofEarlierScrape || latest.at < p.at-longestLag {
				continue
			}
			if p.times == nil {
				p.times = make([]float64, len(t.series))
			}
			p.times[len(p.values)] = float64(latest.at)
		}
		p.series = append(p.series, s)
		p.values = append(p.values, latest.value)
	}
	if p.times != nil {
		p.times = p.times[:len(p.values)]
	}
	return p
}

// assign gives each series to its target. Where several have its job and instance, as a
// kubelet's endpoints do, that is the one with which most of its labels agree.
func assign(ups, all []*series) []*scraped {
	type endpoint struct{ job, instance string }
	endpointOf := func(s *series) endpoint { return endpoint{job: s.Labels["job"], instance: s.Labels["instance"]} }
	targets := make([]*scraped, len(ups))
	byEndpoint := map[endpoint][]*scraped{}
	for i, up := range ups {
		e := endpointOf(up)
		targets[i] = &scraped{up: up}
		byEndpoint[e] = append(byEndpoint[e], targets[i])
	}
	slices.SortFunc(all, func(a, b *series) int { return cmp.Compare(a.key, b.key) })
	for _, s := range all {
		candidates := byEndpoint[endpointOf(s)]
		if len(candidates) == 0 {
			continue
		}
		best := slices.MaxFunc(candidates, func(a, b *scraped) int {
			return cmp.Compare(agreement(a.up.Labels, s.Labels), agreement(b.up.Labels, s.Labels))
		})
		best.series = append(best.series, s)
	}
	return targets
}

// agreement counts the target's labels that a series has too, less those that it lacks.
func agreement(target, series labels) (score int) {
	for name, value := range target {
		if series[name] == value {
			score++
		} else {
			score--
		}
	}
	return score
}

func layoutOf(found []*series, target labels) *model.Layout {
	all := make([]model.Series, len(found))
	for i, s := range found {
		all[i] = s.onPage(target)
	}
	return model.NewLayout(all)
}

// startAfter gives, by the key of a target's up series, the time after which its scrapes are wanted.
type startAfter func(key string) int64

// readScrapes returns the scrapes up to a time, of the group's targets that a matcher selects.
func (r *reader) readScrapes(ctx context.Context, g *group, matcher string, from, to int64, after startAfter) ([]*scraped, error) {
	// Up is read first. Prometheus commits it with its scrape, so the series of every scrape that it lists are there.
	ups, err := r.stored(ctx, selector(equals(nameLabel, "up"), matcher), from-longestLag, to)
	if err != nil {
		return nil, err
	}
	wanted := func(up *series) points { return up.Points.after(after(up.key)) }
	// The series are read from the first scrape that succeeded to the last.
	first := int64(math.MaxInt64)
	last := int64(math.MinInt64)
	for _, up := range ups {
		for _, scrape := range wanted(up) {
			if scrape.value != 0 {
				first = min(first, scrape.at)
				last = max(last, scrape.at)
			}
		}
	}
	var all []*series
	if first <= last {
		if !g.aligned {
			first = max(first, from) - longestLag
		}
		all, err = r.eachBatch(g.names, matcher, func(selector string) ([]*series, error) { return r.stored(ctx, selector, first, last) })
		if err != nil {
			return nil, err
		}
	}
	targets := assign(ups, all)
	ownTimes := false
	for _, t := range targets {
		for _, scrape := range wanted(t.up) {
			p := t.pageAt(scrape)
			t.pages = append(t.pages, p)
			ownTimes = ownTimes || p.times != nil
		}
	}
	if len(all) > 0 {
		g.aligned = !ownTimes
	}
	return targets, nil
}

// eachBatch reads the series of some names, within the user's match.
func (r *reader) eachBatch(names []string, matcher string, read func(selector string) ([]*series, error)) (all []*series, err error) {
	for _, batch := range batches(names) {
		found, err := read(narrowed(r.matchers, matcher, oneOf(nameLabel, batch)))
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}
