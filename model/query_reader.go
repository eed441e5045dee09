package model

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// span says which stretch of history a field is read from.
type span uint8

const (
	unread span = iota
	latest
	shortSpan // the rate window
	longSpan  // the window
	lifeSpan  // since the server started
)

// reader works out figures for one question.
type reader struct {
	store  *Store
	asked  *selection
	detail bool

	window, rateWindow int64
	gaugeWindow        int64 // gauges are averaged over this; 0 takes the latest
	span               int64 // the question's range
	from               int64 // the start of the question's period; 0 if it has none
	allTime            bool

	longest, longestShort, coarsest int64 // of the windows really covered

	spans  []span // by slot, for the instance being read
	wanted wantedKeys
	places []int32     // by bucket key: its place in the spread being filled, plus 1
	gauges []gaugeCell // room for merging
}

func (s *Store) newReader(q Question) *reader {
	r := &reader{
		store: s, asked: s.catalog.selection(q), detail: q.Detail, allTime: q.Window == AllTime,
		window:     cmp.Or(max(q.Window, 0), DefaultWindow).Milliseconds(),
		rateWindow: cmp.Or(q.RateWindow, DefaultRateWindow).Milliseconds(),
		span:       cmp.Or(q.Range, DefaultRange).Milliseconds(),
	}
	if !q.From.IsZero() {
		r.from, r.gaugeWindow, r.allTime = q.From.UnixMilli(), 1, false
	}
	r.spans = make([]span, len(r.asked.fields))
	r.wanted, r.places = r.asked.keys(s.channels), make([]int32, len(s.channels.list))
	return r
}

// wantedKeys says by key which cells a question needs. The lists of sums and buckets end at their last true, so that
// reading can stop there: the usual fields come first in a step, and fetching the rest from memory would be most of a big fleet's cost.
type wantedKeys struct{ gauges, sums, buckets []bool }

func (s *selection) keys(channels *channelTable) wantedKeys {
	all := make([]bool, len(channels.list))
	w := wantedKeys{gauges: all}
	for key := range all {
		field := channels.list[key].field
		if all[key] = s.slots[field.index] >= 0; all[key] && field.Kind != Gauge {
			w.sums = all[:key+1]
		}
		if all[key] && field.Kind == Distribution {
			w.buckets = all[:key+1]
		}
	}
	return w
}

// widen makes the reader suit a chart, each of whose points stands for a step.
func (r *reader) widen(step int64) {
	r.window, r.rateWindow, r.gaugeWindow = max(r.window, step), max(r.rateWindow, step), step
	r.allTime, r.detail, r.from = false, false, 0
}

func (c *Catalog) selection(q Question) *selection {
	sel := &selection{slots: slices.Repeat([]int{-1}, len(c.fields)), percentiles: q.Percentiles, subjects: map[Subject]bool{}}
	var add func(*Field)
	add = func(f *Field) {
		if f == nil || sel.slots[f.index] >= 0 {
			return
		}
		sel.slots[f.index], sel.fields = len(sel.fields), append(sel.fields, f)
		sel.subjects[f.Subject] = true
		for _, name := range f.needs() {
			add(c.MustColumn(name).Field)
		}
		if f.Name == "gpu_lost" { // a series can give it, and so can an Xid
			add(c.byName["gpu_xids_fatal"])
		}
	}
	for _, column := range q.Columns {
		add(column.Field)
	}
	if q.Columns == nil {
		for _, f := range c.fields {
			add(f)
		}
	}
	ofDevices := slices.DeleteFunc(slices.Clone(sel.fields), func(f *Field) bool { return f.Subject == OfInstance })
	sel.fields = slices.DeleteFunc(sel.fields, func(f *Field) bool { return f.Subject != OfInstance })
	sel.ofInstances, sel.fields = len(sel.fields), append(sel.fields, ofDevices...)
	for slot, f := range sel.fields {
		sel.slots[f.index] = slot
	}
	return sel
}

// covered returns the spans that the figures so far were really taken over.
func (r *reader) covered() (window, rateWindow, step time.Duration) {
	if r.allTime {
		return AllTime, milliseconds(r.longestShort), milliseconds(r.coarsest)
	}
	return milliseconds(r.longest), milliseconds(r.longestShort), milliseconds(r.coarsest)
}

