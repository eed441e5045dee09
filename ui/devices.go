package ui

import (
	"slices"

	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/model"
)

// deviceKind declares the view of GPUs, or that of hosts.
type deviceKind struct {
	subject     model.Subject
	title, noun string
	sign        string   // a field that is cheap to ask for, to learn whether there are any
	always      []string // fields that the marks need
	lacking     string
	facts       int // the usual number of rows about one device

	summary                   []summaryLine
	columns                   []automaticColumn
	sortHeading, stateHeading string
	panels                    []panel
	sections                  []section
}

func (k *deviceKind) of(snapshot model.Snapshot) []model.Device {
	if k.subject == model.OfGPU {
		return snapshot.GPUs
	}
	return snapshot.Hosts
}

// deviceView is a summary and a table of GPUs or hosts, above the selected one in detail.
type deviceView struct {
	*dashboard
	kind *deviceKind
	list deviceList

	zoomed bool // the detail has the whole screen
	whole  bool // the detail is of all devices together
	scroll int

	summary []summaryLine
	placed  []placedColumn
	cards   cardGrid
	facts   []fact

	summaryBand, listBand, factBand band
}

// newDeviceView starts with the order and the filter of the options, where they are about such devices.
func (d *dashboard) newDeviceView(kind *deviceKind) *deviceView {
	v := &deviceView{dashboard: d, kind: kind}
	if d.options.Sort.Column.IsOf(kind.subject) {
		v.list.order = d.options.Sort
	}
	if d.options.Filter.Suits(kind.subject) {
		v.list.filter = d.options.Filter
	}
	return v
}

func (v *deviceView) layOut(p *plan, room band) {
	// Another view's snapshot has no devices, and keys may come before this one's.
	if slices.Contains(v.feed.question.Columns, v.column(v.kind.sign)) {
		v.list.take(v.kind.of(v.feed.snapshot), v.dashboard)
	}
	v.summary, v.placed, v.cards, v.facts = nil, nil, cardGrid{}, nil
	v.summaryBand, v.listBand, v.factBand = band{}, band{}, band{}
	for _, name := range append(v.kind.always, v.kind.sign) {
		p.needs = append(p.needs, v.column(name))
	}
	p.needs = append(append(p.needs, v.list.order.Column), v.list.filter.Columns()...)
	p.status = v.troubleLines(append(v.findingTroubles(), v.sourceTroubles()...), max(room.height/10, 1))
	if len(p.status) == 0 && room.height >= 12 {
		p.status = v.sharedNote(p.instance)
	}
	p.statusBand = room.take(len(p.status))
	if len(v.list.all) == 0 {
		return
	}
	if !v.detailed() {
		v.layOutList(p, &room)
	}
	v.layOutDetail(p, room)
}

// detailed reports whether there is no table: one device needs none.
func (v *deviceView) detailed() bool {
	return v.zoomed || len(v.list.all) == 1 && len(v.list.rows) == 1
}

func (v *deviceView) layOutList(p *plan, room *band) {
	const leastDetail = 8
	lines := min(room.height/7, len(v.kind.summary))
	if v.width >= boxedSummaryWidth {
		lines = len(v.kind.summary)
	}
	v.summary = v.exportedLines(p, v.feed.snapshot.Fleet.Figures, v.kind.summary, lines)
	v.summaryBand = room.take((len(v.summary) + v.summariesAcross() - 1) / v.summariesAcross())
	wanted := len(v.list.all) + boxedTableFrame
	if v.kind.subject == model.OfGPU && room.height >= 12 && len(v.list.all) > 8 {
		v.cards = planCards(v.list.devices, v.width-4, room.height/5)
		v.cards.band = room.take(v.cards.rows + 2)
	}
	if room.height >= leastDetail+5 {
		wanted = min(wanted, room.height-leastDetail, max(room.height*2/5, 10))
	} else {
		wanted = room.height
	}
	v.listBand = room.take(wanted)
	v.placed = v.planColumns(p, v.width-2*v.border())
	v.list.cursor.reveal(v.listRows(), len(v.list.rows))
}

func (v *deviceView) summariesAcross() int { return 1 + min(v.width/boxedSummaryWidth, 1) }

func (v *deviceView) sharedNote(in *model.Instance) []line {
	if in == nil || v.kind.subject == model.OfGPU && in.GPUsJoinedBy != model.Shared || v.kind.subject == model.OfHost && in.HostJoinedBy != model.Shared {
		return nil
	}
	return hang(line{accent("shared ")}, "Other instances run on this machine too, and nothing says which uses what.", v.width, 1)
}

