package ui

import (
	"fmt"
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

func (v *rawView) drawList(c canvas.Canvas, title string, at cursor) {
	page, found := v.feed.listing.page, v.found()
	if v.feed.listing.id != v.in.ID {
		v.palette.box(c, line{strong(title)})
		return
	}
	inside := v.palette.box(c, line{strong(title)}, scrapeNotes(page.Scrape)...)
	foot := c.Sub(1, c.Height()-1, c.Width()-2, 1)
	v.palette.write(foot, 0, 0, searchNote(v.feed.listing.search).spaced())
	switch {
	case page.Sampled.IsZero() && !v.in.Sampled.IsZero():
		v.palette.note(inside, "No page from this time is kept: only the open instance keeps more than its last two.")
	case page.Sampled.IsZero():
		v.palette.note(inside, "No page has been read.")
	case len(found) == 0:
		v.palette.note(inside, "No series matches.")
	default:
		if at.index >= 0 {
			v.palette.writeRight(foot, 0, line{muted(fmt.Sprintf("%d/%d", at.index+1, len(found)))}.spaced())
			v.palette.scrollbar(c, at.top, inside.Height()-1, len(found))
		}
		v.drawRow(inside.Row(0), span{"SERIES", themes.Header}, span{"VALUE", themes.Header}, span{"RATE/s", themes.Header}, span{"FEEDS", themes.Header})
		for y, number := range found[at.top:min(at.top+v.listRows(), len(found))] {
			s, value := page.At(number), strong
			if v.in.State != model.Up && v.in.State != model.NoMetrics {
				value = muted
			}
			v.drawRow(inside.Row(y+1), plain(v.brief(s.Series)), value(exact(s.Value)), rateOf(s), muted(fieldNames(s)))
			if at.top+y == at.index {
				inside.Row(y + 1).Restyle(v.palette.style(themes.Selected))
			}
		}
	}
}

func (v *rawView) drawRow(c canvas.Canvas, series, value, rate, feeds span) {
	figures := line{value}.padLeft(rawValueWidth)
	if c.Width() >= widthForRates && !v.saved() {
		figures = slices.Concat(figures, line{rate}.padLeft(cellWidth))
	}
	room := c.Width() - figures.width() - 2
	if c.Width() >= widthForFeeds {
		width := c.Width() / 4
		feeds.text, room = canvas.Truncate(feeds.text, width), room-width-columnGap
		figures = slices.Concat(figures, line{blank(columnGap)}, line{feeds}.padRight(width))
	} else if spare := room - canvas.Width(series.text) - columnGap; c.Width() >= widthForRates && spare >= min(canvas.Width(feeds.text), cellWidth) {
		feeds.text = canvas.Truncate(feeds.text, spare)
		figures = slices.Concat(line{feeds}, figures)
	}
	v.palette.writeRight(c.Sub(0, 0, c.Width()-1, 1), 0, figures)
	// The last label often tells a series from its neighbours, so labels keep some room and lose their start.
	name, _, _ := strings.Cut(series.text, "{")
	labels := series.text[len(name):]
	series.text = canvas.Abridge(name, room-min(canvas.Width(labels), room/4))
	v.palette.write(c, 1, 0, line{series, muted(canvas.Tail(labels, room-canvas.Width(series.text)))})
}

func (v *rawView) drawChart(c canvas.Canvas, series model.PageSeries) {
	title, now := "Value", strong(exact(series.Value))
	if series.Counts() {
		title, now = "Rate per second", rateOf(series)
	}
	answer := v.feed.listing.chart
	if len(answer.Lines) == 0 || answer.Lines[0].Column.Name() != series.String() {
		v.palette.box(c, line{strong(title)}, line{now})
		return
	}
	points := firstLine(answer)
	if point := pointAt(answer, points, v.readoutTime()); !v.readout.IsZero() {
		now = accent(strings.Replace(exact(point), "NaN", "-", 1))
	}
	notes := []line{{now}}
	if math.IsNaN(points[0]) {
		notes = slices.Insert(notes, 0, line{muted("history starts when an instance is opened  "), now})
	}
	v.palette.box(c, line{strong(title)}, notes...)
	plot := chart.Plot{Top: chart.Top(chart.Peak(points), 0), Bottom: chart.Bottom(points), Label: rawTick}
	if chart.Peak(points) == 0 {
		plot.Top = 1
		if plot.Bottom < 0 {
			plot.Top = 0
		}
	}
	plot.Series = []chart.Series{{Values: points, Style: v.palette.style(themes.Chart1), Filled: plot.Bottom == 0}}
	v.drawPlot(c, answer, plot)
}

func about(s model.PageSeries) string {
	if len(s.Fields) == 0 {
		return s.String()
	}
	return s.String() + " feeds " + fieldNames(s)
}

// brief leaves out the label that names the instance's model, which nearly every series has.
func (v *rawView) brief(s model.Series) string {
	s.Labels = slices.DeleteFunc(slices.Clone(s.Labels), func(l model.Label) bool { return l.Value != "" && l.Value == v.in.Model })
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
