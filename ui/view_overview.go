package ui

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/model"
)

// overview is the summary and the charts, and for a fleet the table of its instances or groups.
type overview struct {
	instances *fleetList
	groups    *fleetList
	groupsOf  int            // the serial of the snapshot that the groups come from
	chosen    []model.Column // of both lists; empty for the automatic choice
	comparing bool           // the charts are of instances side by side
	scroll    int            // of a saved page's sheets

	overviewLayout
}

type overviewLayout struct {
	summary    summary
	status     textBlock
	grid       grid
	comparison comparison
	sheets     sheetPage
	table      fleetTable
}

func newOverview(chosen []model.Column, instances *fleetList) *overview {
	return &overview{instances: instances, groups: newFleetList(instances.order, instances.filter), chosen: chosen}
}

// list is whichever of the two the scope calls for.
func (v *overview) list(f *frame) *fleetList {
	if f.scope.listsGroups() {
		return v.groups
	}
	return v.instances
}

func (v *overview) layOut(f *frame) needs {
	v.overviewLayout = overviewLayout{}
	q := newInquiry(f, f.subject)
	if f.atFleet() {
		v.layOutFleet(q, f.body)
	} else {
		v.layOutInstance(q, f.body)
	}
	return q.needs
}

func (v *overview) layOutInstance(q *inquiry, room band) {
	f := q.frame
	v.status = room.takeFor(instanceStatus(f, q.instance, room.height))
	v.summary = planSummary(q, room.height)
	v.summary.band = room.take(v.summary.height())
	v.grid = planGrid(q, overviewPanels, room.height)
	v.grid.band = room
	q.needs.charts = v.grid.needs(f)
	if f.saved() && room.height >= leastPanelHeight {
		v.sheets = planSheets(q, engineSections(f.catalog), &room)
	}
}

func (v *overview) layOutFleet(q *inquiry, room band) {
	f := q.frame
	if f.scope.listsGroups() && v.groupsOf != f.serial {
		v.groupsOf = f.serial
		v.groups.show(groupRows(f.scope.groupBy, &f.snapshot))
	}
	list := v.list(f)
	q.askColumns(list.columnsInUse()...)

	// The table is sized for the whole fleet, so that typing a filter moves nothing.
	tableHeight := len(list.all) + boxedTableFrame
	v.summary = planSummary(q, max(room.height*3/8, room.height-tableHeight))
	v.summary.band = room.take(v.summary.height())
	v.status = room.takeFor(fleetStatus(f, room.height/7))
	if height := max(room.height-tableHeight, room.height*9/20); height > leastPanelHeight {
		v.grid = planGrid(q, overviewPanels, height)
		if len(v.grid.shown) > 0 {
			v.grid.band = room.take(height)
		}
	}
	hasCharts := len(v.grid.shown) > 0
	v.table = planFleetTable(q, list, v.chosen, newTableArea(room, hasCharts || room.height >= heightForBoxedList))
	list.cursor.reveal(v.table.area.rows(), len(list.rows))

	q.needs.trends = v.table.trendQuery(f)
	if v.comparing && hasCharts {
		v.comparison = planComparison(f, list, &v.grid)
		q.needs.compared = v.comparison.query(f)
	} else {
		q.needs.charts = v.grid.needs(f)
	}
}

// instanceStatus gives the whole of an instance's trouble, and then what to do about it, or else where the instance is.
func instanceStatus(f *frame, in *model.Instance, height int) (lines []line) {
	const heightForAdvice, heightForAddress = 20, 12
	if in.State != model.Up {
		lines = healthOf(in).lines(f, f.height)
	}
	lines = append(lines, worstTrouble(f, slices.Concat(findingTroubles(f), cardTroubles(f), sourceTroubles(f)), f.height/12)...)
	switch {
	case in.State == model.Up && isSick(in) && height >= heightForAdvice:
		return append(lines, hang(line{muted("Advice  ")}, in.Finding.Advice, f.width, 3)...)
	case height >= heightForAddress || !in.State.HasFigures():
		return append(lines, addressLine(f, in))
	}
	return lines
}

func addressLine(f *frame, in *model.Instance) line {
	parts := []part{{line: line{muted(canvas.Abridge(cmp.Or(in.Target.URL, in.ID), f.width))}}}
	if in.Role != "" {
		parts = append(parts, part{line: line{muted("role "), plain(in.Role)}, rank: 2})
	}
	if in.Restarts > 0 {
		parts = append(parts, part{line: line{muted("restarts "), strong(fmt.Sprint(in.Restarts))}, rank: 1})
	}
	left, _ := fit(parts, f.width)
	return left
}

