package ui

import (
	"slices"
	"time"

	"github.com/llmtop/llmtop/model"
)

// listingRequest asks for the series of a page that match a search, and for a chart of one.
type listingRequest struct {
	pageQuestion
	selected model.Series
	index    int // of the selected one, in the last listing
	chart    model.ChartQuestion
}

type pageQuestion struct {
	id, search string
	at         time.Time
}

// listing answers a listingRequest.
type listing struct {
	pageQuestion
	page  model.Page
	found []int
	moved int // how far the selected series has shifted since the last listing
	chart model.Chart
}

// answer searches only when the page or the words change: a page can have 200,000 series.
func (r listingRequest) answer(source Source, last listing) listing {
	if r.id == "" {
		return listing{}
	}
	l := listing{pageQuestion: r.pageQuestion, page: last.page, found: last.found}
	if r.pageQuestion != last.pageQuestion {
		l.page = source.Page(r.id, r.at)
		l.found = l.page.Search(r.search)
	}
	if r.selected.Name == "" {
		return l
	}
	isSelected := func(number int) bool {
		s := l.page.At(number)
		return s.Name == r.selected.Name && slices.Equal(s.Labels, r.selected.Labels)
	}
	if r.search == last.search && (r.index >= len(l.found) || !isSelected(l.found[r.index])) {
		if i := slices.IndexFunc(l.found, isSelected); i >= 0 {
			l.moved = i - r.index
		}
	}
	if r.chart.Points > 0 {
		l.chart = source.SeriesChart(r.chart, r.selected)
	}
	return l
}
