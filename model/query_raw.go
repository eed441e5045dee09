package model

import (
	"bytes"
	"math"
	"slices"
	"sort"
	"strings"
	"time"
)

// The raw series of the open instance get one part in this many of the history's budget.
const rawShare = 8

// rawHistory holds a target's latest pages: two, or as many as its budget allows.
type rawHistory struct {
	pages []rawPage
	bytes int
}

type rawPage struct {
	Scrape
	end, interval int64
	layout        *Layout
	values        []float64
	size          int
}

func (h *rawHistory) newest() rawPage {
	if len(h.pages) == 0 {
		return rawPage{}
	}
	return h.pages[len(h.pages)-1]
}

func (h *rawHistory) add(sample Sample, budget int) {
	const bytesASeries = 200 // of a layout, beside the page's text
	page := rawPage{
		Scrape: Scrape{sample.End.Sub(sample.Start), sample.Bytes, len(sample.Values), sample.Skipped},
		end:    sample.End.UnixMilli(), interval: sample.Interval.Milliseconds(), layout: sample.Layout, size: 8 * len(sample.Values),
	}
	if page.layout != h.newest().layout {
		page.size += sample.Bytes + bytesASeries*len(sample.Values)
	}
	var spare []float64
	for h.bytes += page.size; h.bytes > budget && len(h.pages) > 1; h.pages = h.pages[1:] {
		spare, h.bytes = h.pages[0].values, h.bytes-h.pages[0].size
		h.pages[0] = rawPage{}
	}
	page.values = append(spare[:0], sample.Values...)
	h.pages = append(h.pages, page)
}

// before returns how many pages had ended by a time.
func (h *rawHistory) before(at int64) int {
	return sort.Search(len(h.pages), func(i int) bool { return h.pages[i].end > at })
}

// open has an instance's target keep a history of its raw series.
func (s *Store) open(id string) *target {
	if in := s.instanceByID[id]; in != nil { // a target's own id always finds one
		s.opened = in.target
		return in.target
	}
	return nil
}

func (s *Store) rawBudget(t *target) int {
	if t == s.opened || len(s.targets) == 1 {
		return s.budget / rawShare
	}
	return 0
}

// Page is every series of one scrape, known or not. It never changes. Its zero value is no page.
type Page struct {
	Scrape
	Sampled time.Time

	now, before rawPage
	feeds       map[int32][]*Field
}

// PageSeries is one series of a Page.
type PageSeries struct {
	Series
	Value  float64  // as on the page, so perhaps negative, infinite or NaN
	Rate   Value    // per second since the page before; Absent unless it is a counter
	Fields []*Field // those that it feeds
}

// Page returns the newest page that a target, or an instance's target, had given by a time. Only the
// instance that was last asked about alone keeps more than its two latest.
func (s *Store) Page(id string, at time.Time) Page {
	t := s.open(id)
	if t == nil {
		return Page{}
	}
	n := t.raw.before(at.UnixMilli())
	if n == 0 {
		return Page{}
	}
	page := Page{now: t.raw.pages[n-1]}
	if n > 1 {
		page.before = t.raw.pages[n-2]
	}
	page.Scrape, page.Sampled = page.now.Scrape, time.UnixMilli(page.now.end)
	page.now.values, page.before.values = slices.Clone(page.now.values), slices.Clone(page.before.values)
	page.feeds = s.planFor(t, page.now.layout).fieldsBySeries()
	return page
}

func (p *plan) fieldsBySeries() map[int32][]*Field {
	if p.feeds != nil {
		return p.feeds
	}
	p.feeds = map[int32][]*Field{}
	for _, in := range p.instances {
		for _, b := range in.bindings {
			for _, at := range b.series() {
				if at != noSeries && !slices.Contains(p.feeds[at], b.field) {
					p.feeds[at] = append(p.feeds[at], b.field)
				}
			}
		}
	}
	return p.feeds
}

