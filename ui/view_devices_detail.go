package ui

import (
	"cmp"
	"slices"
	"strings"

	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/internal/screen/chart"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/themes"
)

var joinWords = map[model.Join]string{
	model.ByUser:    "as configured",
	model.ByPod:     "by pod",
	model.ByProcess: "by process",
	model.ByHost:    "by host",
	model.Shared:    "shared: only the host matches",
}

// deviceDetail is one device, or all of them together: facts, charts and sheets.
type deviceDetail struct {
	facts    []fact
	factBand band
	grid     grid
	sheets   sheetPage
}

// fact is a row about a device, which may end in a meter.
type fact struct {
	parts []part
	meter *chart.Meter
}

// layOutDetail puts a question of its own about the selected device, so that the others are not read in full.
// It shows the device that was last answered for, which can lag behind the cursor.
func (v *deviceView) layOutDetail(f *frame, room band, n *needs) {
	scope, answered := v.detailSubject(f)
	q := v.kind.inquire(f, answered)

	facts := v.facts(q)
	if !v.detailed() {
		// Under the table the facts always take the same rows, so that the charts keep still as the cursor moves.
		fixed := make([]fact, min(2+room.height/10, v.kind.usualFacts))
		copy(fixed, facts)
		facts = fixed
	}
	v.detail.factBand = room.take(min(len(facts), max(room.height-4, room.height/2, 1)))
	v.detail.facts = facts[:v.detail.factBand.height]

	charts := room.take(v.chartHeight(f, room.height))
	if room.height > 0 {
		v.detail.sheets = planSheets(q, v.kind.sections, &room)
	}
	if charts.height > 0 {
		// The charts get the rows that the sheets leave.
		charts.height += room.height
		v.detail.sheets.band.top = charts.bottom()
	}
	v.detail.grid = planGrid(q, v.kind.panels, charts.height)
	v.detail.grid.band = charts

	n.charts = v.detail.grid.needs(f)
	n.charts.scope = scope
	n.device = f.questionAbout(tidy(q.needs.columns)...)
	n.device.Scope = scope
	n.device.Detail = q.needs.detail
}

// detailSubject gives the scope to ask about, and what has been answered so far.
func (v *deviceView) detailSubject(f *frame) (scope []string, answered subject) {
	answer := f.answers.device
	if v.together && len(v.list.all) > 1 {
		answered.several = true
		if slices.Equal(f.answers.to.device.Scope, f.question.Scope) {
			answered.Figures = answer.Fleet.Figures
		}
		return f.question.Scope, answered
	}
	if devices := v.kind.of(answer); len(devices) == 1 {
		answered = subjectOfDevice(&devices[0])
	}
	return []string{v.list.selected().ID}, answered
}

// chartHeight shares a height between charts and sheets. Where only one fits, a table has charts under it, and a full screen sheets.
func (v *deviceView) chartHeight(f *frame, height int) int {
	const goodCharts, leastCharts, leastSheets = 8, leastPanelHeight + 2, 6
	switch {
	case f.saved():
		return 0
	case v.detailed() && height < leastCharts+leastSheets:
		return 0
	case !v.detailed() && height < goodCharts+leastSheets:
		return height
	}
	return min(height*2/5+1, goodCharts)
}

func (v *deviceView) facts(q *inquiry) []fact {
	f := q.frame
	var age part
	if v.kind.areCards() && !f.saved() && q.exports("gpu_age_seconds") {
		age = part{line: line{figure(q.Figures, f.column("gpu_age_seconds"), themes.Text, false), muted(" old")}, rank: 2, right: true}
	}
	if q.several {
		return []fact{{parts: titled(line{strong("All " + v.kind.noun + "s")}, []part{age})}}
	}
	if q.device == nil {
		return nil
	}
	facts := []fact{{parts: deviceHeading(f, q.device, age)}}
	for _, problem := range deviceTrouble(q.device) {
		for _, l := range hang(lookOfDevice(q.device).prefix(), problem, f.width, 2) {
			facts = append(facts, fact{parts: []part{{line: l}}})
		}
	}
	if v.kind.areCards() {
		facts = slices.Concat(facts, sliceFacts(q.device), heatFacts(q))
	}
	return facts
}

func deviceHeading(f *frame, device *model.Device, age part) []part {
	mark := lookOfDevice(device).mark()
	used := line{muted("no instance")}
	if len(device.Instances) > 0 {
		users := canvas.Abridge(userNames(device, f.names()), f.width/4)
		used = line{muted("used by "), plain(users), muted(" (" + joinWords[device.JoinedBy] + ")")}
	}
	variant := device.Name
	if !isCard(device) {
		variant = strings.TrimSuffix(device.Kind+" on "+device.Host, " on "+device.Name)
	}
	return []part{
		{line: line{mark, strong(" " + canvas.Abridge(deviceName(device), f.width/2))}},
		{line: line{styled(mark.role, cmp.Or(string(device.Health), string(device.State)))}, rank: 1},
		{line: line{plain(variant)}, rank: 4},
		{line: used, rank: 3},
		age,
		{line: line{muted(device.UUID)}, rank: 6},
		{line: line{muted("from " + strings.Join(device.Sources, ", "))}, rank: 5},
	}
}

func (d *deviceDetail) draw(f *frame, screen canvas.Canvas, scroll int) {
	c := d.factBand.of(screen)
	for y, fact := range d.facts {
		f.palette.bar(c.Row(y), fact.parts)
		text, _ := fit(fact.parts, c.Width())
		if fact.meter != nil && c.Width()-text.width() >= leastMeterWidth {
			f.palette.meter(c.Sub(text.width()+columnGap, y, readableWidth, 1), *fact.meter)
		}
	}
	d.grid.draw(f, screen)
	d.sheets.draw(f, screen, scroll)
}
