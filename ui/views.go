package ui

import (
	"slices"
	"strings"

	"github.com/llmtop/llmtop/internal/canvas"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/themes"
)

// view fills the screen between the header and the key bar, at any scope and time.
type view interface {
	// layOut shares out the room, and notes in the plan what to ask the source.
	layOut(p *plan, room band)
	draw(screen canvas.Canvas)
	keys() []action
	moveBy(rows int)
	pageSize() int
	clickAt(x, y int)
	field() *model.Field // the selected one, if any
}

// tab is a view and the digit that leads to it.
type tab struct {
	digit, name string
	view
}

func (d *dashboard) newTabs() []tab {
	return []tab{
		{"1", "Overview", &overview{dashboard: d}},
		{"2", "Latency", &latencyView{dashboard: d}},
		{"3", "Engine", &engineView{dashboard: d}},
		{"7", "Raw", &rawView{dashboard: d}},
	}
}

func (d *dashboard) view() view { return d.tabs[d.tab].view }

func (d *dashboard) tabActions() []action {
	var digits, names []string
	var actions []action
	for i, t := range d.tabs {
		digits, names = append(digits, t.digit), append(names, t.name)
		actions = append(actions, bind("", "", func() { d.tab = i }, t.digit))
	}
	actions[0].SetHelp(strings.Join(digits, " "), strings.Join(names, ", "))
	step := func(by int) func() { return func() { d.tab = (d.tab + by + len(d.tabs)) % len(d.tabs) } }
	return append(actions, bind("Tab", "Next view; Shift-Tab goes back", step(1), "tab"), bind("", "", step(-1), "shift+tab"))
}

// tabLabels names every view, or only the present one where help and quit would not fit.
func (d *dashboard) tabLabels() []line {
	labels, room := make([]line, len(d.tabs)), d.width-len(" ? help  q quit")
	for i, t := range d.tabs {
		labels[i] = line{accent(" " + t.digit), plain(" " + t.name + " ")}
		if i == d.tab {
			labels[i] = line{{" " + t.digit + " " + t.name + " ", themes.Selected}}
		}
		room -= labels[i].width()
	}
	for i, t := range d.tabs {
		if room < 0 && i != d.tab {
			labels[i] = line{accent(" " + t.digit + " ")}
		}
	}
	return labels
}

// drawTabs returns the room that is left for hints. A notice takes the place of the tabs if it must.
func (d *dashboard) drawTabs(c canvas.Canvas) canvas.Canvas {
	all := slices.Concat(d.tabLabels()...)
	if d.notice.text != "" && all.width()+len(d.notice.text)+3 > c.Width() {
		return c
	}
	return c.Sub(d.palette.write(c, 0, 0, all)+1, 0, c.Width(), 1)
}

func (d *dashboard) clickTabs(x int) {
	for i, label := range d.tabLabels() {
		if x -= label.width(); x < 0 {
			d.tab = i
			return
		}
	}
}
