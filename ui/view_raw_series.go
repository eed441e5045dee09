package ui

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/internal/screen/chart"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/themes"
)

const (
	rawValueWidth = 12
	widthForRates = 50
	// Below this width a row names its fields only where the series leaves room.
	widthForFeeds = 110
)

// seriesList is the box that lists a page.
type seriesList struct {
	owner  *pageOwner
	title  string
	cursor *cursor // nil to show the first series, and select none
}

func (l seriesList) draw(f *frame, box canvas.Canvas) {
	answer := &f.answers.listing
	if answer.id != l.owner.id {
		f.palette.box(box, line{strong(l.title)}) // the page is on its way
		return
	}
	inside := f.palette.box(box, line{strong(l.title)}, scrapeNotes(answer.page.Scrape)...)
	f.palette.write(bottomBorder(box), 0, 0, searchNote(answer.search).spaced())
	switch {
	case answer.page.Sampled.IsZero() && !l.owner.health.sampled.IsZero():
		f.palette.note(inside, "No page from this time is kept: only the open instance keeps more than its last two.")
	case answer.page.Sampled.IsZero():
		f.palette.note(inside, "No page has been read.")
	case len(answer.found) == 0:
		f.palette.note(inside, "No series matches.")
	default:
		l.drawRows(f, box, answer)
	}
}

func (l seriesList) drawRows(f *frame, box canvas.Canvas, answer *listing) {
	inside := box.Inset(1, 1)
	rows := max(inside.Height()-1, 0)
	top := 0
	if l.cursor != nil {
		top = l.cursor.top
		f.palette.counter(box, l.cursor.index, len(answer.found))
		f.palette.scrollbar(box, top, rows, len(answer.found))
	}
	valueRole := themes.Muted
	if state := l.owner.health.state; state == model.Up || state == model.NoMetrics {
		valueRole = themes.Title
	}
	seriesRow{series: heading("SERIES"), value: heading("VALUE"), rate: heading("RATE/s"), feeds: heading("FEEDS")}.draw(f, inside.Row(0))
	for i, number := range inView(answer.found, top, rows) {
		s := answer.page.At(number)
		seriesRow{
			series: plain(withoutModel(s.Series, l.owner.model)),
			value:  styled(valueRole, exact(s.Value)),
			rate:   rateOf(s),
			feeds:  muted(fieldNames(s)),
		}.draw(f, inside.Row(i+1))
		if l.cursor != nil && top+i == l.cursor.index {
			f.palette.highlight(inside.Row(i + 1))
		}
	}
}

type seriesRow struct{ series, value, rate, feeds span }

func (r seriesRow) draw(f *frame, c canvas.Canvas) {
	figures := line{r.value}.padLeft(rawValueWidth)
	if c.Width() >= widthForRates && !f.saved() {
		figures = slices.Concat(figures, line{r.rate}.padLeft(cellWidth))
	}
	room := c.Width() - figures.width() - 2
	spare := room - canvas.Width(r.series.text) - columnGap
	switch {
	case c.Width() >= widthForFeeds:
		width := c.Width() / 4
		room -= width + columnGap
		r.feeds.text = canvas.Truncate(r.feeds.text, width)
		figures = slices.Concat(figures, line{blank(columnGap)}, line{r.feeds}.padRight(width))
	case c.Width() >= widthForRates && spare >= min(canvas.Width(r.feeds.text), cellWidth):
		r.feeds.text = canvas.Truncate(r.feeds.text, spare)
		figures = slices.Concat(line{r.feeds}, figures)
	}
	f.palette.writeRight(c.Sub(0, 0, c.Width()-1, 1), figures)

	// The last label often tells a series from its neighbours, so labels keep some room and lose their start.
	name, _, _ := strings.Cut(r.series.text, "{")
	labels := r.series.text[len(name):]
	name = canvas.Abridge(name, room-min(canvas.Width(labels), room/4))
	f.palette.write(c, 1, 0, line{styled(r.series.role, name), muted(canvas.Tail(labels, room-canvas.Width(name)))})
}

func drawSeriesChart(f *frame, box canvas.Canvas, series model.PageSeries) {
	title, now := "Value", strong(exact(series.Value))
	if series.Counts() {
		title, now = "Rate per second", rateOf(series)
	}
	answer := f.answers.listing.chart
	if len(answer.Lines) == 0 || answer.Lines[0].Column.Name() != series.String() {
		f.palette.box(box, line{strong(title)}, line{now}) // the chart is on its way
		return
	}
	points := firstLine(answer)
	if f.hasReadout() {
		now = accent("-")
		if point := pointAt(answer, points, f.readoutTime()); !math.IsNaN(point) {
			now = accent(exact(point))
		}
	}
	notes := []line{{now}}
	if math.IsNaN(points[0]) {
		notes = slices.Insert(notes, 0, line{muted("history starts when an instance is opened  "), now})
	}
	f.palette.box(box, line{strong(title)}, notes...)

	plot := chart.Plot{Scale: chart.Scale{Bottom: chart.Bottom(points)}, Label: rawTick, Spans: chartSpans(f, answer.Restarts, nil)}
	switch peak := chart.Peak(points); {
	case peak > 0:
		plot.Top = chart.Top(peak, 0)
	case plot.Bottom == 0:
		plot.Top = 1 // every point is zero
	}
	plot.Series = []chart.Series{f.palette.series(points, themes.Chart1, plot.Bottom == 0)}
	drawPlot(f, box, answer, plot)
}

// aboutSeries gives a series in full, in at most so many lines.
func aboutSeries(s model.PageSeries, width, most int) []line {
	text := s.String()
	if len(s.Fields) > 0 {
		text += " feeds " + fieldNames(s)
	}
	return hang(line{accent(cmp.Or(s.Type, "untyped")), blank(1)}, text, width, most)
}

// withoutModel leaves out the label that names the instance's model, which nearly every series has.
func withoutModel(s model.Series, name string) string {
	s.Labels = slices.DeleteFunc(slices.Clone(s.Labels), func(l model.Label) bool { return name != "" && l.Value == name })
	return s.String()
}

func fieldNames(s model.PageSeries) string {
	var names []string
	for _, field := range s.Fields {
		names = append(names, field.Name)
	}
	return strings.Join(names, ", ")
}

// exact writes as many of a value's digits as its column holds.
func exact(value float64) string {
	text := strconv.FormatFloat(value, 'f', -1, 64)
	for digits := 8; len(text) >= rawValueWidth; digits-- {
		text = strconv.FormatFloat(value, 'g', digits, 64)
	}
	return text
}

// rawTick labels an axis whose unit is unknown, so that its values may be tiny or negative.
func rawTick(value float64) string {
	switch {
	case value < 0:
		return "-" + rawTick(-value)
	case value < 1:
		return strconv.FormatFloat(value, 'g', 2, 64)
	}
	return model.Count.Tick(value)
}

func rateOf(s model.PageSeries) span {
	switch {
	case s.Rate.Number < 0:
		return plain(rawTick(s.Rate.Number))
	case s.Rate.Number == 0:
		return muted(s.Rate.Format(model.PerSecond))
	}
	return plain(s.Rate.Format(model.PerSecond))
}
