package ui

import (
	"math"
	"slices"
	"strings"

	"github.com/llmtop/llmtop/internal/canvas"
	"github.com/llmtop/llmtop/model"
)

// legend explains the marks on figures and charts.
var legend = []struct{ mark, meaning string }{
	{"0", "Measured, and zero"},
	{"-", "Exported, but there is no data in this window"},
	{"(blank)", "Not exported. Lines, charts and columns with no source are left out"},
	{"~1.2s", "An estimate: derived, or placed inside a histogram's bucket"},
	{">10s <5ms", "Known only to lie beyond a bucket's edge"},
	{"<=340", "An upper bound, such as a sum of peaks"},
	{"1.2s*", "Covers the server's whole life, not the window"},
	{"12s old", "The server is slow to answer; its last figures stay, dimmed"},
	{"┃", "On a meter, the fullest instance or part"},
	{"R ┊", "On a chart, a restart. A gap is a time with no data"},
}

const helpTermWidth = 12

func (d *dashboard) startHelp() { d.mode, d.helpTop = readingHelp, 0 }

func (d *dashboard) helpActions() []action {
	return []action{
		bind("", "", func() { d.move(d.pageRows()) }, "space").hinted("↑↓ Space", "scroll", 1),
		bind("", "", d.browse, "esc", "q", "?", "h", "f1", "enter").hinted("Esc", "close", 0),
	}
}

func (d *dashboard) helpLines() []line {
	var lines []line
	section := func(title string) {
		if len(lines) > 0 {
			lines = append(lines, nil)
		}
		lines = append(lines, line{strong(title)})
	}
	entry := func(term span, text string) {
		lines = append(lines, hang(line{blank(1), term, blank(1)}.padRight(helpTermWidth), text, d.width-4, math.MaxInt)...)
	}
	for _, group := range d.actionGroups() {
		section(group.title)
		for _, a := range group.actions {
			if help := a.Help(); help.Key != "" {
				entry(accent(help.Key), help.Desc)
			}
		}
	}
	if !d.options.NoMouse {
		section("Mouse")
		entry(accent("Wheel"), "Scroll")
		entry(accent("Click"), "Sort by a heading, select a row, or open the selected row. Hold Shift to select text")
	}
	section("Figures")
	for _, l := range legend {
		entry(accent(l.mark), l.meaning)
	}
	section("States")
	for _, mark := range stateMarks() {
		entry(mark, strings.Join(statesMarked(mark), ", "))
	}
	section("Fields")
	for _, field := range d.options.Catalog.Fields() {
		entry(accent(field.Header), describe(field))
	}
	return lines
}

func describe(field *model.Field) string {
	return field.Title + " (" + field.Name + "). " + field.Help
}

func stateMarks() []span {
	var marks []span
	for _, look := range slices.Backward(stateLooks) {
		marks = append(marks, stateMark(look.state))
	}
	return slices.Compact(marks)
}

func statesMarked(mark span) []string {
	var names []string
	for _, look := range stateLooks {
		if look.mark == mark.text {
			names = append(names, string(look.state))
		}
	}
	return names
}

func (d *dashboard) drawHelp(c canvas.Canvas) {
	inside := d.palette.box(c, line{strong("Help")})
	lines := d.helpLines()
	top := max(min(d.helpTop, len(lines)-inside.Height()), 0)
	d.palette.scrollbar(c, top, inside.Height(), len(lines))
	for y, l := range lines[top:min(top+inside.Height(), len(lines))] {
		d.palette.write(inside, 1, y, l)
	}
}
