package ui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/llmtop/llmtop/internal/canvas"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/themes"
)

// eventsView lists what has happened in the scope, newest first. What lies
// after the time of the screen stays in the list, dimmed, to go forward to.
type eventsView struct {
	*dashboard
	search string
	cursor cursor
	chosen model.Event // the one that the cursor stays on as others come; zero to stay on the newest

	events              []model.Event
	names               map[string]string
	listBand, aboutBand band
}

func (v *eventsView) layOut(p *plan, room band) {
	p.request.history.loaded = true
	v.planTrouble(p, &room)
	v.names = v.instanceNames()
	v.events = slices.DeleteFunc(v.scopeEvents(), func(e model.Event) bool {
		return v.search != "" && !hasWords(v.name(e)+" "+string(e.Kind)+" "+e.Summary(), v.search)
	})
	slices.Reverse(v.events)
	v.cursor.index = max(slices.Index(v.events, v.chosen), 0)
	v.listBand = room.take(room.height - min(room.height/9, 2))
	v.aboutBand = room
	v.cursor.reveal(v.pageSize(), len(v.events))
}

func (v *eventsView) name(e model.Event) string { return cmp.Or(v.names[e.Instance], e.Instance) }

func (v *eventsView) draw(c canvas.Canvas) {
	v.drawStatus(c)
	box := v.listBand.of(c)
	inside := v.palette.box(box, line{strong("Events")}, searchNote(v.search))
	switch {
	case !v.feed.history.loaded:
	case v.saved():
		v.palette.note(inside, "A saved page has no past.")
	case len(v.events) == 0 && v.search != "":
		v.palette.note(inside, "Nothing matches.")
	case len(v.events) == 0:
		v.palette.note(inside, "No restart, outage, arrival or departure since "+v.timeText(v.feed.reach.from)+".")
	default:
		v.palette.scrollbar(box, v.cursor.top, inside.Height(), len(v.events))
		v.palette.writeRight(box.Sub(1, box.Height()-1, box.Width()-2, 1), 0, line{muted(fmt.Sprintf("%d/%d", v.cursor.index+1, len(v.events)))}.spaced())
		v.drawRows(inside)
		e := v.events[v.cursor.index]
		for y, l := range hang(line{strong(canvas.Abridge(v.name(e), v.width/3) + " ")}, e.Summary(), v.width, max(v.aboutBand.height, 1)) {
			v.palette.write(v.aboutBand.of(c), 0, y, l)
		}
	}
}

func (v *eventsView) drawRows(c canvas.Canvas) {
	shown, nameWidth := v.events[min(v.cursor.top, len(v.events)):min(v.cursor.top+c.Height(), len(v.events))], 0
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
		if v.cursor.top+y == v.cursor.index {
			c.Sub(1, y, c.Width(), 1).Restyle(v.palette.style(themes.Selected))
		}
	}
}

// visit opens the event's instance. If that turns out to be an exporter, the scope falls back to the fleet.
func (v *eventsView) visit() {
	e := v.events[v.cursor.index]
	v.chosen, v.tab = e, 0
	if v.atFleet() {
		v.opened, v.table.followed = e.Instance, e.Instance
	}
	if e.Kind == model.Left && e.State == "" {
		e.Time = e.Time.Add(-time.Millisecond) // while it is still there
	}
	v.pauseAt(e.Time)
}

func (v *eventsView) keys() []action {
	ask := func() {
		v.startPrompt(v.search, "words of a name or an event", func(text string) error {
			v.search = text
			return nil
		})
	}
	return []action{
		bind("Enter", "Go to the event's instance, at that time", v.visit, "enter").when(len(v.events) > 0).hinted("Enter", "go to", 3),
		bind("", "", ask, "/", "f4").hinted("/", "search", 4),
		bind("", "", func() { v.search = "" }, "esc").when(v.search != "").hinted("Esc", "show all", 2),
	}
}

func (v *eventsView) moveBy(rows int) {
	if len(v.events) > 0 {
		v.chosen = v.events[max(min(v.cursor.index+rows, len(v.events)-1), 0)]
	}
}

func (v *eventsView) pageSize() int { return v.listBand.height - 2 }

func (v *eventsView) clickAt(_, y int) {
	y -= v.listBand.top + 1
	switch index := v.cursor.top + y; {
	case y < 0 || y >= v.pageSize() || index >= len(v.events):
	case index == v.cursor.index:
		v.visit()
	default:
		v.chosen = v.events[index]
	}
}

func (v *eventsView) field() *model.Field { return nil }
