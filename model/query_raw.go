package model

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"strings"
	"time"
)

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

// Page returns the newest page that a target, or an instance's target, had given by a time.
// A target keeps only its two latest pages, unless it is the last one that a question was about alone.
func (s *Store) Page(id string, at time.Time) Page {
	t := s.open(id)
	if t == nil {
		return Page{}
	}
	n := t.raw.countBy(at.UnixMilli())
	if n == 0 {
		return Page{}
	}
	now := t.raw.pages[n-1].clone()
	page := Page{
		Scrape:  now.Scrape,
		Sampled: time.UnixMilli(now.end),
		now:     now,
		feeds:   s.planFor(t, now.layout).fieldsBySeries(),
	}
	if n > 1 {
		page.before = t.raw.pages[n-2].clone()
	}
	return page
}

// clone copies the values, which the history reuses.
func (p rawPage) clone() rawPage {
	p.values = slices.Clone(p.values)
	return p
}

func (p *plan) fieldsBySeries() map[int32][]*Field {
	if p.feeds != nil {
		return p.feeds
	}
	p.feeds = map[int32][]*Field{}
	for _, e := range p.entities {
		for _, b := range e.bindings {
			for _, position := range b.positions() {
				if position != noSeries && !slices.Contains(p.feeds[position], b.field) {
					p.feeds[position] = append(p.feeds[position], b.field)
				}
			}
		}
	}
	// A histogram's _count and _sum feed ratios too, but they are known by the histogram.
	for _, fields := range p.feeds {
		slices.SortStableFunc(fields, func(a, b *Field) int { return cmp.Compare(oneIf(a.Kind == Ratio), oneIf(b.Kind == Ratio)) })
	}
	return p.feeds
}

func (b *binding) positions() (all []int32) {
	for _, group := range b.groups {
		for _, o := range slices.Concat(group.left, group.right) {
			all = append(all, o.position)
		}
	}
	for _, h := range b.histograms {
		all = append(all, h.count, h.sum)
		for _, bucket := range h.buckets {
			all = append(all, bucket.position)
		}
	}
	return all
}

// selectorToWords lets a search be written as a series is: name{label="value"}.
var selectorToWords = strings.NewReplacer(`"`, "", "{", " ", "}", " ", ",", " ")

// Search returns the numbers of the series in which every word occurs, whatever its case: in the
// name, in a label written as name=value, or in the name of a field that the series feeds.
func (p Page) Search(words string) []int {
	wanted := strings.Fields(strings.ToLower(selectorToWords.Replace(words)))
	found := make([]int, 0, p.Series)
	var text []byte
	isMissing := func(word string) bool { return !bytes.Contains(text, []byte(word)) }
	for i := range p.Series {
		if len(wanted) > 0 {
			text = p.searchText(text[:0], i)
		}
		if !slices.ContainsFunc(wanted, isMissing) {
			found = append(found, i)
		}
	}
	return found
}

// searchText fills a buffer with what Search looks through for series i, in lower case.
func (p Page) searchText(text []byte, i int) []byte {
	series := &p.now.layout.series[i]
	text = append(text, series.Name...)
	for _, l := range series.Labels {
		text = append(text, ' ')
		text = append(text, l.Name...)
		text = append(text, '=')
		text = append(text, l.Value...)
	}
	for _, field := range p.feeds[int32(i)] {
		text = append(text, ' ')
		text = append(text, field.Name...)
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
	return PageSeries{Series: series, Value: p.now.values[i], Rate: rawRate(series, p.now, p.before), Fields: p.feeds[int32(i)]}
}

func rawRate(s Series, now, before rawPage) Value {
	if !s.Counts() {
		return Value{}
	}
	rate := (now.value(s) - before.value(s)) / float64(now.end-before.end) * 1e3
	if isUnknown(rate) {
		return Value{Status: Empty}
	}
	return Value{Number: rate, Status: Known}
}

// SeriesChart charts one raw series of the instance that is q's Scope: its rate if it Counts, else its value,
// which can be negative. The line starts when that instance was first asked about alone.
func (s *Store) SeriesChart(q ChartQuestion, series Series) Chart {
	raw := &rawHistory{}
	if t := s.open(strings.Join(q.Scope, "")); t != nil {
		raw = &t.raw
	}
	a := newAxis(q, 1)
	chart := a.emptyChart(Column{name: series.String()})
	for i := range a.count {
		chart.Lines[0].Points[i] = raw.point(series, a.readTime(i), a.step)
	}
	return chart
}

// point returns a series' value at a time, or a counter's rate over the step before it. It is NaN in a gap.
func (h *rawHistory) point(series Series, at, step int64) float64 {
	newest := h.countBy(at) - 1
	if newest < 0 {
		return unknown
	}
	page := h.pages[newest]
	if isStale := at-page.end > max(step, intervalsUntilSlow*page.interval); isStale {
		return unknown
	}
	if !series.Counts() {
		if value := page.value(series); !math.IsInf(value, 0) {
			return value
		}
		return unknown
	}
	// The rate is from the newest page of the step before, and from at least one page back.
	stepBefore := h.countBy(at-step) - 1
	earlier := h.pages[max(min(stepBefore, newest-1), 0)]
	rate := rawRate(series, page, earlier)
	if rate.Status != Known || page.end-earlier.end > step+longestBridge(page.interval) {
		return unknown
	}
	return rate.Number
}
