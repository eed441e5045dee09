package ui

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/themes"
)

var (
	settingStats = []stat{
		{column: "concurrency_limit", label: "requests at once"},
		{column: "kv_tokens_capacity", label: "tokens of KV cache"},
		{column: "context_length", label: "tokens of context"},
	}
	cardStats = []stat{
		{column: "gpu_utilization", label: "busy"},
		{column: "gpu_memory_usage", label: "memory"},
		{column: "gpu_temperature_celsius"},
		{column: "gpu_power_watts"},
		{column: "gpu_sm_clock_hertz"},
	}
	partStats = []stat{
		{column: "running", label: "running"},
		{column: "waiting", label: "waiting"},
		{column: "kv_usage", label: "KV"},
		{column: "output_tokens_per_second", label: "out/s"},
		{column: "ttft.p95", label: "TTFT95"},
	}
)

const (
	ownBoxMargins    = 4
	mostOwnEvents    = 3
	heightForOwnBox  = 28 // of the view
	ownHeadingsWidth = len("Mean request ")
)

// ownRows are what one instance has and a fleet has not, a line each.
type ownRows struct {
	rows  []ownRow
	boxed bool
	band  band
}

type ownRow struct {
	heading string
	parts   []part // none for the bar of phases
	rank    int    // the highest is left out first
}

// planOwnRows keeps the most telling rows that a height holds. The caller sets the band.
func planOwnRows(q *inquiry, height int) ownRows {
	f, in := q.frame, q.instance
	own := ownRows{boxed: f.body.height >= heightForOwnBox}
	if in.State.HasFigures() {
		own.rows = slices.Concat(cardRows(q), partRows(q), phaseRows(q))
	}
	own.rows = slices.Concat(own.rows, []ownRow{serverRow(q)}, eventRows(f))
	for own.height() > max(height, 0) {
		least := 0
		for i, row := range own.rows {
			if row.rank >= own.rows[least].rank {
				least = i
			}
		}
		own.rows = slices.Delete(own.rows, least, least+1)
	}
	return own
}

func (o *ownRows) height() int {
	if o.boxed && len(o.rows) > 0 {
		return len(o.rows) + 2
	}
	return len(o.rows)
}

// alignedParts gives each stat the same width in every row.
func alignedParts(f *frame, s subject, stats []stat) (parts []part) {
	for _, stat := range stats {
		column := f.column(stat.column)
		if value := f.warmed(s.headline(column), s.Figures, column); value.text != "" {
			text := line{value}.padLeft(figureWidth(column))
			if stat.label != "" {
				text = append(text, muted(" "+stat.label))
			}
			parts = append(parts, part{line: text, rank: 1})
		}
	}
	return parts
}

// cardRows are of the cards that are known to be the instance's own.
func cardRows(q *inquiry) (rows []ownRow) {
	f := q.frame
	for _, s := range cardStats {
		q.ask(s.column)
	}
	q.ask(gpuKind.forMarks...)
	if q.instance.GPUsJoinedBy == "" || q.instance.GPUsJoinedBy == model.Shared {
		return nil
	}
	for i := range f.snapshot.GPUs {
		card := &f.snapshot.GPUs[i]
		if !slices.Contains(card.Instances, q.instance.ID) {
			continue
		}
		name := append(lookOfDevice(card).prefix(), plain(canvas.Abridge(deviceName(card), f.width/5)))
		parts := titled(name, alignedParts(f, subjectOfDevice(card), cardStats))
		parts = append(parts, part{line: line{muted(card.Name)}, rank: 2})
		if troubles := deviceTrouble(card); len(troubles) > 0 {
			parts = append(parts, part{line: line{styled(lookOfDevice(card).mark().role, clauses(troubles[0], f.width/3))}})
		}
		rows = append(rows, ownRow{heading: "GPU", parts: parts, rank: 3 + len(rows)/2})
	}
	return rows
}

func partRows(q *inquiry) (rows []ownRow) {
	if len(q.instance.Parts) < 2 {
		return nil
	}
	shown := q.shown(partStats)
	for _, p := range q.instance.Parts {
		parts := alignedParts(q.frame, subject{Figures: p.Figures, stale: q.stale}, shown)
		if len(parts) > 0 {
			name := line{plain(canvas.Abridge(p.Name, q.frame.width/5))}
			rows = append(rows, ownRow{heading: "Parts", parts: titled(name, parts), rank: 3 + len(rows)/2})
		}
	}
	return rows
}

func phaseRows(q *inquiry) []ownRow {
	for _, phase := range phases {
		q.ask(phase.column)
	}
	isKnown := func(p phase) bool { return q.status(p.column) == model.Known }
	if phaseLegend(q.frame) == nil || !slices.ContainsFunc(phases, isKnown) {
		return nil
	}
	return []ownRow{{heading: "Mean request", rank: 1}}
}

func serverRow(q *inquiry) ownRow {
	f, in := q.frame, q.instance
	parts := []part{{line: line{plain(canvas.Abridge(cmp.Or(in.Target.URL, in.ID), f.width-ownHeadingsWidth-ownBoxMargins))}}}
	if in.Role != "" {
		parts = append(parts, part{line: line{muted("role "), plain(in.Role)}, rank: 2})
	}
	if in.Restarts > 0 {
		parts = append(parts, part{line: line{muted("restarts "), strong(fmt.Sprint(in.Restarts))}, rank: 1})
	}
	known := slices.DeleteFunc(slices.Clone(settingStats), func(s stat) bool { return q.status(s.column) != model.Known })
	settings := statParts(f, q.subject, known)
	if limit := in.Target.BatchLimit; limit > 0 && q.status("concurrency_limit") != model.Known {
		settings = titled(line{strong(fmt.Sprint(limit)), muted(" requests at once")}, settings)
	}
	for _, setting := range settings {
		setting.rank = 3
		parts = append(parts, setting)
	}
	return ownRow{heading: "Server", parts: parts}
}

// eventRows are the newest first. They leave out the figures of that time, which would pass for those of now.
func eventRows(f *frame) (rows []ownRow) {
	for _, e := range slices.Backward(f.events()) {
		if len(rows) == mostOwnEvents {
			break
		}
		if e.Instance != f.subject.instance.ID || e.Time.After(f.snapshot.Time) {
			continue
		}
		words := e.Summary()
		if e.Kind == model.Found {
			words = gist(words)
		}
		text := line{markOfEvent(e).span, muted(" " + f.timeText(e.Time) + "  ")}
		text = append(text, plain(clauses(words, f.width-ownHeadingsWidth-text.width()-ownBoxMargins)))
		rows = append(rows, ownRow{heading: "Events", parts: []part{{line: text}}, rank: 2 + 2*len(rows)})
	}
	return rows
}

func (o *ownRows) draw(f *frame, screen canvas.Canvas) {
	if len(o.rows) == 0 {
		return
	}
	c := o.band.of(screen)
	if o.boxed {
		c = f.palette.box(c, line{strong(canvas.Abridge(f.subject.instance.Name, f.width/2))}).Inset(1, 0)
	}
	for y, row := range o.rows {
		if y == 0 || row.heading != o.rows[y-1].heading {
			f.palette.write(c, 0, y, line{styled(themes.Header, row.heading)})
		}
		rest := c.Sub(ownHeadingsWidth, y, c.Width(), 1)
		if row.parts == nil {
			drawPhaseBar(f, rest)
		}
		f.palette.bar(rest, row.parts)
	}
}
