package ui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/themes"
)

// From this height, charts under the events show what they did to the load.
const heightForContext = 30

// eventsView lists the scope's findings now, and under them what has happened, newest first. What lies
// after the time of the screen stays in the list, dimmed, to go forward to. One cursor runs through both.
type eventsView struct {
	*dashboard
	search string
	index  int
	chosen entry // the one that the cursor stays on as others come; zero to stay on the first

	causes                      []cause
	events                      []model.Event
	names                       map[string]string
	nowCursor, pastCursor       cursor
	nowBand, pastBand, infoBand band
}

// entry names a row: a cause by its finding's id and severity, or an event.
type entry struct {
	cause string
	event model.Event
}

func (v *eventsView) entry(index int) entry {
	if index < len(v.causes) {
		return entry{cause: v.causes[index][0].ID + string(v.causes[index][0].Severity)}
	}
	return entry{event: v.events[index-len(v.causes)]}
}

func (v *eventsView) rows() int { return len(v.causes) + len(v.events) }

func (v *eventsView) layOut(p *plan, room band) {
	p.request.history.loaded = true
	v.names = v.instanceNames()
	v.causes = causesOf(slices.DeleteFunc(slices.Clone(v.feed.snapshot.Findings), func(f model.Finding) bool {
		return v.search != "" && !hasWords(nameOfFinding(f, v.names)+" "+f.ID+" "+f.Summary(), v.search)
	}))
	if len(v.causes) == 0 {
		v.planTrouble(p, &room)
	}
	v.events = slices.DeleteFunc(v.scopeEvents(), func(e model.Event) bool {
		return v.search != "" && !hasWords(v.name(e)+" "+string(e.Kind)+" "+e.Finding+" "+e.Summary(), v.search)
	})
	slices.Reverse(v.events)
	v.index = 0
	for i := range v.rows() {
		if v.entry(i) == v.chosen {
			v.index = i
			break
		}
	}
	// Every row gets the room of the longest, so that the lists keep still as the cursor moves.
	infoHeight := 4
	for _, c := range v.causes {
		infoHeight = max(infoHeight, len(v.describeCause(c, v.names, v.width)))
	}
	infoHeight = min(infoHeight, room.height*2/5)
	if chartHeight := room.height / 4; room.height >= heightForContext {
		if p.grid = v.planGrid(p, panels, chartHeight); len(p.grid.shown) > 0 {
			room.height -= chartHeight
			p.gridBand = band{room.bottom(), chartHeight}
		}
	}
	if len(v.causes) > 0 {
		v.nowBand = room.take(min(len(v.causes)+2, max(room.height/3, 3)))
		v.infoBand = room.take(min(infoHeight, room.height-boxedTableFrame))
		v.pastBand = room
	} else {
		v.nowBand, v.pastBand = band{}, room.take(room.height-infoHeight)
		v.infoBand = room
	}
	v.nowCursor.index, v.pastCursor.index = min(v.index, max(len(v.causes)-1, 0)), max(v.index-len(v.causes), 0)
	v.nowCursor.reveal(v.nowBand.height-2, len(v.causes))
	v.pastCursor.reveal(v.pageSize(), len(v.events))
}

func (v *eventsView) name(e model.Event) string {
	return cmp.Or(v.names[e.Instance], e.Instance, "fleet")
}

func (v *eventsView) draw(c canvas.Canvas) {
	v.drawStatus(c)
	if len(v.causes) > 0 {
		v.drawCauses(v.nowBand.of(c))
	}
	v.drawPast(v.pastBand.of(c))
	v.drawGrid(v.plan.gridBand.of(c))
	var info []line
	if v.index < len(v.causes) {
		info = v.describeCause(v.causes[v.index], v.names, v.width)
	} else if v.rows() > 0 {
		e := v.entry(v.index).event
		if info = hang(line{strong(canvas.Abridge(v.name(e), v.width/3) + " ")}, e.Summary(), v.width, 3); e.Advice != "" {
			info = append(info, hang(line{muted("Advice  ")}, e.Advice, v.width, 3)...)
		}
	}
	for y, l := range info {
		v.palette.write(v.infoBand.of(c), 0, y, l)
	}
}

func (v *eventsView) drawCauses(box canvas.Canvas) {
	inside := v.palette.box(box, line{strong("Findings")})
	v.palette.scrollbar(box, v.nowCursor.top, inside.Height(), len(v.causes))
	for y, c := range v.causes[min(v.nowCursor.top, len(v.causes)):] {
		name := strong(canvas.Abridge(nameOfFinding(c[0], v.names), inside.Width()/4) + " ")
		row := slices.Concat(line{stateMark(lookOfSeverity(c[0].Severity)), blank(1), name}, andOthers(len(c)-1))
		v.palette.write(inside, 0, y, append(row, plain(canvas.Truncate(v.findingText(c[0]), inside.Width()-row.width()))))
		if v.nowCursor.top+y == v.index {
			inside.Sub(1, y, inside.Width(), 1).Restyle(v.palette.style(themes.Selected))
		}
	}
}

