package ui

import (
	"math"
	"slices"

	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/internal/screen/chart"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/themes"
)

const (
	leastDetailHeight = 6
	// From this height the heatmap has a row of its own.
	heightForTwoRows = 16
)

// distributionDetail is the charts that one distribution allows.
type distributionDetail struct {
	band   band
	across int
	boxes  []func(canvas.Canvas)
}

func (d *dashboard) planDetail(p *plan, field *model.Field, room band) distributionDetail {
	detail := distributionDetail{band: room, across: max(min(d.width/leastComparedWidth, 3), 1)}
	if room.height < leastPanelHeight {
		return detail
	}
	most := detail.across
	if room.height >= heightForTwoRows {
		most, detail.across = 2*detail.across, min(detail.across, 2)
	}
	overTime := func(statistics ...string) func(canvas.Canvas) {
		charted := panel{title: field.Header, role: themes.Chart3}
		for _, statistic := range statistics {
			s := stat{field.Name + "." + statistic, statistic}
			charted.stats, charted.columns = append(charted.stats, s), append(charted.columns, d.column(s.column))
		}
		p.grid = grid{asked: []panel{charted}, points: 2 * plotWidth(d.width/detail.across)}
		return func(c canvas.Canvas) { d.drawPanel(c, charted) }
	}
	note := func(text string) func(canvas.Canvas) {
		return func(c canvas.Canvas) { d.palette.note(d.palette.box(c, nil), text) }
	}
	histogram := func(c canvas.Canvas) { d.drawHistogram(c, field) }

	median := p.figures.Value(d.column(field.Name + ".p50"))
	switch {
	case median.Status == model.Absent:
		if !d.saved() {
			detail.add(overTime("mean"))
		}
		detail.add(note("Only a mean is exported: there are no buckets for percentiles, a histogram or a heatmap."))
	case median.Status == model.Known && median.Lifetime && len(p.figures.Histogram(field)) == 0:
		detail.add(note("Only percentiles over the server's whole life are exported: there are no buckets for a window, a histogram or a heatmap."))
	case d.saved():
		detail.add(histogram)
	default:
		heatmap := func(c canvas.Canvas) { d.drawHeatmap(c, field) }
		if detail.across < most && most >= 3 {
			detail.add(heatmap, overTime("p50", "p99"), histogram)
			p.request.heatmap = d.chartQuestion(plotWidth(d.width), d.column(field.Name))
		} else if detail.add(overTime("p50", "p99"), histogram, heatmap); most >= 3 {
			p.request.heatmap = d.chartQuestion(plotWidth(d.width/most), d.column(field.Name))
		}
	}
	detail.boxes = detail.boxes[:min(len(detail.boxes), most)]
	return detail
}

func (detail *distributionDetail) add(boxes ...func(canvas.Canvas)) {
	detail.boxes = append(detail.boxes, boxes...)
}

func (d *dashboard) drawDetail(screen canvas.Canvas, detail distributionDetail) {
	for i, box := range tile(detail.band.of(screen), len(detail.boxes), detail.across) {
		detail.boxes[i](box)
	}
}

func binCounts(bins []model.Bin) []float64 {
	if bins == nil {
		return nil
	}
	counts := make([]float64, len(bins))
	for i, bin := range bins {
		counts[i] = bin.Count
	}
	return counts
}

func binEdges(bins []model.Bin, unit model.Unit) []string {
	edges := []string{unit.Tick(bins[0].Low)}
	for _, bin := range bins {
		if math.IsInf(bin.High, 1) {
			return append(edges, "more")
		}
		edges = append(edges, unit.Tick(bin.High))
	}
	return edges
}

func (d *dashboard) drawHistogram(c canvas.Canvas, field *model.Field) {
	count := d.scopeFigure(d.column(field.Name + ".count"))
	inside := d.palette.box(c, line{strong("Histogram")}, line{count, muted(" observations")}, line{muted("n="), count})
	bins := d.plan.figures.Histogram(field)
	if len(bins) == 0 {
		d.palette.note(inside, "no data in this window")
		return
	}
	chart.Histogram{
		Counts: binCounts(bins), Edges: binEdges(bins, field.Unit), Label: model.Count.Tick,
		Style: d.palette.style(themes.Chart2), AxisStyle: d.palette.style(themes.Muted),
	}.Draw(plotArea(c))
}

func (d *dashboard) drawHeatmap(c canvas.Canvas, field *model.Field) {
	shades := span{chart.Shades, themes.Chart1}
	inside := d.palette.box(c, line{strong("Heatmap")}, line{muted("few "), shades, muted(" many")}, line{shades})
	if asked := d.feed.request.heatmap.Columns; len(asked) == 0 || asked[0].Field != field {
		return
	}
	answer := d.feed.heatmap
	i := slices.IndexFunc(answer.Columns, func(bins []model.Bin) bool { return len(bins) > 0 })
	if i < 0 {
		d.palette.note(inside, "no data in this range")
		return
	}
	heatmap := chart.Heatmap{Edges: binEdges(answer.Columns[i], field.Unit), Style: d.palette.style(shades.role), AxisStyle: d.palette.style(themes.Muted)}
	heatmap.From, heatmap.To = d.timeAxis(answer.From, answer.Step, len(answer.Columns))
	for _, bins := range answer.Columns {
		heatmap.Columns = append(heatmap.Columns, binCounts(bins))
	}
	heatmap.Draw(plotArea(c))
}
