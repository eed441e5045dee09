package scrape

import (
	"bytes"
	"hash/maphash"
	"runtime"
	"slices"
	"strings"
	"sync"
	"weak"

	"github.com/llmtop/llmtop/model"
)

const mostSeries = 200_000

// template is a page without its values. A server's next page nearly always fits
// it, and is then read by comparing text and parsing numbers alone.
type template struct {
	text      string
	cuts      []int32 // where in text each value stood
	skipped   int     // lines that could not be read
	hash      uint64  // of text
	footprint footprint
	layout    *model.Layout
}

// scanner reads one target's pages in the Prometheus or OpenMetrics text format.
type scanner struct {
	template *template
	values   []float64
	times    []float64 // nil until a page has timestamps
}

// scan reads a page into the scanner's template and values. A bad line is skipped and counted.
func (s *scanner) scan(page []byte) error {
	if s.refill(page) {
		return nil
	}
	t, err := cutValues(page)
	if err != nil {
		return err
	}
	s.adopt(t, page)
	return nil
}

// adopt reads a page with the template that was cut from it.
func (s *scanner) adopt(t *template, page []byte) {
	*s = scanner{template: shared(t, s.template), values: make([]float64, len(t.cuts))}
	s.fill(page)
}

// refill reads a page that fits the last one's template. One with no series keeps no text, and so fits nothing.
func (s *scanner) refill(page []byte) bool {
	return s.template != nil && len(s.template.cuts) > 0 && s.fill(page)
}

// fill reads a page's values, and reports whether the page fits the template.
func (s *scanner) fill(page []byte) bool {
	t := s.template
	var from int32
	for i, cut := range t.cuts {
		fixed := t.text[from:cut]
		if len(page) < len(fixed) || string(page[:len(fixed)]) != fixed {
			return false
		}
		page = page[len(fixed):]
		from = cut
		var time float64
		value, end, ok := parseWhole(page)
		if !ok {
			line, _, _ := bytes.Cut(page, []byte("\n"))
			value, time, ok = parseValue(line)
			if !ok {
				return false
			}
			end = len(line)
		}
		if time != 0 && s.times == nil {
			s.times = make([]float64, len(s.values))
		}
		page = page[end:]
		s.values[i] = value
		if s.times != nil {
			s.times[i] = time
		}
	}
	return string(page) == t.text[from:]
}

// cutValues makes a page's template, with no layout yet.
func cutValues(page []byte) (*template, error) {
	t := &template{}
	var text strings.Builder
	text.Grow(len(page))
	for raw := range bytes.Lines(page) {
		line := bytes.TrimSuffix(raw, []byte("\n"))
		content := bytes.TrimLeft(line, " \t\r")
		if len(content) == 0 || content[0] == '#' {
			text.Write(raw)
			continue
		}
		_, rest, ok := parseSeries(string(content))
		if ok {
			_, _, ok = parseValue(line[len(line)-len(rest):])
		}
		switch {
		case !ok && t.skipped == mostSeries:
			return nil, errNoise
		case !ok:
			t.skipped++
			text.Write(raw)
			continue
		case len(t.cuts) == mostSeries:
			return nil, errTooManySeries
		}
		text.Write(line[:len(line)-len(rest)])
		t.cuts = append(t.cuts, int32(text.Len()))
		text.Write(raw[len(line):])
	}
	if len(t.cuts) > 0 {
		t.text = text.String()
		t.footprint = footprintOf(page)
	}
	t.hash = maphash.String(templateSeed, t.text)
	return t, nil
}

// series reads the template's series. Their names and labels are pieces of its text.
func (t *template) series() []model.Series {
	types := map[string]string{}
	all := make([]model.Series, len(t.cuts))
	from := int32(0)
	for i, cut := range t.cuts {
		// The text before a value ends with its series, and may start with comments.
		var last string
		for line := range strings.Lines(t.text[from:cut]) {
			r := lineReader{rest: line}
			if r.skip('#') && r.name() == "TYPE" {
				family := r.name()
				types[family] = strings.ToLower(r.name())
			}
			last = line
		}
		series, _, _ := parseSeries(strings.TrimLeft(last, " \t\r"))
		series.Labels = slices.Clip(slices.Clone(series.Labels)) // without the spare room
		series.Type = familyType(types, series.Name)
		all[i] = series
		from = cut
	}
	return all
}

func familyType(types map[string]string, name string) string {
	for _, suffix := range []string{"", "_bucket", "_count", "_sum", "_total"} {
		if kind, ok := types[strings.TrimSuffix(name, suffix)]; ok {
			return kind
		}
	}
	return ""
}

// templates lets the targets of a fleet, whose pages differ only in their values, share one.
var (
	templates    sync.Map // hash of the text to weak.Pointer[template]
	templateSeed = maphash.MakeSeed()
)

// inUse returns an equal template that is in use already, or nil.
func (t *template) inUse() *template {
	if found, ok := templates.Load(t.hash); ok {
		known := found.(weak.Pointer[template]).Value()
		if known != nil && known.equals(t) {
			return known
		}
	}
	return nil
}

// shared returns an equal template that is in use already, or completes this one.
func shared(t, previous *template) *template {
	if known := t.inUse(); known != nil {
		return known
	}
	series := t.series()
	if previous != nil && slices.EqualFunc(series, previous.layout.Series(), sameSeries) {
		t.layout = previous.layout // only comments or bad lines changed
	} else {
		t.layout = model.NewLayout(series)
	}
	pointer := weak.Make(t)
	templates.Store(t.hash, pointer)
	runtime.AddCleanup(t, func(hash uint64) { templates.CompareAndDelete(hash, pointer) }, t.hash)
	return t
}

func (t *template) equals(other *template) bool {
	return t.text == other.text && t.skipped == other.skipped && slices.Equal(t.cuts, other.cuts)
}

func sameSeries(a, b model.Series) bool {
	return a.Name == b.Name && a.Type == b.Type && slices.Equal(a.Labels, b.Labels)
}
