package model

import "sort"

// rawHistory holds a target's latest pages: two, or as many as its budget allows.
type rawHistory struct {
	pages []rawPage
	bytes int
}

// rawPage is every value of one scrape.
type rawPage struct {
	Scrape
	end, interval int64
	layout        *Layout
	values        []float64
	size          int // in memory
}

func (h *rawHistory) newest() rawPage {
	if len(h.pages) == 0 {
		return rawPage{}
	}
	return h.pages[len(h.pages)-1]
}

func (h *rawHistory) add(sample Sample, budget int) {
	const bytesPerValue = 8
	const layoutBytesPerSeries = 200 // beside the page's text
	page := rawPage{
		Scrape:   Scrape{Took: sample.End.Sub(sample.Start), Bytes: sample.Bytes, Series: len(sample.Values), Skipped: sample.Skipped},
		end:      sample.End.UnixMilli(),
		interval: sample.Interval.Milliseconds(),
		layout:   sample.Layout,
		size:     bytesPerValue * len(sample.Values),
	}
	if page.layout != h.newest().layout {
		page.size += sample.Bytes + layoutBytesPerSeries*len(sample.Values)
	}
	h.bytes += page.size

	var spare []float64 // of a dropped page, to save an allocation
	for h.bytes > budget && len(h.pages) > 1 {
		spare = h.pages[0].values
		h.bytes -= h.pages[0].size
		h.pages[0] = rawPage{}
		h.pages = h.pages[1:]
	}
	page.values = append(spare[:0], sample.Values...)
	h.pages = append(h.pages, page)
}

// countBy returns how many pages had ended by a time.
func (h *rawHistory) countBy(at int64) int {
	return sort.Search(len(h.pages), func(i int) bool { return h.pages[i].end > at })
}

// value is unknown if the page lacks the series.
func (p rawPage) value(s Series) float64 {
	if p.layout != nil {
		if position, ok := p.layout.byIdentity[s.identity()]; ok {
			return p.values[position]
		}
	}
	return unknown
}
