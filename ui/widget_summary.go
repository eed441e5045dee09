package ui

import (
	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/internal/screen/chart"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/themes"
)

const (
	summaryTitleWidth = 8
	statValueWidth    = 7
	leastMeterWidth   = 10
	// From this width, two blocks of summary lines stand side by side.
	widthForTwoSummaries = 120
)

// summaryLine is a title and a row of stats. Those that are not exported or do not fit are left out.
type summaryLine struct {
	title string
	stats []stat
	meter bool // it ends in a meter of the first stat, with a tick at the second if that is the worst
	rank  int  // the highest is left out first
	// In "44ms p50 173ms p95" it would be unclear which number is which.
	labelsFirst bool

	subject subject // set by shownLines
}

// shownLines keeps the first so many lines that have a stat to show.
func shownLines(q *inquiry, lines []summaryLine, most int) (kept []summaryLine) {
	for _, l := range lines {
		if len(kept) == most {
			break
		}
		l.subject = q.subject
		l.stats = q.shown(l.stats)
		if len(l.stats) > 0 {
			kept = append(kept, l)
		}
	}
	return kept
}

// titleWidth is the room for the titles of some lines.
func titleWidth(lines []summaryLine) int {
	width := summaryTitleWidth
	for _, l := range lines {
		width = max(width, len(l.title))
	}
	return width
}

func drawSummaryLines(f *frame, c canvas.Canvas, lines []summaryLine) {
	starts := statStarts(lines, c.Width())
	meterX := 0
	for y, l := range lines {
		end := l.drawStats(f, c.Row(y), starts)
		if l.meter {
			meterX = max(meterX, end+columnGap)
		}
	}
	for y, l := range lines {
		if l.meter {
			l.drawMeter(f, c.Sub(meterX, y, c.Width(), 1))
		}
	}
}

// statStarts lines up the stats of all lines in columns.
func statStarts(lines []summaryLine, width int) []int {
	const tightWidth = 80
	slack := min(max(width-tightWidth, 0)/4, 3)
	starts := []int{titleWidth(lines)}
	for i := 0; ; i++ {
		widest := 0
		for _, l := range lines {
			// A line's last label has nothing after it to keep clear of.
			if i < len(l.stats)-1 {
				widest = max(widest, len(l.stats[i].label))
			}
		}
		if widest == 0 {
			return starts
		}
		starts = append(starts, starts[i]+statValueWidth+1+widest+slack)
	}
}

func (l summaryLine) figure(f *frame, s stat) span {
	column := f.column(s.column)
	return f.warmed(l.subject.headline(column), l.subject.Figures, column)
}

// drawStats returns where the line's text ends.
func (l summaryLine) drawStats(f *frame, c canvas.Canvas, starts []int) (end int) {
	end = f.palette.write(c, 0, 0, line{heading(l.title)})
	room := c.Width()
	if l.meter {
		room -= leastMeterWidth
	}
	for i, s := range l.stats {
		value := l.figure(f, s)
		var text line
		var x int
		if l.labelsFirst {
			text = line{muted(s.label + " "), value}
			x = max(starts[i], end) + columnGap
		} else {
			text = line{value, muted(" " + s.label)}
			leastGap := min(i+1, columnGap)
			x = max(starts[i]+statValueWidth-len(value.text), end+leastGap)
		}
		if i > 0 && x+text.width() > room {
			break
		}
		end = f.palette.write(c, x, 0, text)
	}
	return end
}

func (l summaryLine) drawMeter(f *frame, c canvas.Canvas) {
	column := f.column(l.stats[0].column)
	mean := l.subject.Value(column)
	if mean.Status != model.Known || column.Unit() != model.Share {
		return
	}
	meter := chart.Meter{Value: mean.Number}
	if len(l.stats) > 1 && l.stats[1].label == "worst" {
		meter.Worst = l.subject.Value(f.column(l.stats[1].column)).Number
	}
	f.palette.meterOf(column, c, meter)
	if l.subject.stale {
		c.Restyle(f.palette.style(themes.Muted))
	}
}
