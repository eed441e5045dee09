package ui

import (
	"cmp"
	"math"

	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/model"
)

// rawView is the series of a page. For a fleet it is the targets, above the selected one's series.
type rawView struct {
	instances *fleetList
	exporter  string // the id of the selected one; empty while an instance is selected
	reading   bool   // the exporter's page fills the screen, although the scope is a fleet
	target    cursor

	search    string
	cursor    cursor // among the series
	shiftedBy int    // the serial of the last answers whose shift the cursor has followed

	rawLayout
}

type rawLayout struct {
	targets []pageOwner // instances, then exporters
	owner   *pageOwner  // of the series on the screen

	status                         textBlock
	targetArea                     tableArea
	listBand, aboutBand, chartBand band
}

func (v *rawView) listsTargets(f *frame) bool { return f.atFleet() && !v.reading }

func (v *rawView) layOut(f *frame) (n needs) {
	v.rawLayout = rawLayout{}
	v.findTargets(f)
	if f.wanted.narrowed() {
		// A narrow scope lists only the exporters that it draws on.
		n.columns = []model.Column{f.column(gpuKind.sign), f.column(hostKind.sign)}
	}
	if v.listsTargets(f) {
		n.listing = v.layOutTargets(f, f.body)
	} else {
		n.listing = v.layOutPage(f, f.body)
	}
	return n
}

func (v *rawView) layOutPage(f *frame, room band) listingQuery {
	const heightForChart = 14
	v.owner = &v.targets[v.target.index]
	switch {
	case v.exporter == "":
		v.status = room.takeFor(scopeStatus(f, room.height))
	case v.owner.health.state != model.Up:
		v.status = room.takeFor(v.owner.health.lines(f, 1))
	}
	aboutHeight := min(room.height/7, 2)
	var chartHeight, points int
	if room.height >= heightForChart && !f.saved() {
		chartHeight = room.height / 3
		points = plotPoints(f.width)
	}
	v.listBand = room.take(room.height - chartHeight - aboutHeight)
	v.aboutBand = room.take(aboutHeight)
	v.chartBand = room

	// The cursor stays on its series as others come and go above it.
	if v.shiftedBy != f.answers.serial {
		v.shiftedBy = f.answers.serial
		v.cursor.index += f.answers.listing.moved
		v.cursor.top += f.answers.listing.moved
	}
	query := v.pageQuery(f)
	if found := v.found(f); len(found) > 0 {
		v.cursor.reveal(v.listRows(), len(found))
		series, _ := v.selected(f)
		query.selected = series.Series
		query.index = v.cursor.index
		query.chart = f.chartQuestion(points)
		query.chart.Scope = []string{v.owner.id}
	}
	return query
}

func (v *rawView) pageQuery(f *frame) listingQuery {
	return listingQuery{pageQuery: pageQuery{id: v.owner.id, search: v.search, at: f.question.At}}
}

// found is the numbers of the series to list.
func (v *rawView) found(f *frame) []int {
	if v.owner == nil || f.answers.listing.id != v.owner.id {
		return nil
	}
	return f.answers.listing.found
}

func (v *rawView) selected(f *frame) (series model.PageSeries, ok bool) {
	found := v.found(f)
	if len(found) == 0 {
		return model.PageSeries{}, false
	}
	return f.answers.listing.page.At(found[clampIndex(v.cursor.index, len(found))]), true
}

func (v *rawView) listRows() int { return max(v.listBand.height-boxedTableFrame, 0) }

func (v *rawView) draw(f *frame, screen canvas.Canvas) {
	v.status.draw(f, screen)
	if v.listsTargets(f) {
		v.drawTargets(f, screen)
		if v.owner != nil {
			seriesList{owner: v.owner, title: v.owner.name}.draw(f, v.listBand.of(screen))
		}
		return
	}
	list := seriesList{owner: v.owner, title: "Series", cursor: &v.cursor}
	if v.exporter != "" {
		list.title += " of " + canvas.Abridge(v.owner.name, f.width/3)
	}
	series, ok := v.selected(f)
	if !ok {
		whole := band{top: v.listBand.top, height: v.chartBand.bottom() - v.listBand.top}
		list.draw(f, whole.of(screen))
		return
	}
	list.draw(f, v.listBand.of(screen))
	f.palette.writeLines(v.aboutBand.of(screen), aboutSeries(series, f.width, max(v.aboutBand.height, 1)))
	drawSeriesChart(f, v.chartBand.of(screen), series)
}

func (v *rawView) setSearch(text string) {
	if text != v.search {
		v.search = text
		v.cursor = cursor{}
	}
}

func (v *rawView) keys(f *frame) []action {
	search := func() intent {
		return openPrompt{prompt: newSearchPrompt(v.search, "words of a name, a label=value or a field", v.setSearch)}
	}
	onPage := !v.listsTargets(f)
	hasExporters := !f.atFleet() && len(v.targets) > 1
	own := []action{
		onKey("/", "f4").help("/ F4", "Search the series by name, label or field").hinted("/", "search", 3).when(onPage).decides(search),
		onKey("esc").hinted("Esc", "show all", 2).when(onPage && v.search != "").does(func() { v.setSearch("") }),
		onKey("enter").hinted("Enter", "open", 3).when(!onPage && v.exporter != "").does(func() { v.reading = true }),
		onKey("esc").hinted("Esc", "back", 2).when(v.reading).does(func() { v.reading = false }),
		onKey("left").help("← →", "The instance's page, or that of an exporter").hinted("←→", "exporters", 4).
			when(hasExporters).does(func() { v.selectTarget(f, v.target.index-1) }),
		onKey("right").when(hasExporters).does(func() { v.selectTarget(f, v.target.index+1) }),
	}
	open := func() intent { return v.instances.open(f) }
	return append(own, allWhen(v.targetArea.height > 0, v.instances.keys(f, open))...)
}

func (v *rawView) moveBy(f *frame, rows int) {
	if v.listsTargets(f) {
		v.selectTarget(f, v.target.index+rows)
		return
	}
	v.cursor.index += rows
	v.cursor.reveal(v.listRows(), len(v.found(f)))
}

func (v *rawView) pageSize(*frame) int { return cmp.Or(v.targetArea.rows(), v.listRows()) }

func (v *rawView) click(f *frame, _, y int) intent {
	if v.listsTargets(f) {
		return v.clickTarget(f, y)
	}
	if index, onRow := newTableArea(v.listBand, true).rowAt(y, v.cursor.top, math.MaxInt); onRow {
		v.moveBy(f, index-v.cursor.index)
	}
	return nil
}

func (v *rawView) field(f *frame) *model.Field {
	if series, ok := v.selected(f); ok && len(series.Fields) > 0 {
		return series.Fields[0]
	}
	return nil
}
