package ui

import (
	"slices"

	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/model"
)

// The chooser clips the headings and the names that are longer than these.
const (
	longestHeading = 14
	longestName    = 36
)

// columnOwner is a table whose columns can be chosen.
type columnOwner interface {
	// tableColumns lists those that it has now, and says whether the user chose them.
	tableColumns() (columns []model.Column, chosen bool)
	// chooseColumns takes none to mean the automatic choice.
	chooseColumns(f *frame, columns []model.Column)
}

// chooser is the overlay in which a table's columns are picked.
type chooser struct {
	owner   columnOwner
	columns []model.Column
	cursor  cursor
}

// newChooser offers the catalog's texts, then the labels, then the figures. The name is always shown, so it is not offered.
func newChooser(f *frame, owner columnOwner, labels []model.Column) *chooser {
	columns := f.catalog.Columns()
	isListed := func(c model.Column) bool { return slices.Contains(columns, c) }
	firstFigure := slices.IndexFunc(columns, func(c model.Column) bool { return c.Field != nil })
	columns = slices.Insert(columns, firstFigure, slices.DeleteFunc(labels, isListed)...)
	// Flags can name percentiles that the catalog does not list.
	inUse, _ := owner.tableColumns()
	for _, column := range inUse {
		if !isListed(column) {
			columns = append(columns, column)
		}
	}
	columns = slices.DeleteFunc(columns, func(c model.Column) bool { return c.Name() == "name" })
	return &chooser{owner: owner, columns: columns}
}

func (c *chooser) selected() model.Column { return c.columns[c.cursor.index] }

func (c *chooser) toggle(f *frame) {
	columns, _ := c.owner.tableColumns()
	if i := slices.Index(columns, c.selected()); i >= 0 {
		columns = slices.Delete(columns, i, i+1)
	} else {
		columns = append(columns, c.selected())
	}
	if len(columns) == 0 {
		columns = []model.Column{f.column("name")} // no columns at all would mean the automatic ones
	}
	c.owner.chooseColumns(f, columns)
}

func (c *chooser) keys(f *frame) []action {
	return []action{
		onKey("space", "enter").hinted("Space", "show or hide", 1).does(func() { c.toggle(f) }),
		onKey("a").hinted("a", "automatic", 2).does(func() { c.owner.chooseColumns(f, nil) }),
		onKey("i", "?").hinted("i", "explain", 3).asks(explain{field: c.selected().Field}),
		onKey("esc", "q", "c", "f").hinted("Esc", "done", 0).asks(closeOverlay{}),
	}
}

func (c *chooser) moveBy(f *frame, rows int) {
	c.cursor.index += rows
	c.cursor.reveal(c.pageSize(f), len(c.columns))
}

func (c *chooser) pageSize(f *frame) int { return max(f.body.height-2, 1) }

func (c *chooser) click(f *frame, _, y int) intent {
	offset := y - f.body.top - 1
	index := c.cursor.top + offset
	if offset >= 0 && offset < c.pageSize(f) && index < len(c.columns) {
		c.cursor.index = index
		c.toggle(f)
	}
	return nil
}

func (c *chooser) draw(f *frame, box canvas.Canvas) {
	inUse, chosen := c.owner.tableColumns()
	note := "automatic: as many as fit"
	if chosen {
		note = "your choice"
	}
	inside := f.palette.box(box, line{strong("Columns")}, line{muted(note)})
	at := c.cursor
	at.reveal(inside.Height(), len(c.columns)) // the terminal may have shrunk
	f.palette.scrollbar(box, at.top, inside.Height(), len(c.columns))

	var headerWidth, nameWidth int
	for _, column := range c.columns {
		headerWidth = max(headerWidth, canvas.Width(column.Header()))
		nameWidth = max(nameWidth, canvas.Width(column.Name()))
	}
	headerWidth = min(headerWidth, longestHeading)
	nameWidth = min(nameWidth, longestName, max(inside.Width()/3, longestHeading))

	for y, column := range inView(c.columns, at.top, inside.Height()) {
		tick := muted(" [ ] ")
		if slices.Contains(inUse, column) {
			tick = accent(" [x] ")
		}
		row := slices.Concat(
			line{tick},
			line{strong(canvas.Abridge(column.Header(), headerWidth))}.padRight(headerWidth+1),
			line{plain(canvas.Abridge(column.Name(), nameWidth))}.padRight(nameWidth+1),
		)
		row = append(row, muted(canvas.Truncate(column.Help(), inside.Width()-row.width())))
		f.palette.write(inside, 0, y, row)
		if at.top+y == at.index {
			f.palette.highlight(inside.Row(y))
		}
	}
}
