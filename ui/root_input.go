package ui

import (
	"math"
	"slices"
	"unicode"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"
)

const wheelRows = 3

func (d *dashboard) press(msg tea.KeyPressMsg) tea.Cmd {
	// Over a slow link, Esc and the key after it arrive together, and read as Alt.
	if msg.Mod == tea.ModAlt && d.prompt == nil {
		d.press(tea.KeyPressMsg{Code: tea.KeyEscape})
		msg.Mod = 0
		if unicode.IsPrint(msg.Code) {
			msg.Text = string(msg.Code)
		}
	}
	d.tabs.touched = true
	d.notice = notice{}
	for _, a := range d.actions(d.frame()) {
		if !key.Matches(msg, a.Binding) {
			continue
		}
		if a.do != nil {
			d.carryOut(a.do())
		}
		return a.cmd
	}
	d.editPrompt(msg)
	return nil
}

func (d *dashboard) editPrompt(msg tea.Msg) {
	if d.prompt != nil {
		d.prompt.edit(msg)
	}
}

func (d *dashboard) wheel(mouse tea.Mouse) {
	switch mouse.Button {
	case tea.MouseWheelUp:
		d.carryOut(scroll{rows: -wheelRows})
	case tea.MouseWheelDown:
		d.carryOut(scroll{rows: wheelRows})
	}
}

func (d *dashboard) click(mouse tea.Mouse) {
	d.tabs.touched = true
	if mouse.Button != tea.MouseLeft || d.prompt != nil {
		return
	}
	f := d.frame()
	switch rows := d.foot(f); {
	case len(d.overlays) > 0, mouse.Y < f.body.bottom():
		d.carryOut(d.front().click(f, mouse.X, mouse.Y))
	case mouse.Y == rows.keyBar.top:
		d.carryOut(d.tabs.click(f, mouse.X))
	case mouse.Y == rows.timeline.top:
		d.carryOut(clickTimeline(f, &d.clock, mouse.X))
	}
}

// actions lists what keys do now. The first that matches a key runs, so a view can take a general key over.
func (d *dashboard) actions(f *frame) []action {
	switch {
	case d.prompt != nil:
		return slices.Concat(d.prompt.keys(f), terminalKeys())
	case len(d.overlays) > 0:
		return slices.Concat(d.front().keys(f), d.moveKeys(f), terminalKeys())
	}
	return slices.Concat(
		d.tabs.keys(),
		d.settings.readoutKeys(f),
		d.tabs.view().keys(f),
		d.moveKeys(f),
		scopeKeys(f),
		d.timeKeys(f),
		d.programKeys(f),
	)
}

// helpGroups lists the keys of every view, in the order of the help: first those that everyone needs.
func (d *dashboard) helpGroups(f *frame) []actionGroup {
	groups := []actionGroup{
		{title: "Views", actions: d.tabs.keys()},
		{title: "Move", actions: slices.Concat(d.moveKeys(f), scopeKeys(f))},
	}
	for _, t := range d.tabs.all {
		groups = append(groups, actionGroup{title: t.name, actions: t.view.keys(f)})
	}
	return append(groups,
		actionGroup{title: "Time", actions: d.timeKeys(f)},
		actionGroup{title: "Cursor", actions: d.settings.readoutKeys(f)},
		actionGroup{title: "Program", actions: d.programKeys(f)},
	)
}

func (d *dashboard) newHelp() *help {
	h := &help{groups: d.helpGroups(d.frame()), mouse: !d.options.NoMouse}
	// While the Overview lists groups, no instance is selected.
	if d.tabs.current != homeTab || !d.feed.scope.listsGroups() {
		h.instances = d.instances
	}
	return h
}

func (d *dashboard) moveKeys(f *frame) []action {
	const far = math.MaxInt32 / 2
	page := max(d.front().pageSize(f), 1)
	return []action{
		onKey("up", "k").help("↑ ↓ k j", "Up or down a row").asks(scroll{rows: -1}),
		onKey("down", "j").asks(scroll{rows: 1}),
		onKey("pgup", "ctrl+b").help("PgUp PgDn", "Up or down a page; also Ctrl-B and Ctrl-F").asks(scroll{rows: -page}),
		onKey("pgdown", "ctrl+f").asks(scroll{rows: page}),
		onKey("g", "home").help("g G", "First or last row; also Home and End").asks(scroll{rows: -far}),
		onKey("G", "end").asks(scroll{rows: far}),
	}
}

// scopeKeys has the help of Enter and of the filter too. The views that have a fleetList bind those.
func scopeKeys(f *frame) []action {
	return []action{
		onKey().help("Enter", "Open the selected group or instance"),
		backKey(f).help("Esc", "Drop the filter, or go back to the group or the fleet"),
		onKey().help("/ F4", "Filter by words or comparisons: qwen waiting>0 ttft.p95>500ms"),
	}
}

func (d *dashboard) timeKeys(f *frame) []action {
	return allWhen(!f.saved(), slices.Concat(d.clock.keys(f), d.settings.keys(f), d.marker.keys(f), d.recording.keys(), d.clips.keys(f)))
}

func (d *dashboard) programKeys(f *frame) []action {
	quit := "quit"
	if !leavesRoom(f, d.tabs.labels(f), usualHints) {
		quit = ""
	}
	explainField := func() intent { return explain{field: d.tabs.view().field(f)} }
	openHelp := func() intent { return openOverlay{overlay: d.newHelp()} }
	return append([]action{
		onKey("C").help("C", "Next colour theme").hinted("C", "theme", 11).when(!d.options.NoColor).decides(d.theme.next),
		onKey("i").help("i", "Explain the selected field: its meaning, and its series on this server").
			hinted("i", "explain", 5).decides(explainField),
		onKey("?", "h", "f1").help("? h F1", "This help").hinted("?", "help", 0).decides(openHelp),
		onKey("q", "f10").help("q F10", "Quit").hinted("q", quit, 1).sends(tea.Quit),
	}, terminalKeys()...)
}

// terminalKeys work whatever has the keyboard.
func terminalKeys() []action {
	return []action{
		onKey("ctrl+c").help("Ctrl-C", "Quit from anywhere").sends(tea.Quit),
		onKey("ctrl+z").help("Ctrl-Z", "Suspend").sends(tea.Suspend),
		onKey("ctrl+l").help("Ctrl-L", "Redraw").sends(tea.ClearScreen),
	}
}
