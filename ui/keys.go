package ui

import (
	"math"
	"slices"
	"strings"
	"unicode"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"github.com/llmtop/llmtop/internal/screen/canvas"
)

// action is something that keys do. The help and the key bar are made from these.
type action struct {
	key.Binding
	do  func()
	cmd tea.Cmd

	hint part // in the key bar; empty for none
}

func bind(shown, help string, do func(), keys ...string) action {
	return action{Binding: key.NewBinding(key.WithKeys(keys...), key.WithHelp(shown, help)), do: do}
}

// hinted puts an action in the key bar, where the highest rank is left out first.
func (a action) hinted(keys, word string, rank int) action {
	a.hint = part{line: line{accent(keys), muted(strings.TrimRight(" "+word, " "))}, rank: rank}
	return a
}

func (a action) when(enabled bool) action {
	a.SetEnabled(enabled)
	return a
}

func enabledIf(enabled bool, actions []action) []action {
	for i, a := range actions {
		actions[i] = a.when(enabled && a.Enabled())
	}
	return actions
}

func (a action) sending(cmd tea.Cmd) action {
	a.cmd = cmd
	return a
}

// actionGroup is a section of the help.
type actionGroup struct {
	title   string
	actions []action
}

// actionGroups lists the keys of every view, each enabled where it works. A key
// with no help of its own is described with the one before it.
func (d *dashboard) actionGroups() []actionGroup {
	listed := d.plan.tableBand.height > 0
	back := "back"
	if d.dropsFilter() {
		back = "show all"
	}
	filter := func() { d.startFilter(d.table, "a word, or like waiting>0 or state!=up") }
	quit := "quit"
	if d.width-slices.Concat(d.tabLabels()...).width() < len(" Enter open  ? help  q quit") {
		quit = ""
	}
	var own []actionGroup
	for i, t := range d.tabs {
		own = append(own, actionGroup{t.name, enabledIf(i == d.tab, t.keys())})
	}
	// A view's own keys come first, so that they can take over a general one.
	return slices.Concat([]actionGroup{{"Views", d.tabActions()}, {"Cursor", d.readoutActions()}}, own, []actionGroup{
		{"Move", append(d.moveActions(),
			bind("Enter", "Open the selected group or instance", d.openSelected, "enter").when(listed).hinted("Enter", "open", 3),
			bind("Esc", "Drop the filter, or go back to the group or the fleet", d.back, "esc").
				when(d.narrowed() || d.dropsFilter()).hinted("Esc", back, 2),
			bind("/ F4", "Filter by words or comparisons: qwen waiting>0 ttft.p95>500ms", filter, "/", "f4").
				when(listed).hinted("/", "filter", 4),
		)},
		{"Time", d.timeActions()},
		{"Program", slices.Concat([]action{
			bind("C", "Next colour theme", d.nextTheme, "C").when(!d.options.NoColor).hinted("C", "theme", 11),
			bind("i", "Explain the selected field: its meaning, and its series on this server", func() { d.explain(d.view().field()) }, "i").
				hinted("i", "explain", 5),
			bind("? h F1", "This help", d.startHelp, "?", "h", "f1").hinted("?", "help", 0),
			bind("q F10", "Quit", nil, "q", "f10").sending(tea.Quit).hinted("q", quit, 1),
		}, terminalActions())},
	})
}

func (d *dashboard) moveActions() []action {
	const far = math.MaxInt32 / 2
	by := func(rows int) func() { return func() { d.move(rows) } }
	return []action{
		bind("↑ ↓ k j", "Up or down a row", by(-1), "up", "k"),
		bind("", "", by(1), "down", "j"),
		bind("PgUp PgDn", "Up or down a page; also Ctrl-B and Ctrl-F", by(-d.pageRows()), "pgup", "ctrl+b"),
		bind("", "", by(d.pageRows()), "pgdown", "ctrl+f"),
		bind("g G", "First or last row; also Home and End", by(-far), "g", "home"),
		bind("", "", by(far), "G", "end"),
	}
}

// terminalActions work in every mode.
func terminalActions() []action {
	return []action{
		bind("Ctrl-C", "Quit from anywhere", nil, "ctrl+c").sending(tea.Quit),
		bind("Ctrl-Z", "Suspend", nil, "ctrl+z").sending(tea.Suspend),
		bind("Ctrl-L", "Redraw", nil, "ctrl+l").sending(tea.ClearScreen),
	}
}

// actions lists what keys do in the present mode.
func (d *dashboard) actions() []action {
	if d.prompt != nil {
		return slices.Concat(d.promptActions(), terminalActions())
	}
	switch d.mode {
	case choosingColumns:
		return slices.Concat(d.chooserActions(), d.moveActions(), terminalActions())
	case readingHelp:
		return slices.Concat(d.helpActions(), d.moveActions(), terminalActions())
	}
	var all []action
	for _, group := range d.actionGroups() {
		all = append(all, group.actions...)
	}
	return all
}

func (d *dashboard) press(msg tea.KeyPressMsg) tea.Cmd {
	// Over a slow link, Esc and the key after it arrive together, and read as Alt.
	if msg.Mod == tea.ModAlt && d.prompt == nil {
		d.press(tea.KeyPressMsg{Code: tea.KeyEscape})
		if msg.Mod = 0; unicode.IsPrint(msg.Code) {
			msg.Text = string(msg.Code)
		}
	}
	d.notice = notice{}
	for _, a := range d.actions() {
		if key.Matches(msg, a.Binding) {
			if a.do != nil {
				a.do()
			}
			return a.cmd
		}
	}
	d.editPrompt(msg)
	return nil
}

func (d *dashboard) browse() { d.mode = browsing }

func (d *dashboard) pageRows() int {
	if d.mode == browsing {
		return max(d.view().pageSize(), 1)
	}
	return max(d.body().height-2, 1)
}

// move goes up or down whichever list has the keyboard.
func (d *dashboard) move(rows int) {
	switch d.mode {
	case readingHelp:
		d.scrollHelp(rows)
	case choosingColumns:
		d.chooser.cursor.index += rows
		d.chooser.cursor.reveal(d.pageRows(), len(d.chooser.columns))
	default:
		d.view().moveBy(rows)
	}
}

func (d *dashboard) drawKeyBar(c canvas.Canvas) {
	if d.prompt != nil {
		c = d.drawPrompt(c)
	} else if d.mode == browsing {
		c = d.drawTabs(c)
	}
	parts := hints(d.actions())
	if d.prompt == nil && d.timelineRows() > 1 {
		above := hints(slices.Concat(d.readoutActions(), d.timeActions()))
		parts = slices.DeleteFunc(parts, func(p part) bool { return hintsAt(above, p) })
	}
	d.palette.bar(c, append(parts, part{line: line{strong(canvas.Abridge(d.notice.text, c.Width()-2))}, rank: -1, right: true}))
}

func hints(actions []action) (parts []part) {
	for _, a := range actions {
		// Of two actions on one key, only the first would run.
		if a.Enabled() && len(a.hint.line) > 0 && !hintsAt(parts, a.hint) {
			parts = append(parts, a.hint)
		}
	}
	return parts
}

// hintsAt reports whether one of the parts is about the same key as a hint.
func hintsAt(parts []part, hint part) bool {
	return slices.ContainsFunc(parts, func(p part) bool { return p.line[0] == hint.line[0] })
}