func (b *binding) series() (all []int32) {
	for _, group := range b.groups {
		for _, o := range slices.Concat(group.left, group.right) {
			all = append(all, o.at)
		}
	}
	for _, h := range b.histograms {
		all = append(all, h.count, h.sum)
		for _, bucket := range h.buckets {
			all = append(all, bucket.at)
		}
	}
	return all
}

// Search returns the numbers of the series in which every word occurs, whatever its case: in the
// name, in a label written as name=value, or in the name of a field that the series feeds.
func (p Page) Search(words string) []int {
	wanted := strings.Fields(strings.ToLower(strings.NewReplacer(`"`, "", "{", " ", "}", " ", ",", " ").Replace(words)))
	found := make([]int, 0, p.Series)
	var text []byte
	for i := range p.Series {
		if len(wanted) > 0 {
			text = p.searchText(text[:0], i)
		}
		if !slices.ContainsFunc(wanted, func(word string) bool { return !bytes.Contains(text, []byte(word)) }) {
			found = append(found, i)
		}
	}
	return found
}

func (p Page) searchText(text []byte, i int) []byte {
	series := &p.now.layout.series[i]
	text = append(text, series.Name...)
	for _, l := range series.Labels {
		text = append(append(append(append(text, ' '), l.Name...), '='), l.Value...)
	}
	for _, field := range p.feeds[int32(i)] {
		text = append(append(text, ' '), field.Name...)
	}
	for j, c := range text {
		if 'A' <= c && c <= 'Z' {
			text[j] = c + 'a' - 'A'
		}
	}
	return text
}

// At returns series number i, counting from 0 in the page's order.
func (p Page) At(i int) PageSeries {
	series := p.now.layout.series[i]
	return PageSeries{series, p.now.values[i], rawRate(series, p.now, p.before), p.feeds[int32(i)]}
}

// Counts reports whether the series only rises, going by its type, or by its name if it has none.
func (s Series) Counts() bool {
	switch s.Type {
	case "counter", "histogram":
		return true
	case "summary", "", "untyped", "unknown":
		return slices.ContainsFunc([]string{"_total", "_count", "_sum", "_bucket"}, func(suffix string) bool { return strings.HasSuffix(s.Name, suffix) })
	}
	return false
}

func (p rawPage) value(s Series) float64 {
	if p.layout != nil {
		if i, ok := p.layout.byIdentity[s.identity()]; ok {
			return p.values[i]
		}
	}
	return unknown
}

func rawRate(s Series, now, before rawPage) Value {
	if !s.Counts() {
		return Value{}
	}
	if rate := (now.value(s) - before.value(s)) / float64(now.end-before.end) * 1e3; !isUnknown(rate) {
		return Value{Number: rate, Status: Known}
	}
	return Value{Status: Empty}
}

// SeriesChart charts one raw series of the instance that is q's Scope: its rate if it Counts, else its value,
// which can be negative. The line starts when that instance was first asked about alone.
func (s *Store) SeriesChart(q ChartQuestion, series Series) Chart {
	a := newAxis(q, 1)
	chart := a.chart(Column{name: series.String()})
	points := chart.Lines[0].Points
	raw := &rawHistory{}
	if t := s.open(strings.Join(q.Scope, "")); t != nil {
		raw = &t.raw
	}
	for i := range points {
		points[i] = unknown
		at := min(a.time(i), a.now)
		n := raw.before(at)
		if n == 0 {
			continue
		}
		page, earlier := raw.pages[n-1], raw.pages[max(min(raw.before(at-a.step), n-1)-1, 0)]
		if at-page.end > max(a.step, intervalsUntilSlow*page.interval) {
			continue
		}
		if rate := rawRate(series, page, earlier); rate.Status == Known && page.end-earlier.end <= a.step+max(longestBridge, intervalsUntilSlow*page.interval) {
			points[i] = rate.Number
		} else if value := page.value(series); rate.Status == Absent && !math.IsInf(value, 0) {
			points[i] = value
		}
	}
	return chart
}
