package ui

import (
	"fmt"
	"slices"
	"strings"

	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/themes"
)

func (t *fleetTable) draw(f *frame, screen canvas.Canvas) {
	if t.area.height == 0 {
		return
	}
	if t.area.boxed() {
		t.drawBox(f, t.area.of(screen))
	}
	c := t.area.cells(screen)
	t.drawHeadings(f, c.Row(0))
	rows := t.list.visible(t.area.rows())
	for i, row := range rows {
		t.drawRow(f, c.Row(i+1), row, t.list.cursor.top+i == t.list.cursor.index)
	}
	switch {
	case len(t.list.all) == 0 && f.hasDevices:
		f.palette.write(c, markWidth, 1, line{muted("No model server is among the targets")})
	case len(t.list.all) == 0:
		f.palette.write(c, markWidth, 1, line{muted("Waiting for the first answers")})
	case len(rows) == 0:
		f.palette.write(c, markWidth, 1, t.list.nothingMatches())
	}
}

func (t *fleetTable) drawBox(f *frame, box canvas.Canvas) {
	title := line{strong("Replicas")}
	if f.scope.listsGroups() {
		title = append(title, muted(" by "), accent(canvas.Abridge(f.scope.groupBy.Name(), f.width/4)))
	}
	if note := t.estimatesNote(); note != "" && f.width >= wideSheetWidth {
		title = append(title, muted("  "+note))
	}
	f.palette.box(box, title, replicaCounts(f.snapshot.Fleet)...)
	f.palette.scrollbar(box, t.list.cursor.top, t.area.rows(), len(t.list.rows))
	if len(t.list.rows) > t.area.rows() {
		f.palette.counter(box, t.list.cursor.index, len(t.list.rows))
	}
	border := bottomBorder(box)
	notes, _ := fit(t.notes(f), border.Width()-2)
	f.palette.write(border, 0, 0, notes.spaced())
}

// estimatesNote says once what would otherwise be a mark on most figures.
func (t *fleetTable) estimatesNote() string {
	has := func(is func(model.Column) bool) bool { return slices.ContainsFunc(columnsOf(t.placed), is) }
	switch {
	case has(isLoad) && has(isPercentile):
		return "load and percentiles estimated"
	case has(isLoad):
		return "load estimated"
	case has(isPercentile):
		return "percentiles estimated"
	}
	return ""
}

func isLoad(column model.Column) bool { return column.Name() == "load" }

func isPercentile(column model.Column) bool {
	return column.Field != nil && strings.Contains(column.Name(), ".p")
}

// replicaCounts goes from the fullest to the shortest.
func replicaCounts(fleet model.Fleet) []line {
	if fleet.Instances == 0 {
		return nil
	}
	available := plain(fmt.Sprint(fleet.Serving()))
	if fleet.Serving()+fleet.Pending+fleet.States[model.Asleep] < fleet.Instances {
		available.role = themes.Critical
	}
	total := plain(fmt.Sprint(fleet.Instances))
	return []line{
		{total, muted(" total  "), available, muted(" available  "), plain(fmt.Sprint(fleet.Pending)), muted(" pending")},
		{available, muted(" of "), total, muted(" available")},
	}
}

// notes say what the table does not show by itself.
func (t *fleetTable) notes(f *frame) (notes []part) {
	list := t.list
	if list.filtered() {
		passed := fmt.Sprintf(": %d of %d", len(list.rows), len(list.all))
		notes = append(notes, part{line: line{muted("filter "), accent(list.filter.String()), muted(passed)}})
	}
	if typo := t.typo(f); typo != "" {
		notes = append(notes, part{line: line{strong(typo)}, rank: 1})
	}
	if !slices.Contains(columnsOf(t.placed), list.order.Column) && !list.sickFirst {
		notes = append(notes, part{line: line{muted("by "), accent(list.order.Column.Name() + sortArrow(list.order))}, rank: 2})
	}
	if t.hidden > 0 {
		notes = append(notes, part{line: line{muted(fmt.Sprintf("%d more columns →", t.hidden))}, rank: 1})
	}
	return notes
}

// typo points out the first label in use that no instance of the whole fleet has.
func (t *fleetTable) typo(f *frame) string {
	if f.wanted.narrowed() {
		return ""
	}
	for _, column := range slices.Concat(t.chosen, t.list.columnsInUse(), []model.Column{f.scope.groupBy}) {
		if typo := f.catalog.Typo(column, f.listed); typo != "" && !slices.Contains(countNames, column.Name()) {
			return typo
		}
	}
	return ""
}

func (t *fleetTable) drawHeadings(f *frame, c canvas.Canvas) {
	for _, placed := range t.placed {
		text := canvas.Abridge(fleetHeader(f, placed.column), placed.textWidth())
		if !t.area.boxed() && (isLoad(placed.column) || isPercentile(placed.column)) {
			text = "~" + text // there is no border to say so in
		}
		title := columnHeading(t.list.order, placed, text)
		if placed.meter > 0 {
			f.palette.write(c, placed.x+columnGap, 0, line{title})
		} else {
			placed.draw(f, c, title)
		}
	}
	if t.trendWidth == 0 {
		return
	}
	title := line{heading("TREND"), muted(" " + t.trend.label + " " + model.FormatSpan(t.trendRange(f)))}
	if title.width() > t.trendWidth {
		title = title[:1]
	}
	f.palette.write(c, t.trendX, 0, title)
}