func (v *overview) draw(f *frame, screen canvas.Canvas) {
	if drawSearch(f, f.body.of(screen)) {
		return
	}
	in := f.subject.instance
	onlyTrouble := in != nil && !in.State.HasFigures() && len(v.grid.shown) == 0
	if onlyTrouble && drawOutage(f, f.body.of(screen), in) {
		return
	}
	v.summary.draw(f, screen)
	v.status.draw(f, screen)
	if v.comparison.across > 0 {
		v.comparison.draw(f, v.grid.band.of(screen))
	} else {
		v.grid.draw(f, screen)
	}
	v.sheets.draw(f, screen, v.scroll)
	v.table.draw(f, screen)
}

func (v *overview) keys(f *frame) []action {
	list := v.list(f)
	compare := "side by side"
	if v.comparing {
		compare = "fleet charts"
	}
	chooseColumns := func() intent { return openOverlay{overlay: newChooser(f, v, v.instances.labelColumns(f))} }
	own := allWhen(f.atFleet(), []action{
		onKey("b").help("b", "Group by model, engine, host, each label, or nothing").hinted("b", "group", 6).
			when(!f.wanted.narrowed()).decides(func() intent { return v.nextGrouping(f) }),
		onKey("<", ",").help("< > F6", "Sort by the previous or next column").hinted("<>", "sort", 5).does(func() { v.table.stepSort(-1) }),
		onKey(">", ".", "f6").does(func() { v.table.stepSort(1) }),
		onKey("r", "R", "I").help("r R I", "Reverse the order").hinted("r", "reverse", 12).does(list.reverse),
		onKey("!").help("!", "Sort by finding, the sickest first").hinted("!", "sickest", 7).
			does(func() { list.sortBy(f.column("finding")) }),
		onKey("c", "f").help("c f", "Choose columns").hinted("c", "columns", 8).decides(chooseColumns),
		onKey("left").help("← →", "Scroll chosen columns that do not fit").does(func() { v.table.shiftColumns(-1) }),
		onKey("right").does(func() { v.table.shiftColumns(1) }),
		onKey("s").help("s", "Chart the sort column for instances side by side").hinted("s", compare, 6).
			does(func() { v.comparing = !v.comparing }),
		onKey("m").help("m", "Mark or unmark an instance for those charts").hinted("m", "mark", 11).does(func() { v.toggleMark(list) }),
	})
	return append(own, allWhen(v.table.area.height > 0, list.keys(f, func() intent { return v.open(f) }))...)
}

func (v *overview) open(f *frame) intent {
	opened := v.list(f).open(f)
	if _, isGroup := opened.(openGroup); isGroup {
		v.instances.toTop()
	}
	return opened
}

// nextGrouping goes round none, model, engine, host and the instances' labels.
func (v *overview) nextGrouping(f *frame) intent {
	none := model.Column{}
	choices := append([]model.Column{none, f.column("model"), f.column("engine"), f.column("host")}, v.instances.labelColumns(f)...)
	next := choices[(slices.Index(choices, f.wanted.groupBy)+1)%len(choices)]
	clear(v.groups.marked)
	v.groups.toTop()
	if next == none {
		return inOrder{regroup{}, announce{text: "no groups"}}
	}
	return inOrder{regroup{by: next}, announce{text: "by " + next.Name()}}
}

func (v *overview) toggleMark(list *fleetList) {
	if row := list.selected(); row != nil {
		list.marked[row.id] = !list.marked[row.id]
		v.comparing = true
	}
}

// tableColumns and chooseColumns serve the chooser.
func (v *overview) tableColumns() (columns []model.Column, chosen bool) {
	if len(v.chosen) > 0 {
		return slices.Clone(v.chosen), true
	}
	isCount := func(p placedColumn) bool { return p.count }
	return columnsOf(slices.DeleteFunc(slices.Clone(v.table.placed), isCount)), false
}

func (v *overview) chooseColumns(f *frame, columns []model.Column) {
	v.chosen = columns
	v.list(f).shifted = 0
}

func (v *overview) moveBy(f *frame, rows int) {
	if f.atFleet() {
		v.list(f).moveBy(rows)
	}
	v.scroll = v.sheets.scrolled(v.scroll, rows)
}

func (v *overview) pageSize(*frame) int { return max(v.table.area.rows(), v.sheets.band.height) }

func (v *overview) click(f *frame, x, y int) intent {
	if readout := v.grid.click(f, x, y); readout != nil {
		return readout
	}
	list := v.list(f)
	area := v.table.area
	if column, found := columnAt(v.table.placed, x-area.margin); found && y == area.headingsY() {
		list.sortBy(column)
	}
	if again := list.clickRow(area, y); again {
		return v.open(f)
	}
	return nil
}

func (v *overview) field(f *frame) *model.Field { return v.list(f).order.Column.Field }
