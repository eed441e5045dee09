package ui

import (
	"fmt"
	"slices"

	"github.com/llmtop/llmtop/internal/canvas"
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

func (v *rawView) layOutFleet(p *plan, room band) {
	const leastBoxed = 8
	height := room.height
	if room.height >= 2*leastBoxed {
		height = min(max(len(v.table.all)+boxedTableFrame, leastBoxed), room.height*2/3)
	}
	p.tableBand = room.take(height)
	v.table.cursor.reveal(p.tableRows(), len(v.table.rows))
	if room.height > 0 && len(v.table.rows) > 0 {
		v.in, v.listBand = v.table.selected(), room
		p.request.listing.pageQuestion = pageQuestion{v.in.ID, v.search, v.feed.question.At}
	}
}

// drawTargets lists the table's instances, each with the last scrape of its target.
func (v *rawView) drawTargets(c canvas.Canvas) {
	t, rows, border := &v.table, v.plan.tableRows(), v.plan.tableBorder()
	if border > 0 {
		v.palette.box(c, line{strong("Targets")}, searchNote(t.filter.String()))
		v.palette.scrollbar(c, t.cursor.top, rows, len(t.rows))
	}
	c = c.Sub(border, border, c.Width()-2*border, rows+1)
	nameWidth := v.measure(v.column("name"), c.Width()).width
	cells := func(name line, figures []span, rest span) line {
		name = name.padRight(nameWidth)
		for _, f := range figures {
			if name.width()+cellWidth <= c.Width() {
				name = slices.Concat(name, line{f}.padLeft(cellWidth))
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
	for y, in := range t.visible(rows) {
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
		if t.cursor.top+y == t.cursor.index {
			c.Sub(1, y+1, c.Width(), 1).Restyle(v.palette.style(themes.Selected))
		}
	}
}