func (t *fleetTable) drawRow(f *frame, c canvas.Canvas, row *fleetRow, selected bool) {
	switch modelParts := t.modelParts(f, row); {
	case len(modelParts) > 0:
		f.palette.bar(c.Sub(t.drawLeading(f, c, row), 0, c.Width(), 1), modelParts)
	case row.health.state.HasFigures():
		t.drawCells(f, c, row)
	default:
		t.drawTrouble(f, c, row)
	}
	f.palette.write(c, 0, 0, line{row.look().mark()})
	if t.list.marked[row.id] {
		f.palette.write(c, 1, 0, line{accent("›")})
	}
	if selected {
		f.palette.highlightStart(c.Sub(1, 0, c.Width(), 1), t.placed[0].right())
	}
}

// modelParts fill the row of an instance that has a figure for none of the automatic columns.
func (t *fleetTable) modelParts(f *frame, row *fleetRow) []part {
	hasFigure := func(p placedColumn) bool { return row.Value(p.column).Status != model.Absent }
	if row.health.state != model.Up || len(t.chosen) > 0 || slices.ContainsFunc(t.placed, hasFigure) {
		return nil
	}
	parts := statParts(f, subject{Figures: row.figures}, modelStats)
	if len(parts) == 0 {
		return nil
	}
	return titled(line{muted(row.Text(f.column("model")))}, parts)
}

func (t *fleetTable) drawCells(f *frame, c canvas.Canvas, row *fleetRow) {
	age := line{strong(row.health.sampleAge(f))}
	ageX := min(t.trendX, c.Width()-age.width())
	for _, placed := range t.placed {
		if placed.column.Field == nil {
			drawTextCell(f, c, placed, row)
			continue
		}
		// The age of stale figures matters more than those whose room it takes.
		if row.stale() && placed.right() >= ageX {
			break
		}
		drawFigureCell(f, c, placed, row)
	}
	t.drawFindingForLoad(f, c, row)
	if row.stale() {
		f.palette.write(c, ageX, 0, age)
		return
	}
	f.palette.sparkline(c.Sub(t.trendX, 0, t.trendWidth, 1), firstLine(f.answers.trends[row.id]), themes.Chart1)
}

// drawFindingForLoad names the finding of an instance that has no load, such as a stalled one, where its meter would be.
func (t *fleetTable) drawFindingForLoad(f *frame, c canvas.Canvas, row *fleetRow) {
	i := slices.IndexFunc(columnsOf(t.placed), isLoad)
	if i < 0 || row.instance == nil || !isSick(row.instance) || row.Value(t.placed[i].column).Status == model.Known {
		return
	}
	cell := t.placed[i]
	if title := row.instance.Finding.Title; canvas.Width(title) <= cell.textWidth() {
		f.palette.write(c, cell.x+columnGap, 0, line{row.look().name(title)}.padRight(cell.textWidth()))
	}
}

func drawFigureCell(f *frame, c canvas.Canvas, placed placedColumn, row *fleetRow) {
	value := row.Value(placed.column)
	role := themes.Text
	if value.Number == 0 {
		role = themes.Muted // so that the eye finds the one row that has a queue, or errors
	}
	text := f.warmed(figure(row.figures, placed.column, role, row.stale()), row.figures, placed.column)
	if !row.stale() {
		placed.drawMeter(f, c, value, text)
	}
	if text.text == "" {
		text.text = row.Text(placed.column) // it may say that the GPUs are shared
	}
	placed.draw(f, c, text)
}

func drawTextCell(f *frame, c canvas.Canvas, placed placedColumn, row *fleetRow) {
	text := muted(canvas.Abridge(row.Text(placed.column), placed.textWidth()))
	if isLeading(placed) && !row.stale() {
		text.role = themes.Text
	}
	switch {
	case placed.x == 0 && row.look() <= lookSlow:
		text = row.look().name(text.text)
	case placed.column.Name() == "limited_by" && !row.stale():
		text.role = warmth(row.Value(f.column("load")).Number, text.role)
	}
	placed.draw(f, c, text)
}

// isLeading reports whether a column is the name, or one of a group's counts.
func isLeading(placed placedColumn) bool { return placed.x == 0 || placed.count }

// drawLeading returns where the rest of the row begins.
func (t *fleetTable) drawLeading(f *frame, c canvas.Canvas, row *fleetRow) (x int) {
	for _, placed := range t.placed {
		if isLeading(placed) {
			drawTextCell(f, c, placed, row)
			x = placed.right()
		}
	}
	return x + columnGap
}

// drawTrouble gives the room of a row's figures to the reason why it has none.
func (t *fleetTable) drawTrouble(f *frame, c canvas.Canvas, row *fleetRow) {
	h := row.health
	x := f.palette.write(c, t.drawLeading(f, c, row), 0, line{styled(h.look().mark().role, h.stateAge(f))})
	if h.cause != "" {
		f.palette.write(c, x, 0, line{plain(canvas.Truncate(": "+h.cause, c.Width()-x))})
	}
}
