package ui

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/internal/screen/chart"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/themes"
)

// panel is a chart of one or two stats in the same unit. The one that usually
// lies lower is an area and the other a line, so they differ without colour.
type panel struct {
	title         string
	role          themes.Role
	secondRole    themes.Role // if it is not that of an overlay
	stats         []stat
	secondIsLower bool
	ceiling       string // a column that is drawn as a guide, such as the capacity

	// Set by with.
	columns []model.Column // of the stats
	limit   float64        // of an objective on their field; 0 if there is none
}

// with is the panel for some stats, ready to be asked for and drawn.
func (p panel) with(f *frame, stats []stat) panel {
	p.stats = stats
	p.columns = nil
	for _, s := range stats {
		p.columns = append(p.columns, f.column(s.column))
	}
	for _, o := range f.objectives {
		if len(p.columns) > 0 && o.Within.Field == p.columns[0].Field {
			p.limit = o.Limit
		}
	}
	return p
}

func (p panel) roleOf(stat int) themes.Role {
	if stat > 0 {
		return cmp.Or(p.secondRole, themes.Overlay)
	}
	return p.role
}

func (p panel) hasPoints(f *frame) bool {
	return slices.ContainsFunc(p.columns, func(column model.Column) bool { return anyKnown(lineOf(f.answers.panels, column)) })
}

// isDull reports whether a chart would show no more than a line of text: its stats have not moved, or have no data.
func (p panel) isDull(f *frame) bool {
	const leastWatched = 10 * time.Second // until then, the next point may well move
	charts := f.answers.panels
	if f.question.At.Sub(f.kept.from) < leastWatched || len(f.answers.dayBefore.Lines) > 0 {
		return false
	}
	return !slices.ContainsFunc(p.columns, func(column model.Column) bool {
		points := lineOf(charts, column)
		return points == nil || moves(points, column.Unit())
	})
}

// moves reports whether some points would not lie level. A gap after the first counts, since it may be an outage.
func moves(points []float64, unit model.Unit) bool {
	first := slices.IndexFunc(points, func(point float64) bool { return !math.IsNaN(point) })
	if first < 0 {
		return false
	}
	least, peak := slices.Min(points[first:]), slices.Max(points[first:])
	const leastShareSeen = 0.025 // on an axis that goes up to 100%
	if unit == model.Share && peak-least < leastShareSeen {
		return false
	}
	return math.IsNaN(least) || unit.Format(least) != unit.Format(peak)
}

// inWords stands in for a dull chart.
func (p panel) inWords(f *frame, s subject) line {
	words := line{plain(p.title)}
	if !p.hasPoints(f) {
		return append(words, muted(" no data"))
	}
	for i, column := range p.columns {
		if anyKnown(lineOf(f.answers.panels, column)) {
			words = append(words, muted(strings.TrimRight(" "+p.stats[i].label, " ")+" "), s.headline(column))
		}
	}
	return words
}

func (p panel) draw(f *frame, box canvas.Canvas, s subject) {
	if len(f.answers.dayBefore.Lines) > 0 {
		p.drawWithDayBefore(f, box, s)
		return
	}
	area := 0
	if p.secondIsLower {
		area = len(p.columns) - 1
	}
	// Two areas differ only by colour, and so need a terminal that has plenty.
	bothFilled := area > 0 && f.palette.hasGradients()
	var series []chart.Series
	var values []span
	for i, column := range p.columns {
		points := lineOf(f.answers.panels, column)
		series = append(series, f.palette.series(points, p.roleOf(i), i == area || bothFilled))
		values = append(values, legendFigure(f, s, column))
	}
	title := line{strong(p.title)}
	if f.scales[p.columns[0]].Log {
		title = append(title, muted(" log"))
	}
	f.palette.box(box, title, p.legends(f, series, values, box.ASCII())...)
	if bothFilled {
		series = append(series, f.palette.series(whereCovered(series[0].Values, series[area].Values), p.role, true)) // the lower is in front
	} else {
		series[0], series[area] = series[area], series[0] // the line goes on top
	}
	p.drawSeries(f, box, s, series)
}

// whereCovered keeps the points of an area that another one hides.
func whereCovered(points, over []float64) []float64 {
	points = slices.Clone(points)
	for i := range min(len(points), len(over)) {
		if over[i] <= points[i] {
			points[i] = math.NaN()
		}
	}
	return points
}

// drawWithDayBefore draws the first stat as an area, under the same of the day before as a line.
func (p panel) drawWithDayBefore(f *frame, box canvas.Canvas, s subject) {
	column := p.columns[0]
	before := lineOf(f.answers.dayBefore, column)
	series := []chart.Series{
		f.palette.series(lineOf(f.answers.panels, column), p.roleOf(0), true),
		f.palette.series(before, p.roleOf(1), false),
	}
	at := cmp.Or(f.readoutTime(), f.question.At)
	values := []span{legendFigure(f, s, column), pointFigure(s.Figures, column, pointAt(f.answers.dayBefore, before, at.Add(-day)))}
	title := strings.TrimSpace(p.title + " " + p.stats[0].label)
	p.stats = []stat{{label: "now"}, {label: "-1d"}}
	f.palette.box(box, line{strong(title)}, p.legends(f, series, values, box.ASCII())...)
	p.drawSeries(f, box, s, series)
}

func (p panel) drawSeries(f *frame, box canvas.Canvas, s subject, series []chart.Series) {
	first := p.columns[0]
	if answered := lineOf(f.answers.panels, first) != nil; answered {
		drawPlot(f, box, f.answers.panels, chart.Plot{
			Scale:  f.scales[first],
			Label:  ticks(first.Unit()),
			Series: series,
			Guides: p.guides(f),
			Spans:  chartSpans(f, f.answers.panels.Restarts, s.users()),
		})
	}
}

// legends goes from the fullest to the shortest. With a cursor, values matter more than labels.
func (p panel) legends(f *frame, series []chart.Series, values []span, ascii bool) []line {
	if p.stats[0].label == "" {
		return []line{{values[0]}}
	}
	swatch := func(i int) span { return styled(p.roleOf(i), string(series[i].Swatch(ascii))) }
	var full, tight, valuesOnly line
	for i, s := range p.stats {
		gap := min(i, 1)
		value := line{values[i]}.padLeft(figureWidth(p.columns[0]))
		full = slices.Concat(full, line{blank(2 * gap), swatch(i), blank(1), muted(s.label), blank(1)}, value)
		tight = append(tight, blank(gap), swatch(i), muted(s.label+" "), values[i])
		valuesOnly = append(valuesOnly, blank(gap), swatch(i), values[i])
	}
	if f.hasReadout() {
		return []line{full, tight, valuesOnly, {swatch(0), values[0]}}
	}
	last := len(p.stats) - 1
	label := p.stats[last].label
	return []line{full, tight, {swatch(last), muted(label + " "), values[last]}, {swatch(last), muted(label)}}
}

// legendFigure is a column's figure at the cursor, or with none at the time of the screen.
func legendFigure(f *frame, s subject, column model.Column) span {
	if !f.hasReadout() {
		return f.warmed(s.headline(column), s.Figures, column)
	}
	charts := f.answers.panels
	return pointFigure(s.Figures, column, pointAt(charts, lineOf(charts, column), f.readoutTime()))
}