func (v *deviceView) draw(c canvas.Canvas) {
	v.drawStatus(c)
	if len(v.list.all) == 0 {
		if room := v.body(); v.answered() {
			room.take(v.plan.statusBand.height)
			text := "None is reported at this time."
			if v.narrowed() {
				text = v.kind.lacking
			}
			v.palette.note(v.palette.box(room.of(c), line{strong(v.kind.title)}), text)
		}
		return
	}
	if top, rows := v.summaryBand.of(c), v.summaryBand.height; rows > 0 {
		width := v.width / v.summariesAcross()
		v.drawSummaryLines(top.Sub(0, 0, width-(v.summariesAcross()-1)*columnGap, rows), v.summary[:min(rows, len(v.summary))])
		v.drawSummaryLines(top.Sub(width, 0, width, rows), v.summary[min(rows, len(v.summary)):])
	}
	v.drawCards(v.cards.band.of(c))
	v.drawList(v.listBand.of(c))
	v.drawFacts(v.factBand.of(c))
	v.drawGrid(v.plan.gridBand.of(c))
	v.drawSheets(c, v.scroll)
}

func (v *deviceView) keys() []action {
	listed, several, whole := !v.detailed(), len(v.list.all) > 1, "all "+v.kind.noun+"s"
	if v.whole {
		whole = "one " + v.kind.noun
	}
	user := ""
	if device := v.list.device(); device != nil && len(device.Instances) == 1 && v.atFleet() && !v.whole {
		user = device.Instances[0]
	}
	return []action{
		bind("Enter", "Show every row of the selected "+v.kind.noun+"; then open its instance", func() { v.zoomed = true }, "enter").
			when(listed).hinted("Enter", "details", 3),
		bind("", "", func() { v.opened, v.zoomed, v.tab = user, false, 0 }, "enter").when(!listed && user != "").hinted("Enter", "instance", 4),
		bind("", "", func() { v.zoomed, v.scroll = false, 0 }, "esc").when(v.zoomed && several).hinted("Esc", "list", 2),
		bind("", "", func() { v.list.rearrange(v.list.order, model.Filter{}) }, "esc").when(v.list.filter.String() != "").hinted("Esc", "show all", 2),
		bind("a", "Charts and rows of all "+v.kind.noun+"s together, or of the selected one", func() { v.whole = !v.whole }, "a").
			when(several).hinted("a", whole, 5),
		bind("", "", func() { v.startFilter(&v.list.table, "a word, or a comparison") }, "/", "f4").when(listed).hinted("/", "filter", 4),
		bind("", "", func() { v.stepSort(-1) }, "<", ",").when(listed).hinted("<>", "sort", 5),
		bind("", "", func() { v.stepSort(1) }, ">", ".", "f6").when(listed),
		bind("", "", func() { v.list.sortBy(v.list.order.Column) }, "r", "R", "I").when(listed),
		bind("", "", func() { v.list.selectRow(v.list.cursor.index - 1) }, "left").when(several && v.zoomed).hinted("←→", v.kind.noun, 3),
		bind("", "", func() { v.list.selectRow(v.list.cursor.index + 1) }, "right").when(several && v.zoomed),
	}
}

// stepSort goes round the columns and the first order, which has none.
func (v *deviceView) stepSort(step int) {
	columns := []model.Column{{}}
	for _, placed := range v.placed {
		columns = append(columns, placed.column)
	}
	v.list.sortBy(columns[(max(slices.Index(columns, v.list.order.Column), 0)+step+len(columns))%len(columns)])
}

func (v *deviceView) moveBy(rows int) {
	if v.detailed() {
		v.scroll = v.plan.sheets.clamp(v.plan.sheets.clamp(v.scroll) + rows)
		return
	}
	v.list.selectRow(v.list.cursor.index + rows)
}

func (v *deviceView) pageSize() int {
	if v.detailed() {
		return v.plan.sheets.band.height - 1
	}
	return v.listRows()
}

func (v *deviceView) clickAt(x, y int) {
	v.clickCards(x-2, y-v.cards.band.top-1)
	x, y = x-v.border(), y-v.listBand.top-v.border()
	switch index := v.list.cursor.top + y - 1; {
	case v.detailed():
	case y == 0:
		var column model.Column
		if i := slices.IndexFunc(v.placed, func(p placedColumn) bool { return x < p.x+p.width }); i >= 0 {
			column = v.placed[i].column
		}
		v.list.sortBy(column)
	case y < 0 || y > len(v.list.visible(v.listRows())):
	case index == v.list.cursor.index:
		v.zoomed = true
	default:
		v.list.selectRow(index)
	}
}

func (v *deviceView) field() *model.Field {
	if field := v.list.order.Column.Field; field != nil {
		return field
	}
	return v.column(v.kind.sign).Field
}
