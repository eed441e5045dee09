package ui

import (
	"cmp"
	"slices"

	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/model"
)

// deviceKind declares the view of GPUs, or that of hosts.
type deviceKind struct {
	subject     model.Subject
	title, noun string
	sign        string   // a field that is cheap to ask for, to learn whether there are any
	forMarks    []string // the fields that their marks and colours need
	lacking     string   // what to do when an instance has none
	usualFacts  int      // rows about one device

	summary                       []summaryLine
	columns                       []automaticColumn
	variantHeading, healthHeading string // the second is empty if they have no health
	panels                        []panel
	sections                      []section
}

func (k *deviceKind) areCards() bool { return k.subject == model.OfGPU }

func (k *deviceKind) of(snapshot model.Snapshot) []model.Device {
	if k.areCards() {
		return snapshot.GPUs
	}
	return snapshot.Hosts
}

// joinOf is how an instance's devices of this kind were found.
func (k *deviceKind) joinOf(in *model.Instance) model.Join {
	if k.areCards() {
		return in.GPUsJoinedBy
	}
	return in.HostJoinedBy
}

// inquire asks for what any snapshot of such devices must hold.
func (k *deviceKind) inquire(f *frame, s subject) *inquiry {
	q := newInquiry(f, s)
	q.ask(k.sign)
	q.ask(k.forMarks...)
	return q
}

// deviceView is a summary and a table of GPUs or hosts, above the selected one in detail.
type deviceView struct {
	kind *deviceKind
	list deviceList

	zoomed   bool // the detail has the whole screen
	together bool // the detail is of all devices together
	scroll   int

	deviceLayout
}

type deviceLayout struct {
	status      textBlock
	summary     []summaryLine
	summaryBand band
	cards       cardGrid
	table       deviceTable
	detail      deviceDetail
}

// newDeviceView starts with the given order and filter, where they are about such devices.
func newDeviceView(kind *deviceKind, order model.Order, filter model.Filter) *deviceView {
	v := &deviceView{kind: kind}
	if order.Column.IsOf(kind.subject) {
		v.list.order = order
	}
	if filter.Suits(kind.subject) {
		v.list.filter = filter
	}
	return v
}

func (v *deviceView) layOut(f *frame) needs {
	v.deviceLayout = deviceLayout{}
	// Another view's snapshot has no devices, and keys may come before this view's first.
	if slices.Contains(f.question.Columns, f.column(v.kind.sign)) {
		v.list.take(f, v.kind.of(f.snapshot))
	}
	// The summary is of all the scope's devices, also those that an instance only shares.
	all := f.subject
	all.Figures = f.snapshot.Fleet.Figures
	q := v.kind.inquire(f, all)
	room := f.body
	q.askColumns(v.list.columnsInUse()...)
	v.status = room.takeFor(v.statusLines(f, room.height))
	if len(v.list.all) == 0 {
		return q.needs
	}
	if !v.detailed() {
		v.layOutList(q, &room)
	}
	if v.list.selected() != nil && room.height > 0 {
		v.layOutDetail(f, room, &q.needs)
	}
	return q.needs
}

func (v *deviceView) statusLines(f *frame, height int) []line {
	const heightForSharedNote = 12
	if trouble := worstTrouble(f, sourceTroubles(f), height/10); len(trouble) > 0 {
		return trouble
	}
	shared := !f.atFleet() && v.kind.joinOf(f.subject.instance) == model.Shared
	if shared && height >= heightForSharedNote {
		return hang(line{accent("shared ")}, "Other instances run on this machine too, and nothing says which uses what.", f.width, 1)
	}
	return nil
}

// detailed reports whether there is no table. One device needs none.
func (v *deviceView) detailed() bool {
	return v.zoomed || len(v.list.all) == 1 && len(v.list.rows) == 1
}

func (v *deviceView) layOutList(q *inquiry, room *band) {
	const leastDetail, leastBoxedTable, heightForCards, fewCards = 8, 5, 12, 8
	f := q.frame
	lines := len(v.kind.summary)
	if summariesAcross(f) == 1 {
		lines = min(lines, room.height/7)
	}
	v.summary = shownLines(q, v.kind.summary, lines)
	v.summaryBand = room.take(divideUp(len(v.summary), summariesAcross(f)))

	if v.kind.areCards() && room.height >= heightForCards && len(v.list.all) > fewCards {
		v.cards = planCards(v.list.devices, f.width-4, room.height/5)
		v.cards.band = room.take(v.cards.rows + 2)
	}
	height := room.height
	if height >= leastDetail+leastBoxedTable {
		height = min(len(v.list.all)+boxedTableFrame, height-leastDetail, max(height*2/5, 10))
	}
	boxed := height >= leastBoxedTable && f.height > 10
	v.table = planDeviceTable(q, v.kind, &v.list, newTableArea(room.take(height), boxed))
	v.list.cursor.reveal(v.table.area.rows(), len(v.list.rows))
}

