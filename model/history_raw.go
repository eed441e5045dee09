package model

import "sort"

// rawHistory holds a target's latest pages: two, or as many as its budget allows.
type rawHistory struct {
	pages []rawPage
	bytes int // without the layout of the newest
}

// rawPage is every value of one scrape.
type rawPage struct {
	Scrape
	end, interval int64
	layout        *Layout
	values        []float64
	layoutSize    int // in memory, with its plan
}

func (h *rawHistory) newest() rawPage {
	if len(h.pages) == 0 {
		return rawPage{}
	}
	return h.pages[len(h.pages)-1]
}

func (h *rawHistory) add(sample Sample, budget int) {
	page := rawPage{
		Scrape:   Scrape{Took: sample.End.Sub(sample.Start), Bytes: sample.Bytes, Series: len(sample.Values), Skipped: sample.Skipped},
		end:      sample.End.UnixMilli(),
		interval: sample.Interval.Milliseconds(),
		layout:   sample.Layout,
	}
	before := h.newest()
	page.layoutSize = before.layoutSize
	if page.layout != before.layout {
		page.layoutSize = sample.Layout.Size() + sample.Bytes // its texts are pieces of the page
		h.bytes += before.layoutSize
	}
	h.bytes += bytesPerValue * page.Series
	h.pages = append(h.pages, page)
	spare := h.trim(budget)
	h.pages[len(h.pages)-1].values = append(spare[:0], sample.Values...)
}

// trim drops the oldest pages until the rest fit a budget. It returns the values of one, to save an allocation.
// The page before the newest stays for the sake of rates, unless it would keep a second large layout.
func (h *rawHistory) trim(budget int) (spare []float64) {
	const largeLayout = 1 << 20
	for h.bytes > budget && len(h.pages) > 1 {
		oldest := h.pages[0]
		freed := 0
		if oldest.layout != h.pages[1].layout {
			freed = oldest.layoutSize
		}
		if len(h.pages) == 2 && freed < largeLayout {
			break
		}
		spare = oldest.values
		h.bytes -= freed + bytesPerValue*oldest.Series
		h.pages[0] = rawPage{}
		h.pages = h.pages[1:]
	}
	return spare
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
