package ui

import (
	"math"

	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/internal/screen/chart"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/themes"
)

const (
	widthForObjectiveBesideLoad = 76
	objectiveWidth              = 40
)

var limitWords = map[string]string{"kv": "KV cache", "batch": "batch size", "compute": "compute"}

// loadBar says how full the scope is, and how each objective stands.
type loadBar struct {
	hasLoad bool
	beside  int // how many objectives share the load's row
	band    band
}

func planLoadBar(q *inquiry, room *band) loadBar {
	f := q.frame
	b := loadBar{hasLoad: q.shows("load") && !q.silent}
	rows := 0
	if b.hasLoad {
		rows = 1
		if f.width >= widthForObjectiveBesideLoad {
			b.beside = min(len(f.objectives), max((f.width-80)/objectiveWidth, 1))
		}
	}
	rows += divideUp(len(f.objectives)-b.beside, objectivesAcross(f))
	b.band = room.take(min(rows, (room.height+2)/4))
	return b
}

func objectivesAcross(f *frame) int { return max(f.width/objectiveWidth, 1) }

func (b loadBar) draw(f *frame, screen canvas.Canvas) {
	c := b.band.of(screen)
	if f.width >= widthForTwoSummaries {
		c = c.Inset(2, 0) // in line with what is in the boxes
	}
	attainments := f.attainments()
	y := 0
	if b.hasLoad {
		drawLoad(f, c.Row(0), inView(attainments, 0, b.beside))
		y++
	}
	across := objectivesAcross(f)
	for i, a := range inView(attainments, b.beside, len(attainments)) {
		f.palette.bar(c.Sub(i%across*c.Width()/across, y+i/across, c.Width()/across-1, 1), objectiveParts(a, false))
	}
}

func drawLoad(f *frame, c canvas.Canvas, attainments []model.Attainment) {
	var objectives []part
	for _, a := range attainments {
		objectives = append(objectives, objectiveParts(a, true)...)
	}
	x := f.palette.write(c, 0, 0, line{heading("Load")}.padRight(min(summaryTitleWidth+1, max(f.width/12, len("Load ")))))
	column := f.column("load")
	load := f.subject.Value(column)
	if load.Status != model.Known {
		const unknown = "unknown: "
		_, right := join(objectives)
		f.palette.write(c, x, 0, line{muted(unknown + clauses(whyLoadIsUnknown(f), c.Width()-x-right.width()-len(unknown)))})
		f.palette.writeRight(c, right)
		return
	}
	meterWidth := max((f.width-len(attainments)*(objectiveWidth+leastMeterWidth))/3, leastMeterWidth)
	f.palette.meter(c.Sub(x, 0, meterWidth, 1), chart.Meter{Value: load.Number})
	parts := append([]part{{line: line{f.subject.headline(column)}.padLeft(5), rank: -1}}, roomParts(f)...)
	f.palette.bar(c.Sub(x+meterWidth, 0, c.Width(), 1), append(parts, objectives...))
}

func whyLoadIsUnknown(f *frame) string {
	if capacity := f.subject.Capacity(); capacity != nil && capacity.Unknown != "" {
		return string(capacity.Unknown)
	}
	return "no traffic was measured in this window"
}

func roomParts(f *frame) (parts []part) {
	if room, inRequests, known := f.subject.Room(); known {
		unit := " tokens/s"
		if inRequests {
			unit = " req/s"
		}
		amount := strong(model.PerSecond.Format(math.Abs(room)))
		words := line{muted("room for "), amount, muted(" more" + unit)}
		if room < 0 {
			words = line{amount, muted(unit + " too many")}
		}
		parts = append(parts, part{line: words, rank: 2})
	} else if f.atFleet() {
		parts = append(parts, part{line: line{muted("of those whose capacity is known")}, rank: 2})
	}
	if f.snapshot.Fleet.Stalled > 0 && f.atFleet() {
		parts = append(parts, part{line: line{styled(mild, "of those that serve")}, rank: 1})
	}
	if limit := f.subject.LimitedBy(); limit != "" {
		parts = append(parts, part{line: line{muted("limit: "), plain(limitWords[limit])}, rank: 4})
	}
	return parts
}

func objectiveParts(a model.Attainment, right bool) []part {
	outcome := muted("unknown")
	switch a.Outcome {
	case model.Met:
		outcome = styled(themes.Good, "met")
	case model.Missed:
		outcome = styled(themes.Badge, " MISSED ")
	}
	name := line{heading(a.String())}
	if a.Outcome != model.Undecided {
		share := a.Now
		if a.Held == 0 {
			share.Mark = model.Exact // like a percentile, it is always an estimate
		}
		name = append(name, muted(":"), strong(" "+share.FormatAttained()))
	}
	return []part{
		{line: name, right: right},
		{line: line{muted("goal " + model.FormatGoal(a.Goal))}, rank: 3, right: right},
		{line: line{outcome}, right: right},
	}
}