func summariesAcross(f *frame) int {
	if f.width >= widthForTwoSummaries {
		return 2
	}
	return 1
}

func (v *deviceView) draw(f *frame, screen canvas.Canvas) {
	v.status.draw(f, screen)
	if len(v.list.all) == 0 {
		v.drawNone(f, screen)
		return
	}
	v.drawSummary(f, v.summaryBand.of(screen))
	v.cards.draw(f, screen, v.list.selected())
	v.table.draw(f, screen)
	v.detail.draw(f, screen, v.scroll)
}

func (v *deviceView) drawNone(f *frame, screen canvas.Canvas) {
	if !f.answered {
		return
	}
	text := "None is reported at this time."
	if f.wanted.narrowed() {
		text = v.kind.lacking
	}
	room := f.body
	room.take(v.status.band.height)
	f.palette.note(f.palette.box(room.of(screen), line{strong(v.kind.title)}), text)
}

func (v *deviceView) drawSummary(f *frame, c canvas.Canvas) {
	if summariesAcross(f) == 1 {
		drawSummaryLines(f, c, inView(v.summary, 0, c.Height()))
		return
	}
	half := f.width / 2
	rows := c.Height()
	drawSummaryLines(f, c.Sub(0, 0, half-columnGap, rows), inView(v.summary, 0, rows))
	drawSummaryLines(f, c.Sub(half, 0, half, rows), inView(v.summary, rows, len(v.summary)))
}

func (v *deviceView) keys(f *frame) []action {
	noun := v.kind.noun
	listed := !v.detailed()
	several := len(v.list.all) > 1
	together := "all " + noun + "s"
	if v.together {
		together = "one " + noun
	}
	user := v.onlyUser(f)
	openUser := func() intent {
		v.zoomed = false
		return inOrder{openInstance{id: user}, goHome{}}
	}
	unzoom := func() {
		v.zoomed = false
		v.scroll = 0
	}
	filter := func() intent {
		return v.list.askFilter(f.catalog, "a word, or a comparison", func() []string { return nil })
	}
	return []action{
		onKey("enter").help("Enter", "Show every row of the selected "+noun+"; then open its instance").hinted("Enter", "details", 3).
			when(listed).does(func() { v.zoomed = true }),
		onKey("enter").hinted("Enter", "instance", 4).when(user != "").decides(openUser),
		onKey("esc").hinted("Esc", "list", 2).when(v.zoomed && several).does(unzoom),
		onKey("esc").hinted("Esc", "show all", 2).when(v.list.filtered()).does(v.list.dropFilter),
		onKey("a").help("a", "Charts and rows of all "+noun+"s together, or of the selected one").hinted("a", together, 5).
			when(several).does(func() { v.together = !v.together }),
		onKey("/", "f4").hinted("/", "filter", 4).when(listed).decides(filter),
		onKey("<", ",").hinted("<>", "sort", 5).when(listed).does(func() { v.stepSort(-1) }),
		onKey(">", ".", "f6").when(listed).does(func() { v.stepSort(1) }),
		onKey("r", "R", "I").when(listed).does(v.list.reverse),
		onKey("left").hinted("←→", noun, 3).when(v.zoomed && several).does(func() { v.list.moveBy(-1) }),
		onKey("right").when(v.zoomed && several).does(func() { v.list.moveBy(1) }),
	}
}

// onlyUser is the id of the instance that the device in detail leads to, if there is exactly one.
func (v *deviceView) onlyUser(f *frame) string {
	row := v.list.selected()
	if row == nil || len(row.Instances) != 1 || !f.atFleet() || v.together {
		return ""
	}
	return row.Instances[0]
}

// stepSort goes round the columns and the first order, which is by no column.
func (v *deviceView) stepSort(step int) {
	v.list.stepSort(append([]model.Column{{}}, columnsOf(v.table.placed)...), step)
}

func (v *deviceView) moveBy(_ *frame, rows int) {
	if v.detailed() {
		v.scroll = v.detail.sheets.scrolled(v.scroll, rows)
		return
	}
	v.list.moveBy(rows)
}

func (v *deviceView) pageSize(*frame) int {
	if v.detailed() {
		return v.detail.sheets.band.height - 1
	}
	return v.table.area.rows()
}

func (v *deviceView) click(f *frame, x, y int) intent {
	if readout := v.detail.grid.click(f, x, y); readout != nil {
		return readout
	}
	area := v.table.area
	switch card := v.cards.cardAt(x, y); {
	case v.detailed():
	case card != nil:
		v.list.followed = card.ID
		v.list.show(v.list.all)
	case y == area.headingsY():
		// To the right of the columns stands the health, which goes back to the first order.
		column, _ := columnAt(v.table.placed, max(x-area.margin, 0))
		v.list.sortBy(column)
	default:
		v.zoomed = v.list.clickRow(area, y)
	}
	return nil
}

func (v *deviceView) field(f *frame) *model.Field {
	return cmp.Or(v.list.order.Column.Field, f.column(v.kind.sign).Field)
}
