package ui

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/themes"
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
	{"┃", "On a meter, the fullest instance, part or card; for heat, where the card slows down"},
	{"shared", "Several instances run on the machine, and nothing says which uses this GPU or host"},
	{"R ┊", "On a chart, a restart. A gap is a time with no data"},
	{"R ✕ ● + -", "On the timeline and in Events: a restart, an outage, a recovery, an instance that came or went"},
	{"░▒▓█", "On a heatmap, few to many observations; a row reaches up to its label"},
}

const helpTermWidth = 12

// helpOrder puts the keys that everyone needs before those of each view, and the rarer ones after.
var helpOrder = map[string]int{"Views": -2, "Move": -1, "Time": 1, "Cursor": 2, "Program": 3}

// help is the state of the help screen.
type help struct {
	top    int
	search string
	field  *model.Field // the one that was asked about
	under  mode         // to go back to
}

// helpEntry is a term and its text. A field has a paragraph for each thing that is known of it.
type helpEntry struct {
	section    string
	term       span
	paragraphs []string
	field      *model.Field
}

func (d *dashboard) startHelp() { d.mode, d.help = readingHelp, help{under: d.mode} }

// explain opens the help at a field, or at the first of them.
func (d *dashboard) explain(field *model.Field) {
	d.startHelp()
	d.help.field = cmp.Or(field, d.options.Catalog.Fields()[0])
	_, d.help.top = d.helpLines()
}

func (d *dashboard) searchHelp() {
	d.startPrompt(d.help.search, "a key, a field or a series", func(text string) error {
		d.help.search, d.help.top = text, 0
		return nil
	})
}

func (d *dashboard) scrollHelp(rows int) {
	lines, _ := d.helpLines()
	last := max(len(lines)-d.pageRows(), 0)
	d.help.top = max(min(min(d.help.top, last)+rows, last), 0)
}

func (d *dashboard) helpActions() []action {
	return []action{
		bind("", "", func() { d.move(d.pageRows()) }, "space").hinted("↑↓ Space", "scroll", 2),
		bind("", "", d.searchHelp, "/", "f4").hinted("/", "search", 1),
		bind("", "", func() { d.mode = d.help.under }, "esc", "q", "?", "h", "f1", "enter", "i").hinted("Esc", "close", 0),
	}
}

func (d *dashboard) helpEntries() (entries []helpEntry) {
	add := func(section string, term span, text string) {
		entries = append(entries, helpEntry{section: section, term: term, paragraphs: []string{text}})
	}
	groups := d.actionGroups()
	slices.SortStableFunc(groups, func(a, b actionGroup) int { return helpOrder[a.title] - helpOrder[b.title] })
	for _, group := range groups {
		for _, a := range group.actions {
			if help := a.Help(); help.Key != "" {
				add(group.title, accent(help.Key), help.Desc)
			}
		}
	}
	add("Sources", accent("GPU"), "The view, meter and column appear with nvidia-smi or amdgpu on this machine, or a GPU exporter as a target: HOST:9400")
	add("Sources", accent("Host"), "The view appears with a server on this machine, or a node exporter or cAdvisor as a target: HOST:9100")
	for _, trouble := range d.fileTroubles() {
		add("Recording", stateMark(trouble.look), trouble.text)
	}
	if !d.options.NoMouse {
		add("Mouse", accent("Wheel"), "Scroll")
		add("Mouse", accent("Click"), "Go to a view or to a time on the timeline, sort by a heading, select a row, or open the selected row. Hold Shift to select text")
	}
	for _, l := range legend {
		add("Figures", accent(l.mark), l.meaning)
	}
	for _, mark := range stateMarks() {
		add("States", mark, strings.Join(statesMarked(mark), ", "))
	}
	in := d.plan.instance
	if in == nil && !d.listsGroups() {
		in = d.table.selected()
	}
	for _, field := range d.options.Catalog.Fields() {
		entries = append(entries, helpEntry{"Fields", accent(field.Header), describe(field, in), field})
	}
	return entries
}

// describe says what a field means, and where an instance has it from. The instance may be nil.
func describe(field *model.Field, in *model.Instance) []string {
	paragraphs := []string{fmt.Sprintf("%s (%s), measured at the %s", field.Title, field.Name, field.Where), field.Help}
	if in == nil {
		return paragraphs
	}
	origin, lead := in.Origin(field), "On "
	if !origin.Exported {
		lead = "Not on "
	}
	return append(paragraphs, lead+in.Name+": "+strings.Trim(origin.Series+"; "+origin.Note, "; "))
}

// hasWords reports whether every word of a search occurs in a text, whatever its case.
func hasWords(text, search string) bool {
	text = strings.ToLower(text)
	return !slices.ContainsFunc(strings.Fields(strings.ToLower(search)), func(word string) bool { return !strings.Contains(text, word) })
}

// helpLines also returns the line at which the field that was asked about starts.
func (d *dashboard) helpLines() (lines []line, asked int) {
	section := ""
	for _, e := range d.helpEntries() {
		if !hasWords(e.term.text+" "+strings.Join(e.paragraphs, " "), d.help.search) {
			continue
		}
		if len(lines) > 0 && (e.section != section || e.field != nil) {
			lines = append(lines, nil)
		}
		if e.section != section {
			lines, section = append(lines, line{strong(e.section)}), e.section
		}
		if e.field != nil && e.field == d.help.field {
			asked, e.term.role = len(lines), themes.Selected
		}
		prefix := line{blank(1), e.term, blank(1)}
		for i, text := range e.paragraphs {
			for _, l := range hang(prefix.padRight(helpTermWidth), text, d.width-4, math.MaxInt) {
				if e.field != nil {
					l[len(l)-1].role = []themes.Role{themes.Title, themes.Text, themes.Muted}[i]
				}
				lines = append(lines, l)
			}
			prefix = nil
		}
	}
	return lines, asked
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
	inside := d.palette.box(c, line{strong("Help")}, searchNote(d.help.search))
	lines, _ := d.helpLines()
	if len(lines) == 0 {
		d.palette.note(inside, "Nothing matches")
	}
	top := max(min(d.help.top, len(lines)-inside.Height()), 0)
	d.palette.scrollbar(c, top, inside.Height(), len(lines))
	for y, l := range lines[top:min(top+inside.Height(), len(lines))] {
		d.palette.write(inside, 1, y, l)
	}
}
