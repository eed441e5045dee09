package ui

import (
	"slices"
	"time"

	"github.com/llmtop/llmtop/model"
)

// listingQuery asks for the series of a page that match a search, and for a chart of the selected one.
type listingQuery struct {
	pageQuery
	selected model.Series
	index    int // of the selected series, in the last listing
	chart    model.ChartQuestion
}

type pageQuery struct {
	id, search string
	at         time.Time
}

// listing answers a listingQuery.
type listing struct {
	pageQuery
	page  model.Page
	found []int // the numbers of the page's series that match
	moved int   // how far the selected series has shifted since the last listing
	chart model.Chart
}

// answer searches only when the page or the words change: a page can have 200,000 series.
func (q listingQuery) answer(source Source, last listing) listing {
	if q.id == "" {
		return listing{}
	}
	l := listing{pageQuery: q.pageQuery, page: last.page, found: last.found}
	if q.pageQuery != last.pageQuery {
		l.page = source.Page(q.id, q.at)
		l.found = l.page.Search(q.search)
	}
	if q.selected.Name == "" {
		return l
	}
	if q.search == last.search {
		l.moved = l.shiftOf(q.selected, q.index)
	}
	if q.chart.Points > 0 {
		l.chart = source.SeriesChart(q.chart, q.selected)
	}
	return l
}

// shiftOf is how far a series lies from the index at which it was, or 0 if it has gone.
func (l listing) shiftOf(series model.Series, index int) int {
	isIt := func(number int) bool {
		s := l.page.At(number)
		return s.Name == series.Name && slices.Equal(s.Labels, series.Labels)
	}
	if index < len(l.found) && isIt(l.found[index]) {
		return 0
	}
	if now := slices.IndexFunc(l.found, isIt); now >= 0 {
		return now - index
	}
	return 0
}
