package chart

import (
	"math"
	"time"

	"github.com/NimbleMarkets/ntcharts/canvas/runes"

	"github.com/llmtop/llmtop/internal/screen/canvas"
)

// Shades are a heatmap's cells, from the fewest observations to the most.
const Shades = "░▒▓█"

// Histogram is a bar for each bin, from left to right.
type Histogram struct {
	Counts []float64
	Edges  []string // one more than Counts
	Label  func(float64) string

	Ramp      canvas.Ramp // from the base up
	AxisStyle canvas.Style
}

// Heatmap is bins from the bottom up, over time.
type Heatmap struct {
	From, To time.Time
	Columns  [][]float64 // each step's counts; nil where nothing was sampled
	Edges    []string    // one more than a column's counts
	Spans    []Span

	Ramp      canvas.Ramp // from few to many
	AxisStyle canvas.Style
}

// covered shares n items out between cells, and returns the items of cell i. Every cell gets at least one.
func covered(i, cells, n int) (first, end int) {
	first = i * n / cells
	return first, min(max((i+1)*n/cells, first+1), n)
}

// regroup gives each cell the sum of the bins that it shows.
func regroup(counts []float64, cells int) []float64 {
	sums := make([]float64, cells)
	for i := range sums {
		first, end := covered(i, cells, len(counts))
		for _, count := range counts[first:end] {
			sums[i] += count
		}
	}
	return sums
}

// Draw draws the histogram. As with a Plot, the last row takes only labels.
func (h Histogram) Draw(c canvas.Canvas) {
	area := c.Sub(Gutter, 0, c.Width(), c.Height()-1)
	bars := min(len(h.Counts), area.Width())
	if bars == 0 || area.Height() == 0 {
		return
	}
	counts := regroup(h.Counts, bars)
	top := Top(max(Peak(counts), 4), 0)
	Plot{Scale: Scale{Top: top}, Label: h.Label, AxisStyle: h.AxisStyle}.drawValueAxis(c.Sub(0, 0, Gutter-1, area.Height()))
	free := 1 // the first column that the next label may take
	for i := range bars + 1 {
		left, right := i*area.Width()/bars, (i+1)*area.Width()/bars
		text := " " + h.Edges[i*len(h.Counts)/bars] + " "
		if x := min(Gutter+left-len(text)/2, c.Width()-len(text)); x >= free-1 {
			free = c.Text(x, area.Height(), text, h.AxisStyle)
		}
		if area.Width() >= 3*bars {
			right-- // wide bars have a gap between them
		}
		if i < bars {
			h.drawBar(area.Sub(left, 0, right-left, area.Height()), share(counts[i], top))
		}
	}
}

func (h Histogram) drawBar(c canvas.Canvas, height float64) {
	eighths := int(math.Ceil(height * float64(8*c.Height())))
	for y := c.Height() - 1; eighths > 0; y-- {
		level := min(eighths, 8) - 1
		eighths -= 8
		glyph := runes.LowerBlockOne + rune(level)
		if c.ASCII() {
			glyph = rune("__..::##"[level])
		}
		c.Row(y).Fill(glyph, styleOfRow(h.Ramp, y, c.Height()))
	}
}

// Draw draws the heatmap. A row's label is its upper bound.
func (h Heatmap) Draw(c canvas.Canvas) {
	area := c.Sub(Gutter, 0, c.Width(), c.Height()-1)
	width, height := area.Width(), area.Height()
	if width == 0 || height == 0 || len(h.Edges) < 2 {
		return
	}
	Plot{From: h.From, To: h.To, Spans: h.Spans, AxisStyle: h.AxisStyle}.drawTimeAxis(c.Sub(Gutter, height, width, 1))
	above := 0 // the edge that labels the row above
	for y := range height {
		if _, end := covered(height-1-y, height, len(h.Edges)-1); end != above {
			c.Text(max(Gutter-1-len(h.Edges[end]), 0), y, h.Edges[end], h.AxisStyle)
			above = end
		}
	}
	cells, peak := h.cells(width, height)
	shades := []rune(Shades)
	for x, column := range cells {
		for i, count := range column {
			if count > 0 {
				// The square root keeps a thin tail in view beside the bulk.
				weight := math.Sqrt(share(count, peak))
				level := int(weight * float64(len(shades)))
				area.Set(x, height-1-i, shades[min(level, len(shades)-1)], h.Ramp.At(weight))
			} else if i == 0 {
				area.Set(x, height-1, '_', h.AxisStyle)
			}
		}
	}
}

// cells keeps the largest count where steps share a column, so that a burst is never lost.
func (h Heatmap) cells(width, height int) (cells [][]float64, peak float64) {
	cells = make([][]float64, width)
	for x := range cells {
		first, end := covered(x, width, len(h.Columns))
		for _, column := range h.Columns[first:end] {
			if column == nil {
				continue
			}
			counts := regroup(column, height)
			for i, earlier := range cells[x] {
				counts[i] = max(counts[i], earlier)
			}
			cells[x] = counts
			peak = max(peak, Peak(counts))
		}
	}
	return cells, peak
}
