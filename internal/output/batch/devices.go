package batch

import (
	"cmp"
	"fmt"

	"github.com/llmtop/llmtop/internal/output/grid"
	"github.com/llmtop/llmtop/model"
)

// deviceRow is a GPU or a host in a table.
type deviceRow struct{ *model.Device }

func (d deviceRow) state() string { return cmp.Or(string(d.Health), string(d.State)) }

func (d deviceRow) Text(model.Column) string { return deviceName(*d.Device) }

func (d deviceRow) Words() string { return deviceName(*d.Device) + " " + d.Name + " " + d.state() }

func (deviceRow) Severity() model.Severity { return "" }

func deviceName(d model.Device) string {
	if d.Index >= 0 {
		return fmt.Sprintf("%s/%d", d.Host, d.Index)
	}
	return d.Host
}

// deviceRows applies the filter and the order where they are about such devices.
func (w *Writer) deviceRows(devices []model.Device, subject model.Subject) (rows []deviceRow) {
	for i := range devices {
		if row := (deviceRow{&devices[i]}); !w.Filter.Suits(subject) || w.Filter.Passes(row) {
			rows = append(rows, row)
		}
	}
	if w.Sort != nil && w.Sort.Column.IsOf(subject) {
		model.SortEntries(*w.Sort, rows)
	}
	return rows
}

func (w *Writer) deviceTable(devices []model.Device, subject model.Subject, names string) {
	rows := w.deviceRows(devices, subject)
	if len(rows) == 0 {
		return
	}
	columns := []grid.Column{{Header: "HOST"}, {Header: "NAME"}, {Header: "STATE"}}
	for _, d := range rows {
		for i, text := range []string{deviceName(*d.Device), d.Name, d.state()} {
			columns[i].Cells = append(columns[i].Cells, text)
		}
	}
	for _, c := range w.named(names) {
		col := grid.Column{Header: c.Header(), IsFigure: true}
		for _, d := range rows {
			col.Cells = append(col.Cells, d.Value(c).Format(c.Unit()))
		}
		columns = append(columns, col)
	}
	w.write(grid.Render(columns, grid.NotExported))
}
