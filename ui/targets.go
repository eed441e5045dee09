package ui

import (
	"fmt"
	"slices"

	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/themes"
)

var scrapeHeadings = []string{"SERIES", "SIZE", "TOOK", "SKIPPED"}

func scrapeFigures(s model.Scrape) []span {
	skipped := muted("0")
	if s.Skipped > 0 {
		skipped = span{fmt.Sprint(s.Skipped), themes.Warning}
	}
	return []span{plain(fmt.Sprint(s.Series)), plain(model.Bytes.Format(float64(s.Bytes))), plain(model.Seconds.Format(s.Took.Seconds())), skipped}
}

// scrapeNotes goes from the fullest to the shortest.
func scrapeNotes(s model.Scrape) []line {
	if s.Series == 0 {
		return nil
	}
	f := scrapeFigures(s)
	full := line{f[0], muted(" series  "), f[1], muted(" in "), f[2], blank(2), f[3], muted(" lines skipped")}
	return []line{full, full[:5], {f[0]}}
}

func (v *rawView) listsTargets() bool { return v.atFleet() && !v.reading }

func (v *rawView) findTargets(p *plan) {
	v.targets, v.target.index = v.table.rows, v.table.cursor.index
	if p.instance != nil {
		v.targets, v.target.index = []model.Instance{*p.instance}, 0
	}
	if v.narrowed() {
		// A narrow scope lists only the exporters that it draws on.
		p.needs = append(p.needs, v.column(gpuKind.sign), v.column(hostKind.sign))
	}
	exporters := v.exporters(v.feed.snapshot.Targets)
	i := slices.IndexFunc(exporters, func(in model.Instance) bool { return in.ID == v.exporter })
	if len(v.targets) == 0 && len(exporters) > 0 {
		i = max(i, 0)
	}
	if v.exporter = ""; i >= 0 {
		v.exporter, v.target.index = exporters[i].ID, len(v.targets)+i
	}
	v.reading = v.reading && i >= 0 && p.instance == nil
	v.targets = slices.Concat(v.targets, exporters)
}

func (v *rawView) selectTarget(index int) {
	if len(v.targets) == 0 {
		return
	}
	index = max(min(index, len(v.targets)-1), 0)
	v.exporter, v.cursor = v.targets[index].ID, cursor{}
	if v.atFleet() && index < len(v.table.rows) {
		v.table.selectRow(index)
	}
}

func (v *rawView) clickTarget(y int) {
	switch index := v.target.top + y; {
	case y < 0 || y >= v.plan.tableRows() || index >= len(v.targets):
	case index != v.target.index:
		v.selectTarget(index)
	case v.exporter != "":
		v.reading = true
	default:
		v.openSelected()
	}
}

func (v *rawView) layOutFleet(p *plan, room band) {
	const leastBoxed = 8
	height := room.height
	if room.height >= 2*leastBoxed {
		height = min(max(len(v.feed.snapshot.Targets)+boxedTableFrame, len(v.table.all)+boxedTableFrame, leastBoxed), room.height*2/3)
	}
	p.tableBand = room.take(height)
	v.target.reveal(p.tableRows(), len(v.targets))
	if room.height > 0 && len(v.targets) > 0 {
		v.in, v.listBand = &v.targets[v.target.index], room
		p.request.listing.pageQuestion = pageQuestion{v.in.ID, v.search, v.feed.question.At}
	}
}

// drawTargets lists the table's instances and the exporters, each with the last scrape of its target.
func (v *rawView) drawTargets(c canvas.Canvas) {
	at, rows, border := v.target, v.plan.tableRows(), v.plan.tableBorder()
	if border > 0 {
		v.palette.box(c, line{strong("Targets")}, searchNote(v.table.filter.String()))
		v.palette.scrollbar(c, at.top, rows, len(v.targets))
	}
	c = c.Sub(border, border, c.Width()-2*border, rows+1)
	nameWidth := markWidth + len("NAME")
	for i := range v.targets {
		nameWidth = max(nameWidth, markWidth+min(canvas.Width(v.targets[i].Name), c.Width()/3))
	}
	cells := func(name line, figures []span, rest span) line {
		name = name.padRight(nameWidth)
		for _, f := range figures {
			if name.width()+cellWidth+1 <= c.Width() {
				name = slices.Concat(name, line{f}.padLeft(cellWidth+1))
			}
		}
		rest.text = canvas.Truncate(rest.text, c.Width()-name.width()-columnGap)
		return append(name, blank(columnGap), rest)
	}
	var headings []span
	for _, heading := range scrapeHeadings {
		headings = append(headings, span{heading, themes.Header})
	}
	v.palette.write(c, 0, 0, cells(line{{"  NAME", themes.Header}}, headings, span{"ADDRESS", themes.Header}))
	targets := v.feed.snapshot.Targets
	for y, in := range v.targets[min(at.top, len(v.targets)):min(at.top+rows, len(v.targets))] {
		var figures []span
		if i := slices.IndexFunc(targets, func(t model.TargetStatus) bool { return t.ID == in.Target.ID }); i >= 0 && targets[i].Series > 0 {
			figures = scrapeFigures(targets[i].Scrape)
		}
		rest := muted(in.Target.URL)
		if in.State != model.Up {
			rest = plain(v.trouble(&in))
		}
		name := line{stateMark(in.State), plain(" " + canvas.Abridge(in.Name, nameWidth-markWidth))}
		v.palette.write(c, 0, y+1, cells(name, figures, rest))
		if at.top+y == at.index {
			c.Sub(1, y+1, c.Width(), 1).Restyle(v.palette.style(themes.Selected))
		}
	}
}
