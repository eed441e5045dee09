package ui

import (
	"cmp"
	"slices"
	"strings"

	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/themes"
)

var joinWords = map[model.Join]string{
	model.ByUser: "as configured", model.ByPod: "by pod", model.ByProcess: "by process", model.ByHost: "by host",
	model.Shared: "shared: only the host matches",
}

// fact is a row about the selected device, which may end in a meter.
type fact struct {
	parts []part
	meter func(canvas.Canvas)
}

// layOutDetail puts a question of its own about the selected device, so that the other cards are not read in full.
// It shows the device that was last answered for, which can lag behind the cursor.
func (v *deviceView) layOutDetail(p *plan, room band) {
	selected := v.list.device()
	if selected == nil || room.height == 0 {
		return
	}
	whole := v.whole && len(v.list.all) > 1
	scope, answer := []string{selected.ID}, v.feed.device
	if whole {
		scope = v.feed.question.Scope
	}
	own := plan{saved: p.saved, several: whole}
	switch devices, asked := v.kind.of(answer), v.feed.request.device.Scope; {
	case whole && slices.Equal(asked, scope):
		own.figures = answer.Fleet.Figures
	case !whole && len(devices) == 1:
		own.device, own.figures = &devices[0], devices[0].Figures
	}
	facts := v.planFacts(&own)
	if !v.detailed() {
		// The charts keep still as the cursor moves.
		facts = append(facts, make([]fact, v.kind.facts)...)[:min(2+room.height/10, v.kind.facts)]
	}
	v.factBand = room.take(min(len(facts), max(room.height-4, room.height/2, 1)))
	v.facts = facts[:v.factBand.height]

	const chartHeight, leastSheets = 8, 6
	height := room.height
	if v.detailed() && height < leastPanelHeight+2+leastSheets || p.saved {
		height = 0
	} else if v.detailed() || height >= chartHeight+leastSheets {
		height = min(height*2/5+1, chartHeight)
	}
	below := band{room.top + height, room.height - height}
	if below.height > 0 {
		own.sheets = v.planSheets(&own, v.kind.sections, &below)
	}
	if height > 0 {
		height += below.height
		own.sheets.band.top += below.height
	}
	p.grid, p.gridBand = v.planGrid(&own, v.kind.panels, height), room.take(height)
	p.grid.scope, p.sheets, p.figures, p.device = scope, own.sheets, own.figures, own.device
	p.request.device = v.chartQuestion(0, tidy(own.needs)...).Question
	p.request.device.Scope, p.request.device.Detail = scope, own.detail
}

func (v *deviceView) planFacts(p *plan) []fact {
	for _, name := range append(v.kind.always, v.kind.sign) {
		p.needs = append(p.needs, v.column(name))
	}
	var age part
	if column := v.column("gpu_age_seconds"); v.kind.subject == model.OfGPU && !p.saved && p.exported(column) {
		age = part{line: line{figure(p.figures, column, themes.Text, false), muted(" old")}, rank: 2, right: true}
	}
	device := p.device
	if device == nil {
		if p.several {
			return []fact{{parts: []part{{line: line{strong("All " + v.kind.noun + "s")}}, age}}}
		}
		return nil
	}
	mark, used := stateMark(lookOf(device)), line{muted("no instance")}
	if len(device.Instances) > 0 {
		used = line{muted("used by "), plain(canvas.Abridge(users(device, v.instanceNames()), v.width/4)), muted(" (" + joinWords[device.JoinedBy] + ")")}
	}
	sort := device.Name
	if v.kind.subject == model.OfHost {
		sort = strings.TrimSuffix(device.Kind+" on "+device.Host, " on "+device.Name)
	}
	facts := []fact{{parts: []part{
		{line: line{mark, strong(" " + canvas.Abridge(deviceName(device), v.width/2))}},
		{line: line{{cmp.Or(string(device.Health), string(device.State)), mark.role}}, rank: 1},
		{line: line{plain(sort)}, rank: 4}, {line: used, rank: 3}, age,
		{line: line{muted(device.UUID)}, rank: 6}, {line: line{muted("from " + strings.Join(device.Sources, ", "))}, rank: 5},
	}}}
	for _, problem := range deviceTrouble(device) {
		for _, l := range hang(line{mark, blank(1)}, problem, v.width, 2) {
			facts = append(facts, fact{parts: []part{{line: l}}})
		}
	}
	if v.kind.subject == model.OfGPU {
		facts = append(facts, v.heatFacts(p)...)
	}
	return facts
}

// heatFacts is the temperature against its thresholds, and what holds the clocks down.
func (v *deviceView) heatFacts(p *plan) (facts []fact) {
	limits := v.exportedStats(p, []stat{
		{"gpu_temperature_celsius", "now"}, {"gpu_slowdown_celsius", "slows"}, {"gpu_shutdown_celsius", "shuts down"}, {"gpu_thermal_margin_celsius", "left"},
	})
	if len(limits) > 0 {
		heat := fact{parts: slices.Insert(v.statParts(p.figures, limits), 0, part{line: line{{"Heat  ", themes.Header}}})}
		now, slows := p.figures.Value(v.column("gpu_temperature_celsius")).Number, p.figures.Value(v.column("gpu_slowdown_celsius")).Number
		if top := max(slows, p.figures.Value(v.column("gpu_shutdown_celsius")).Number); top > 0 {
			heat.meter = func(c canvas.Canvas) { v.palette.meter(c, now/top, slows/top) }
		}
		facts = append(facts, heat)
	}
	if p.exported(v.column("gpu_throttle_mask")) {
		words := muted("not held down")
		if len(p.device.Throttle) > 0 {
			words = plain(canvas.Truncate("held down: "+strings.Join(p.device.Throttle, "; "), v.width-summaryTitleWidth))
		}
		facts = append(facts, fact{parts: []part{{line: line{{"Clocks  ", themes.Header}, words}}}})
	}
	return facts
}

func (v *deviceView) drawFacts(c canvas.Canvas) {
	for y, f := range v.facts {
		v.palette.bar(c.Row(y), f.parts)
		if left, _ := fit(f.parts, c.Width()); f.meter != nil && c.Width()-left.width() >= leastMeterWidth {
			f.meter(c.Sub(left.width()+columnGap, y, readableWidth, 1))
		}
	}
}
