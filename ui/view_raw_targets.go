package ui

import (
	"fmt"
	"slices"

	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/themes"
)

// pageOwner is an instance or an exporter, as a row of the list of targets.
type pageOwner struct {
	id, name string
	target   *model.Target
	model    string // empty for an exporter
	health   health
}

func ownerOfInstance(in *model.Instance) pageOwner {
	return pageOwner{id: in.ID, name: in.Name, target: &in.Target, model: in.Model, health: healthOf(in)}
}

func ownerOfExporter(t *model.TargetStatus) pageOwner {
	return pageOwner{id: t.ID, name: targetName(t), target: &t.Target, health: healthOfTarget(t)}
}

// findTargets lists the instances and the exporters, and puts the cursor on the selected one.
func (v *rawView) findTargets(f *frame) {
	if f.atFleet() {
		for _, row := range v.instances.rows {
			v.targets = append(v.targets, ownerOfInstance(row.instance))
		}
		v.target.index = v.instances.cursor.index
	} else {
		v.targets = []pageOwner{ownerOfInstance(f.subject.instance)}
		v.target.index = 0
	}
	instances := len(v.targets)
	for _, t := range exporters(&f.snapshot) {
		v.targets = append(v.targets, ownerOfExporter(t))
	}
	selected := slices.IndexFunc(v.targets[instances:], func(o pageOwner) bool { return o.id == v.exporter })
	if onlyExporters := instances == 0 && len(v.targets) > 0; onlyExporters {
		selected = max(selected, 0)
	}
	if selected < 0 {
		v.exporter = ""
		v.reading = false
		return
	}
	v.target.index = instances + selected
	v.exporter = v.targets[v.target.index].id
	v.reading = v.reading && f.atFleet()
}

func (v *rawView) selectTarget(f *frame, index int) {
	if len(v.targets) == 0 {
		return
	}
	index = clampIndex(index, len(v.targets))
	v.exporter = v.targets[index].id // findTargets drops it if it is an instance's
	v.cursor = cursor{}
	if f.atFleet() && index < len(v.instances.rows) {
		v.instances.selectRow(index)
	}
}

func (v *rawView) clickTarget(f *frame, y int) intent {
	switch index, onRow := v.targetArea.rowAt(y, v.target.top, len(v.targets)); {
	case !onRow:
	case index != v.target.index:
		v.selectTarget(f, index)
	case v.exporter != "":
		v.reading = true
	default:
		return v.instances.open(f)
	}
	return nil
}

// layOutTargets gives the selected target's series the room that the list leaves, if there is enough for two boxes.
func (v *rawView) layOutTargets(f *frame, room band) listingQuery {
	v.status = room.takeFor(scopeStatus(f, room.height))
	height := room.height
	if height >= 2*heightForBoxedList {
		wanted := max(len(f.snapshot.Targets), len(v.instances.all)) + boxedTableFrame
		height = min(max(wanted, heightForBoxedList), height*2/3)
	}
	v.targetArea = newTableArea(room.take(height), height >= heightForBoxedList)
	v.target.reveal(v.targetArea.rows(), len(v.targets))
	if room.height == 0 || len(v.targets) == 0 {
		return listingQuery{}
	}
	v.owner = &v.targets[v.target.index]
	v.listBand = room
	return v.pageQuery(f)
}

// drawTargets gives each instance and exporter the last scrape of its target.
func (v *rawView) drawTargets(f *frame, screen canvas.Canvas) {
	area := v.targetArea
	if area.boxed() {
		f.palette.box(area.of(screen), line{strong("Targets")}, searchNote(v.instances.filter.String()))
		f.palette.scrollbar(area.of(screen), v.target.top, area.rows(), len(v.targets))
	}
	c := area.cells(screen)
	nameWidth := len("NAME")
	for _, owner := range v.targets {
		nameWidth = max(nameWidth, min(canvas.Width(owner.name), c.Width()/3))
	}
	write := func(y int, name line, figures []span, rest span) {
		row := name.padRight(markWidth + nameWidth)
		for _, figure := range figures {
			if row.width()+cellWidth+1 <= c.Width() {
				row = append(row, line{figure}.padLeft(cellWidth+1)...)
			}
		}
		rest.text = canvas.Truncate(rest.text, c.Width()-row.width()-columnGap)
		f.palette.write(c, 0, y, append(row, blank(columnGap), rest))
	}
	headings := []span{heading("SERIES"), heading("SIZE"), heading("TOOK"), heading("SKIPPED")}
	write(0, line{heading("  NAME")}, headings, heading("ADDRESS"))
	for i, owner := range inView(v.targets, v.target.top, area.rows()) {
		rest := muted(owner.target.URL)
		if owner.health.state != model.Up {
			rest = plain(owner.health.text(f))
		}
		name := line{owner.health.look().mark(), plain(" " + canvas.Abridge(owner.name, nameWidth))}
		write(i+1, name, lastScrapeCells(f, owner.target.ID), rest)
		if v.target.top+i == v.target.index {
			f.palette.highlight(c.Sub(1, i+1, c.Width(), 1))
		}
	}
}

// lastScrapeCells is empty for a target that has given no series.
func lastScrapeCells(f *frame, id string) []span {
	for i := range f.snapshot.Targets {
		if t := &f.snapshot.Targets[i]; t.ID == id && t.Series > 0 {
			s := scrapeText(t.Scrape)
			return []span{s.series, s.size, s.took, s.skipped}
		}
	}
	return nil
}

type scrapeFigures struct{ series, size, took, skipped span }

func scrapeText(s model.Scrape) scrapeFigures {
	text := scrapeFigures{
		series:  plain(fmt.Sprint(s.Series)),
		size:    plain(model.Bytes.Format(float64(s.Bytes))),
		took:    plain(model.Seconds.Format(s.Took.Seconds())),
		skipped: muted("0"),
	}
	if s.Skipped > 0 {
		text.skipped = styled(themes.Warning, fmt.Sprint(s.Skipped))
	}
	return text
}

// scrapeNotes goes from the fullest to the shortest.
func scrapeNotes(scrape model.Scrape) []line {
	if scrape.Series == 0 {
		return nil
	}
	s := scrapeText(scrape)
	short := line{s.series, muted(" series  "), s.size, muted(" in "), s.took}
	full := slices.Concat(short, line{blank(columnGap), s.skipped, muted(" lines skipped")})
	return []line{full, short, {s.series}}
}