func (v *eventsView) drawPast(box canvas.Canvas) {
	inside := v.palette.box(box, line{strong("Events")}, searchNote(v.search))
	switch {
	case !v.feed.history.loaded:
	case v.saved():
		v.palette.note(inside, "A saved page has no past.")
	case len(v.events) == 0 && v.search != "":
		v.palette.note(inside, "Nothing matches.")
	case len(v.events) == 0:
		v.palette.note(inside, "No finding, restart, outage, arrival or departure since "+v.timeText(v.feed.reach.from)+".")
	default:
		v.palette.scrollbar(box, v.pastCursor.top, inside.Height(), len(v.events))
		v.palette.writeRight(box.Sub(1, box.Height()-1, box.Width()-2, 1), 0, line{muted(fmt.Sprintf("%d/%d", v.pastCursor.index+1, len(v.events)))}.spaced())
		v.drawRows(inside)
	}
}

func (v *eventsView) drawRows(c canvas.Canvas) {
	top, nameWidth := v.pastCursor.top, 0
	shown := v.events[min(top, len(v.events)):min(top+c.Height(), len(v.events))]
	for _, e := range shown {
		nameWidth = max(nameWidth, min(canvas.Width(v.name(e)), c.Width()/4))
	}
	for y, e := range shown {
		mark, _ := eventMark(e)
		age, role := v.position().Sub(e.Time), themes.Text
		when := model.FormatSpan(age.Abs().Round(time.Second)) + " ago"
		if age < 0 {
			when, role = "in "+strings.TrimSuffix(when, " ago"), themes.Muted
		}
		row := line{mark, {" " + v.timeText(e.Time), role}}
		if c.Width() >= widthForTrend {
			row = slices.Concat(row, line{muted(when)}.padLeft(len("  59m59s ago")))
		}
		row = slices.Concat(row, line{blank(columnGap)}, line{{canvas.Abridge(v.name(e), nameWidth), role}}.padRight(nameWidth+columnGap))
		v.palette.write(c, 0, y, append(row, span{canvas.Truncate(e.Summary(), c.Width()-row.width()), role}))
		if len(v.causes)+top+y == v.index {
			c.Sub(1, y, c.Width(), 1).Restyle(v.palette.style(themes.Selected))
		}
	}
}

// visit opens the row's instance, at an event's time. If that turns out to be an exporter, the scope falls back to the fleet.
func (v *eventsView) visit() {
	v.chosen, v.tab = v.entry(v.index), 0
	e := v.chosen.event
	if v.index < len(v.causes) {
		e.Instance = v.causes[v.index][0].Instance
	}
	if v.atFleet() {
		v.opened, v.table.followed = e.Instance, e.Instance
	}
	if e.Kind == model.Left && e.State == "" {
		e.Time = e.Time.Add(-time.Millisecond) // while it is still there
	}
	if !e.Time.IsZero() {
		v.pauseAt(e.Time)
	}
}

func (v *eventsView) keys() []action {
	ask := func() {
		v.startPrompt(v.search, "words of a name or an event", func(text string) error {
			v.search = text
			return nil
		})
	}
	return []action{
		bind("Enter", "Go to the finding's instance, or the event's at that time", v.visit, "enter").when(v.rows() > 0).hinted("Enter", "go to", 3),
		bind("", "", ask, "/", "f4").hinted("/", "search", 4),
		bind("", "", func() { v.search = "" }, "esc").when(v.search != "").hinted("Esc", "show all", 2),
	}
}

func (v *eventsView) moveBy(rows int) {
	if v.rows() > 0 {
		v.chosen = v.entry(max(min(v.index+rows, v.rows()-1), 0))
	}
}

func (v *eventsView) pageSize() int { return v.pastBand.height - 2 }

func (v *eventsView) clickAt(_, y int) {
	list, first, end := v.nowBand, v.nowCursor.top, len(v.causes)
	if y >= v.pastBand.top {
		list, first, end = v.pastBand, len(v.causes)+v.pastCursor.top, v.rows()
	}
	switch index := first + y - list.top - 1; {
	case y <= list.top || y >= list.bottom()-1 || index >= end:
	case index == v.index:
		v.visit()
	default:
		v.chosen = v.entry(index)
	}
}

func (v *eventsView) field() *model.Field { return nil }
