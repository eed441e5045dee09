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

// A table sorts and filters by the catalog's columns, so a device's two texts go by these names.
const (
	variantColumn = "model"  // a card's board, or a host's kind
	usersColumn   = "engine" // the instances that use it
)

// deviceRow is a GPU or a host.
type deviceRow struct {
	*model.Device
	name, variant, users string
	userWords            string // a word that finds an instance finds its devices too
	underMachine         bool   // it runs on a machine that is listed too
}

func (r *deviceRow) key() string { return r.ID }

func (r *deviceRow) look() look { return lookOfDevice(r.Device) }

func (r *deviceRow) state() string { return cmp.Or(string(r.Health), string(r.State)) }

func (r *deviceRow) Severity() model.Severity { return "" }

func (r *deviceRow) Words() string {
	return strings.Join([]string{r.name, r.ID, r.variant, r.users, r.state(), r.userWords}, " ")
}

func (r *deviceRow) Text(column model.Column) string {
	switch column.Name() {
	case "name":
		return r.name
	case "id":
		return r.ID
	case "state":
		return r.state()
	case variantColumn:
		return r.variant
	case usersColumn:
		return r.users
	}
	return ""
}

// deviceList is a table of devices.
type deviceList struct {
	table[*deviceRow]
	devices []model.Device // in the snapshot's order
	serial  int            // of that snapshot
}

// take lists a snapshot's devices: cards with the sick first, and hosts as they come.
func (l *deviceList) take(f *frame, devices []model.Device) {
	if l.serial == f.serial {
		return
	}
	l.serial = f.serial
	l.devices = devices

	names := f.names()
	wordsOfUsers := userWords(f.snapshot.Instances)
	machines := map[string]bool{}
	for i := range devices {
		if devices[i].Kind == "machine" {
			machines[devices[i].Host] = true
		}
	}
	rows := make([]*deviceRow, len(devices))
	for i := range devices {
		device := &devices[i]
		row := &deviceRow{Device: device, name: deviceName(device), variant: device.Kind, users: userNames(device, names)}
		row.userWords = wordsOfUsers(device.Instances)
		if isCard(device) {
			row.variant = strings.TrimPrefix(device.Name, "NVIDIA ")
		}
		row.underMachine = device.Kind != "machine" && machines[device.Host]
		rows[i] = row
	}
	if len(devices) > 0 && isCard(&devices[0]) {
		slices.SortStableFunc(rows, worstFirst)
	}
	l.show(rows)
}

// userWords returns a function that joins the words of a device's users. It does so once for all devices that share a list.
func userWords(instances []model.Instance) func(ids []string) string {
	words := map[string]string{}
	for i := range instances {
		words[instances[i].ID] = instances[i].Words()
	}
	joined := map[*string]string{}
	return func(ids []string) string {
		if len(ids) == 0 {
			return ""
		}
		list := &ids[0]
		if joined[list] == "" {
			var all []string
			for _, id := range ids {
				all = append(all, words[id])
			}
			joined[list] = strings.Join(all, " ")
		}
		return joined[list]
	}
}

// cell sets pods and processes in under their machine, while they are listed after it.
func (l *deviceList) cell(column model.Column, row *deviceRow) string {
	if column.Name() == "name" && row.underMachine && l.unsorted() {
		return "╰ " + row.name
	}
	return row.Text(column)
}

func isCard(device *model.Device) bool { return device.Kind == "gpu" }

func deviceName(device *model.Device) string {
	switch {
	case !isCard(device):
		return device.Name
	case device.Index >= 0:
		return fmt.Sprintf("%s/%d", device.Host, device.Index)
	}
	return device.Host + "/" + cmp.Or(device.UUID, device.Name)
}

func userNames(device *model.Device, names map[string]string) string {
	ids := device.Instances
	if len(ids) > 2 {
		return fmt.Sprintf("%s +%d", cmp.Or(names[ids[0]], ids[0]), len(ids)-1)
	}
	var all []string
	for _, id := range ids {
		all = append(all, cmp.Or(names[id], id))
	}
	return strings.Join(all, ", ")
}

// deviceTrouble is what is wrong with a device, the worst first.
func deviceTrouble(device *model.Device) []string {
	problemsSayWhy := device.Health == model.Lost && len(device.Problems) > 0
	if device.State == model.Up || problemsSayWhy {
		return device.Problems
	}
	return append(slices.Clone(device.Problems), strings.TrimSuffix(string(device.State)+": "+device.Cause, ": "))
}

