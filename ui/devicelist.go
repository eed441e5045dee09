package ui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/themes"
)

// A device's row is dressed as an instance, to be sorted and filtered as one. These texts then hold its own.
const (
	sortColumn  = "model"  // its board or kind
	usersColumn = "engine" // the instances that use it
)

// deviceList is a table of devices.
type deviceList struct {
	table
	devices []model.Device
	byID    map[string]*model.Device
}

func (l *deviceList) take(devices []model.Device, d *dashboard) {
	if len(devices) > 0 && len(l.devices) > 0 && &devices[0] == &l.devices[0] {
		return
	}
	l.devices, l.byID, l.rank = devices, map[string]*model.Device{}, map[string]int{}
	rows, names := make([]model.Instance, len(devices)), d.instanceNames()
	// A word that finds an instance finds its devices too.
	about := map[string]string{}
	for i := range d.feed.snapshot.Instances {
		about[d.feed.snapshot.Instances[i].ID] = d.feed.snapshot.Instances[i].Words()
	}
	for i := range devices {
		device := &devices[i]
		l.byID[device.ID], l.rank[device.ID] = device, i
		rows[i] = model.Instance{
			ID: device.ID, Name: deviceName(device), Model: device.Kind, Engine: users(device, names),
			State: cmp.Or(model.State(device.Health), device.State), Figures: device.Figures,
		}
		var words []string
		for _, id := range device.Instances {
			words = append(words, about[id])
		}
		rows[i].Target.Labels = model.NewLabels(map[string]string{"serves": strings.Join(words, " ")})
		if device.Kind == "gpu" {
			rows[i].Model = strings.TrimPrefix(device.Name, "NVIDIA ")
			l.rank[device.ID] += stateRank(lookOf(device)) * len(devices)
		}
	}
	l.show(rows)
}

func (l *deviceList) device() *model.Device {
	if row := l.selected(); row != nil {
		return l.byID[row.ID]
	}
	return nil
}

// instanceNames holds the display names of the instances that are known, by id.
func (d *dashboard) instanceNames() map[string]string {
	names := map[string]string{}
	for _, instances := range [][]model.Instance{d.replicas.all, d.feed.snapshot.Instances} {
		for i := range instances {
			names[instances[i].ID] = instances[i].Name
		}
	}
	return names
}

func users(device *model.Device, names map[string]string) string {
	var all []string
	for _, id := range device.Instances {
		all = append(all, cmp.Or(names[id], id))
	}
	if len(all) > 2 {
		return fmt.Sprintf("%s +%d", all[0], len(all)-1)
	}
	return strings.Join(all, ", ")
}

func (v *deviceView) border() int {
	if v.listBand.height >= 5 && v.height > 10 {
		return 1
	}
	return 0
}

func (v *deviceView) listRows() int { return max(v.listBand.height-2*v.border()-1, 0) }

func (v *deviceView) heading(column model.Column) string {
	switch column.Name() {
	case sortColumn:
		return v.kind.sortHeading
	case usersColumn:
		return "USED BY"
	}
	return column.Header()
}

// planColumns keeps the most useful columns that some device has, and a share of the width for its health.
func (v *deviceView) planColumns(p *plan, width int) []placedColumn {
	measure := func(name string, most int) (placed placedColumn, given bool) {
		column := v.column(name)
		placed = placedColumn{column: column, width: canvas.Width(v.heading(column))}
		if column.Field != nil {
			placed = v.measure(column, width)
			return placed, slices.ContainsFunc(v.list.devices, func(d model.Device) bool { return d.Value(column).Status != model.Absent })
		}
		for i := range v.list.all {
			text := v.cell(column, &v.list.all[i])
			placed.width, given = max(placed.width, min(canvas.Width(text), most)), given || text != ""
		}
		placed.width += columnGap
		return placed, given
	}
	name, _ := measure("name", width/3)
	room, kept := width-name.width, map[string]placedColumn{}
	if v.kind.stateHeading != "" {
		room -= max(width/5, len("  healthy "))
	}
	for _, candidate := range byRank(v.kind.columns) {
		placed, given := measure(candidate.name, width/7)
		if placed.width > room {
			continue
		}
		if p.needs = append(p.needs, placed.column); given {
			kept[candidate.name], room = placed, room-placed.width
		}
	}
	all := []placedColumn{name}
	for _, candidate := range v.kind.columns {
		if placed, ok := kept[candidate.name]; ok {
			placed.x = all[len(all)-1].x + all[len(all)-1].width
			all = append(all, placed)
		}
	}
	return all
}

// cell sets pods and processes in under their machine, while they are listed after it.
func (v *deviceView) cell(column model.Column, row *model.Instance) string {
	device := v.list.byID[row.ID]
	if column.Name() == "name" && device.Kind != "machine" && device.Kind != "gpu" && v.list.byID["machine:"+device.Host] != nil && v.list.unsorted() {
		return "╰ " + row.Name
	}
	return column.Text(row)
}

func (v *deviceView) drawList(c canvas.Canvas) {
	if c.Height() == 0 {
		return
	}
	l, border := &v.list, v.border()
	if border > 0 {
		v.palette.box(c, line{strong(v.kind.title)}, searchNote(l.filter.String()))
		v.palette.scrollbar(c, l.cursor.top, v.listRows(), len(l.rows))
		if len(l.rows) > v.listRows() {
			v.palette.writeRight(c.Sub(1, c.Height()-1, c.Width()-2, 1), 0, line{muted(fmt.Sprintf("%d/%d", l.cursor.index+1, len(l.rows)))}.spaced())
		}
	}
	c = c.Sub(border, border, c.Width()-2*border, v.listRows()+1)
	last := v.placed[len(v.placed)-1]
	restX := last.x + last.width + columnGap
	for _, placed := range v.placed {
		v.drawCell(c.Row(0), placed, l.heading(placed.column, v.heading(placed.column)))
	}
	if v.kind.stateHeading != "" {
		v.palette.write(c, restX, 0, line{l.heading(model.Column{}, v.kind.stateHeading)})
	}
	rows := l.visible(v.listRows())
	for i := range rows {
		v.drawRow(c.Row(i+1), &rows[i], restX)
		if l.cursor.top+i == l.cursor.index {
			c.Sub(1, i+1, c.Width(), 1).Restyle(v.palette.style(themes.Selected))
		}
	}
	if len(rows) == 0 {
		v.palette.write(c, markWidth, 1, line{muted("Nothing matches " + l.filter.String() + "; Esc shows all")})
	}
}

func (v *deviceView) drawRow(c canvas.Canvas, row *model.Instance, restX int) {
	device := v.list.byID[row.ID]
	mark := stateMark(lookOf(device))
	v.palette.write(c, 0, 0, line{mark})
	for _, placed := range v.placed {
		if placed.x > 0 && !device.State.HasFigures() {
			restX = placed.x + columnGap
			break
		}
		text := muted(canvas.Abridge(v.cell(placed.column, row), placed.width-columnGap))
		if placed.column.Field != nil {
			text = figure(row.Figures, placed.column, themes.Text, device.State != model.Up)
			v.drawCellMeter(c, placed, row.Value(placed.column))
		} else if placed.x == 0 {
			text.role = themes.Text
		}
		v.drawCell(c, placed, text)
	}
	state := muted(string(device.Health))
	if trouble := deviceTrouble(device); len(trouble) > 0 {
		state = span{trouble[0], mark.role}
	}
	state.text = canvas.Truncate(state.text, c.Width()-restX)
	v.palette.write(c, restX, 0, line{state})
}
