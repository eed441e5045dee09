package ui

import (
	"cmp"

	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/model"
)

// rawView is the series of a page. At fleet scope it is the targets, above the selected one's series.
type rawView struct {
	*dashboard
	search string
	cursor cursor

	exporter string           // the id of the selected one; empty while an instance is selected
	reading  bool             // its page fills the screen
	targets  []model.Instance // instances, then exporters
	target   cursor

	in                             *model.Instance // whose page it is
	listBand, aboutBand, chartBand band
}

func (v *rawView) layOut(p *plan, room band) {
	v.in, v.listBand, v.aboutBand, v.chartBand = p.instance, band{}, band{}, band{}
	v.findTargets(p)
	if p.instance == nil && !v.reading {
		v.planTrouble(p, &room)
		v.layOutFleet(p, room)
		return
	}
	if v.in = &v.targets[v.target.index]; v.exporter == "" {
		v.planTrouble(p, &room)
	} else if v.in.State != model.Up {
		p.status = hang(line{stateMark(v.in.State), blank(1)}, v.trouble(v.in), v.width, 1)
		p.statusBand = room.take(1)
	}
	chartHeight, aboutHeight := 0, min(room.height/7, 2)
	if room.height >= 14 && !v.saved() {
		chartHeight = room.height / 3
	}
	v.listBand = room.take(room.height - chartHeight - aboutHeight)
	v.aboutBand, v.chartBand = room.take(aboutHeight), room

	request := listingRequest{pageQuestion: pageQuestion{v.in.ID, v.search, v.feed.question.At}}
	v.cursor.index, v.cursor.top = v.cursor.index+v.feed.listing.moved, v.cursor.top+v.feed.listing.moved
	v.feed.listing.moved = 0
	if series, ok := v.selected(); ok {
		request.selected, request.index = series.Series, v.cursor.index
		request.chart = v.chartQuestion(2 * plotWidth(v.width) * min(chartHeight, 1))
		request.chart.Scope = []string{v.in.ID}
	}
	p.request.listing = request
}

// found is the numbers of the series to list.
func (v *rawView) found() []int {
	if v.in == nil || v.feed.listing.id != v.in.ID {
		return nil
	}
	return v.feed.listing.found
}

func (v *rawView) selected() (model.PageSeries, bool) {
	found := v.found()
	if len(found) == 0 {
		return model.PageSeries{}, false
	}
	v.cursor.reveal(v.listRows(), len(found))
	return v.feed.listing.page.At(found[v.cursor.index]), true
}

func (v *rawView) listRows() int { return max(v.listBand.height-3, 0) }

func (v *rawView) draw(c canvas.Canvas) {
	v.drawStatus(c)
	if v.listsTargets() {
		v.drawTargets(v.plan.tableBand.of(c))
		if v.in != nil {
			v.drawList(v.listBand.of(c), v.in.Name, cursor{index: -1})
		}
		return
	}
	title := "Series"
	if v.exporter != "" {
		title += " of " + canvas.Abridge(v.in.Name, v.width/3)
	}
	series, ok := v.selected()
	if !ok {
		v.drawList(band{v.listBand.top, v.chartBand.bottom() - v.listBand.top}.of(c), title, cursor{})
		return
	}
	v.drawList(v.listBand.of(c), title, v.cursor)
	for y, l := range hang(line{accent(cmp.Or(series.Type, "untyped")), blank(1)}, about(series), v.width, max(v.aboutBand.height, 1)) {
		v.palette.write(v.aboutBand.of(c), 0, y, l)
	}
	v.drawChart(v.chartBand.of(c), series)
}

func (v *rawView) keys() []action {
	ask := func() {
		v.startPrompt(v.search, "words of a name, a label=value or a field", func(text string) error {
			if text != v.search {
				v.search, v.cursor = text, cursor{}
			}
			return nil
		})
	}
	turns := !v.atFleet() && len(v.targets) > 1
	return []action{
		bind("/ F4", "Search the series by name, label or field", ask, "/", "f4").when(!v.listsTargets()).hinted("/", "search", 3),
		bind("", "", func() { v.search, v.cursor = "", cursor{} }, "esc").when(!v.listsTargets() && v.search != "").hinted("Esc", "show all", 2),
		bind("", "", func() { v.reading = true }, "enter").when(v.listsTargets() && v.exporter != "").hinted("Enter", "open", 3),
		bind("", "", func() { v.reading = false }, "esc").when(v.reading).hinted("Esc", "back", 2),
		bind("← →", "The instance's page, or that of an exporter", func() { v.selectTarget(v.target.index - 1) }, "left").
			when(turns).hinted("←→", "exporters", 4),
		bind("", "", func() { v.selectTarget(v.target.index + 1) }, "right").when(turns),
	}
}

func (v *rawView) moveBy(rows int) {
	if v.listsTargets() {
		v.selectTarget(v.target.index + rows)
		return
	}
	v.cursor.index += rows
	v.cursor.reveal(v.listRows(), len(v.found()))
}

func (v *rawView) pageSize() int { return cmp.Or(v.plan.tableRows(), v.listRows()) }

func (v *rawView) clickAt(_, y int) {
	if v.listsTargets() {
		v.clickTarget(y - v.plan.tableBand.top - v.plan.tableBorder() - 1)
	} else if y -= v.listBand.top + 2; y >= 0 && y < v.listRows() {
		v.moveBy(v.cursor.top + y - v.cursor.index)
	}
}

func (v *rawView) field() *model.Field {
	if series, ok := v.selected(); ok && len(series.Fields) > 0 {
		return series.Fields[0]
	}
	return nil
}