// deviceTable is a deviceList laid out in columns. The health takes what is left.
type deviceTable struct {
	kind   *deviceKind
	list   *deviceList
	area   tableArea
	placed []placedColumn
	restX  int
}

// planDeviceTable keeps the most useful columns that some device has.
func planDeviceTable(q *inquiry, kind *deviceKind, list *deviceList, area tableArea) deviceTable {
	f := q.frame
	t := deviceTable{kind: kind, list: list, area: area}
	width := area.width(f)
	name := t.textColumn(f.column("name"), width/3)
	room := width - name.width
	if kind.healthHeading != "" {
		room -= max(width/5, len("  healthy "))
	}
	kept := map[string]placedColumn{}
	for _, candidate := range byRank(kind.columns) {
		column := f.column(candidate.name)
		placed := figureColumn(column, 0, width)
		if column.Field == nil {
			placed = t.textColumn(column, width/7)
		}
		if placed.width > room {
			continue
		}
		q.askColumns(column)
		if t.anyHas(column) {
			kept[candidate.name] = placed
			room -= placed.width
		}
	}
	t.placed = append([]placedColumn{name}, inDeclaredOrder(kind.columns, kept)...)
	t.restX = lineUp(t.placed) + columnGap
	return t
}

func (t *deviceTable) textColumn(column model.Column, most int) placedColumn {
	width := canvas.Width(t.header(column))
	for _, row := range t.list.all {
		width = max(width, min(canvas.Width(t.list.cell(column, row)), most))
	}
	return placedColumn{column: column, width: columnGap + width}
}

func (t *deviceTable) anyHas(column model.Column) bool {
	return slices.ContainsFunc(t.list.all, func(row *deviceRow) bool {
		return row.Text(column) != "" || row.Value(column).Status != model.Absent
	})
}

func (t *deviceTable) header(column model.Column) string {
	switch column.Name() {
	case variantColumn:
		return t.kind.variantHeading
	case usersColumn:
		return "USED BY"
	}
	return column.Header()
}

func (t *deviceTable) draw(f *frame, screen canvas.Canvas) {
	if t.area.height == 0 {
		return
	}
	l := t.list
	if box := t.area.of(screen); t.area.boxed() {
		f.palette.box(box, line{strong(t.kind.title)}, searchNote(l.filter.String()))
		f.palette.scrollbar(box, l.cursor.top, t.area.rows(), len(l.rows))
		if len(l.rows) > t.area.rows() {
			f.palette.counter(box, l.cursor.index, len(l.rows))
		}
	}
	c := t.area.cells(screen)
	for _, placed := range t.placed {
		placed.draw(f, c.Row(0), columnHeading(l.order, placed, t.header(placed.column)))
	}
	if t.kind.healthHeading != "" {
		f.palette.write(c, t.restX, 0, line{columnHeading(l.order, placedColumn{}, t.kind.healthHeading)})
	}
	rows := l.visible(t.area.rows())
	for i, row := range rows {
		t.drawRow(f, c.Row(i+1), row)
		if l.cursor.top+i == l.cursor.index {
			f.palette.highlight(c.Sub(1, i+1, c.Width(), 1))
		}
	}
	if len(rows) == 0 {
		f.palette.write(c, markWidth, 1, l.nothingMatches())
	}
}

func (t *deviceTable) drawRow(f *frame, c canvas.Canvas, row *deviceRow) {
	mark := row.look().mark()
	f.palette.write(c, 0, 0, line{mark})
	columns := t.placed
	if !row.State.HasFigures() {
		columns = columns[:1] // the reason takes the room of the others
	}
	for i, placed := range columns {
		text := canvas.Abridge(t.list.cell(placed.column, row), placed.textWidth())
		switch {
		case placed.column.Field != nil:
			value := f.warmed(figure(row.Figures, placed.column, themes.Text, row.State != model.Up), row.Figures, placed.column)
			placed.drawMeter(f, c, row.Value(placed.column), value)
			placed.draw(f, c, value)
		case i == 0:
			placed.draw(f, c, plain(text))
		default:
			placed.draw(f, c, muted(text))
		}
	}
	rest := muted(string(row.Health))
	if trouble := deviceTrouble(row.Device); len(trouble) > 0 {
		rest = styled(mark.role, trouble[0])
	}
	x := columns[len(columns)-1].right() + columnGap
	rest.text = canvas.Truncate(rest.text, c.Width()-x)
	f.palette.write(c, x, 0, line{rest})
}
