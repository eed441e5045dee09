package ui

import (
	"slices"
	"strings"

	"github.com/llmtop/llmtop/internal/screen/canvas"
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
	devices *deviceKind // if set, it is offered only once there are some
}

func (d *dashboard) newTabs() []tab {
	return []tab{
		{"1", "Overview", &overview{dashboard: d}, nil},
		{"2", "Latency", &latencyView{dashboard: d}, nil},
		{"3", "Engine", &engineView{dashboard: d}, nil},
		{"4", "GPU", d.newDeviceView(&gpuKind), &gpuKind},
		{"5", "Host", d.newDeviceView(&hostKind), &hostKind},
		{"6", "Events", &eventsView{dashboard: d}, nil},
		{"7", "Raw", &rawView{dashboard: d}, nil},
	}
}

func (d *dashboard) view() view { return d.tabs[d.tab].view }

func (d *dashboard) offered(t tab) bool { return t.devices == nil || d.found[t.devices] }

// findDevices offers the views that have something to show. With no instances, the first of them opens.
func (d *dashboard) findDevices(snapshot model.Snapshot) {
	home := 0
	for i, t := range slices.Backward(d.tabs) {
		if t.devices != nil && len(t.devices.of(snapshot)) > 0 {
			d.found[t.devices] = true
		}
		if d.found[t.devices] && len(snapshot.Instances) == 0 {
			home = i
		}
	}
	if !d.touched {
		d.tab = home
	}
}

func (d *dashboard) goTo(index int) {
	if t := d.tabs[index]; !d.offered(t) {
		d.announce("no " + t.name + " source; ? says what would be one")
		return
	}
	d.tab = index
}

func (d *dashboard) stepTab(by int) {
	for next := true; next; next = !d.offered(d.tabs[d.tab]) {
		d.tab = (d.tab + by + len(d.tabs)) % len(d.tabs)
	}
}

func (d *dashboard) tabActions() []action {
	var names []string
	var actions []action
	for i, t := range d.tabs {
		names, actions = append(names, t.name), append(actions, bind("", "", func() { d.goTo(i) }, t.digit))
	}
	actions[0].SetHelp("1 to 7", strings.Join(names, ", "))
	return append(actions,
		bind("Tab", "Next view; Shift-Tab goes back", func() { d.stepTab(1) }, "tab"), bind("", "", func() { d.stepTab(-1) }, "shift+tab"))
}

// tabLabels names every view that is offered, as roomily as leaves space for a hint, help and quit.
func (d *dashboard) tabLabels() []line {
	label := func(pad string, named bool) (labels []line, width int) {
		labels = make([]line, len(d.tabs))
		for i, t := range d.tabs {
			switch {
			case !d.offered(t):
			case i == d.tab:
				labels[i] = line{{pad + t.digit + " " + t.name + pad, themes.Selected}, blank(1 - len(pad))}
			case named:
				labels[i] = line{accent(pad + t.digit), plain(" " + t.name + " ")}
			default:
				labels[i] = line{accent(t.digit + " ")}
			}
			width += labels[i].width()
		}
		return labels, width
	}
	if labels, width := label(" ", true); width+len(" Enter open  ? help  q quit") <= d.width {
		return labels
	}
	if labels, width := label("", true); width+len(" ? help  q") <= d.width {
		return labels
	}
	labels, _ := label("", false)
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