func (r *reader) parts(in *instance, now moment) []Part {
	if !r.detail {
		return nil
	}
	var parts []Part
	for _, name := range now.shape.parts {
		parts = append(parts, Part{name, r.figures(in, now, name)})
	}
	return parts
}

// figures reads an instance, or one of its parts.
func (r *reader) figures(in *instance, now moment, part string) Figures {
	if now.shape == nil {
		return Figures{}
	}
	readings := r.begin(now, part)
	figures := Figures{r.asked, readings}
	if !now.hasFigures() {
		return figures
	}
	h := &in.history
	newest, _ := h.step(now.newest)
	r.readGauges(readings, h, now.newest, part)
	r.coarsest = max(r.coarsest, h.resolution(now.newest))
	if in.subject == gpuSubject && !slices.ContainsFunc(r.spans, func(s span) bool { return s > latest }) {
		return figures
	}

	var covered [lifeSpan + 1]int64
	if newest.state != Ambiguous || r.from != 0 {
		window := r.window
		if r.allTime {
			window = in.watchedSinceRestart(now.sampled)
		}
		if newest.covered > 0 || r.from != 0 {
			covered[shortSpan] = r.readWindow(readings, h, now.newest, r.rateWindow, shortSpan, part)
		}
		covered[longSpan] = r.readWindow(readings, h, now.newest, window, longSpan, part)
		covered[lifeSpan] = r.readLifetime(readings, in, now, part)
	}
	for slot, field := range r.asked.fields {
		if s := r.spans[slot]; s > latest {
			readings[slot].eachWithRows(func(rd *reading) { r.finish(rd, field, covered[s]) })
			readings[slot].prefer(now.shape.sources[part][field.index].preferred)
		}
	}
	if part == "" && in.subject == instanceSubject {
		r.derive(figures, h, now)
	}
	return figures
}

// begin returns readings that are Empty wherever the instance exports a field, and picks each one's span.
func (r *reader) begin(now moment, part string) []reading {
	fields, sources := r.asked.fields, now.shape.sources[part]
	if now.shape.engine.subject == instanceSubject {
		fields = fields[:r.asked.ofInstances]
	}
	readings := make([]reading, len(fields))
	clear(r.spans)
	for slot, field := range fields {
		src := sources[field.index]
		if src == nil {
			continue
		}
		switch {
		case src.readsGauges(field):
			r.spans[slot] = latest
		case field.Kind == Rate && !src.atFinish:
			r.spans[slot] = shortSpan
		case field.Kind == Rate && (now.saved || !now.shape.tellsAge):
			r.spans[slot] = longSpan
		case r.allTime || now.saved:
			r.spans[slot] = lifeSpan
		default:
			r.spans[slot] = longSpan
		}
		start := reading{status: Empty, estimated: src.estimated, lifetime: src.lifetime || r.spans[slot] == lifeSpan}
		if len(src.quantiles) > 0 {
			start.spread = &spread{reported: map[float64]float64{}, ceiling: src.ceiling}
		}
		readings[slot] = start
		if (r.detail || field.keepsRows || src.preferred != "") && part == "" {
			for _, name := range now.shape.rows[field] {
				readings[slot].rows = append(readings[slot].rows, row{name, start})
			}
		}
	}
	return readings
}

// prefer lets the named row stand for the whole if it has observations. Otherwise the others are a stand-in.
func (r *reading) prefer(name string) {
	if name == "" {
		return
	}
	rows := r.rows
	r.rows = nil
	for _, row := range rows {
		if row.name == name && row.status == Known {
			*r = row.reading
			return
		}
		r.estimated = r.estimated || row.status == Known && row.name != rowSeparator
	}
}

func (r *reading) eachWithRows(do func(*reading)) {
	do(r)
	for i := range r.rows {
		do(&r.rows[i].reading)
	}
}

// watchedSinceRestart is how far back from a time the history is of the same process.
func (in *instance) watchedSinceRestart(at int64) int64 {
	for _, restart := range slices.Backward(in.restartTimes) {
		if restart <= at {
			return at - restart
		}
	}
	return math.MaxInt64 / 2
}
