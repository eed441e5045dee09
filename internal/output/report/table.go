package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/llmtop/llmtop/model"
)

// notExported keeps a cell from being blank, so that tools that split on spaces still find their column.
const notExported = "n/a"

var statesInOrder = []model.State{
	model.Up, model.Slow, model.Ambiguous, model.Starting, model.Pending, model.Asleep, model.NoMetrics, model.Denied, model.Down,
}

func (w *Writer) tableFrame(snap model.Snapshot) {
	if w.frames > 0 {
		w.write("\n")
	}
	w.write(w.heading(snap) + "\n")
	if snap.Fleet.Instances > 1 {
		w.write(w.summary(snap.Fleet) + "\n")
	}
	for _, c := range w.whenExported {
		if snap.Fleet.Value(c).Status != model.Absent && !slices.Contains(w.Columns, c) {
			w.Columns = append(w.Columns, c)
		}
	}
	if len(snap.Groups) > 0 {
		w.groupTable(snap.Groups)
	}
	if len(snap.Instances) > 0 {
		w.instanceTable(snap.Instances)
	} else if snap.Fleet.Instances > 0 {
		w.write("No instance matches " + model.Printable(w.Filter.String()) + "\n")
	}
	for _, in := range snap.Instances {
		if in.Cause != "" {
			w.write(fmt.Sprintf("%s: %s: %s\n", in.Name, in.State, in.Cause))
		}
	}
	for _, f := range snap.Findings {
		if f.ID != "down" && f.ID != "unreadable" && f.ID != "gpu-fault" { // which states and problems tell
			w.write(findingLine(f, snap.Time) + "\n")
		}
	}
	w.write(objectiveLines(snap.Fleet.Objectives))
	// Devices get tables of their own when there is no server to show; otherwise only their troubles are told.
	if snap.Fleet.Instances == 0 {
		w.deviceTable(w.arranged(snap.GPUs, model.OfGPU), gpuColumns)
		w.deviceTable(w.arranged(snap.Hosts, model.OfHost), hostColumns)
	}
	for _, gpu := range snap.GPUs {
		if len(gpu.Problems) > 0 {
			w.write(fmt.Sprintf("%s: %s: %s\n", deviceName(gpu), gpu.Health, strings.Join(gpu.Problems, "; ")))
		}
	}
	for _, t := range snap.Targets {
		if t.Cause != "" && (t.DevicesOnly || w.isExporter(t)) {
			w.write(fmt.Sprintf("%s: %s: %s\n", t.ID, t.State, t.Cause))
		}
	}
}

func (w *Writer) isExporter(t model.TargetStatus) bool {
	engine := w.Catalog.Engine(t.Kind)
	return engine != nil && engine.Subject() != model.OfInstance
}

func (w *Writer) instanceTable(instances []model.Instance) {
	var columns []column
	for _, c := range w.Columns {
		col := column{header: c.Header(), isFigure: c.Field != nil}
		for i := range instances {
			col.cells = append(col.cells, c.Text(&instances[i]))
		}
		columns = append(columns, col)
	}
	w.write(aligned(columns, notExported))
}

func (w *Writer) groupTable(groups []model.Group) {
	columns := []column{{header: strings.ToUpper(groups[0].Key)}, {header: "TOTAL", isFigure: true}, {header: "AVAIL", isFigure: true}, {header: "PENDING", isFigure: true}}
	for _, g := range groups {
		for i, text := range []string{cmp.Or(g.Value, "(none)"), fmt.Sprint(g.Instances), fmt.Sprint(g.Available), fmt.Sprint(g.Pending)} {
			columns[i].cells = append(columns[i].cells, text)
		}
	}
	for _, c := range slices.DeleteFunc(slices.Clone(w.Columns), func(c model.Column) bool { return c.Field == nil }) {
		col := column{header: c.Header(), isFigure: true}
		for _, g := range groups {
			col.cells = append(col.cells, g.Figures.Value(c).Format(c.Unit()))
		}
		columns = append(columns, col)
	}
	w.write(aligned(columns, notExported))
}

func deviceName(d model.Device) string {
	if d.Index >= 0 {
		return fmt.Sprintf("%s/%d", d.Host, d.Index)
	}
	return d.Host
}

// arranged dresses devices as instances, and applies the filter and the order where they are about such devices.
func (w *Writer) arranged(devices []model.Device, subject model.Subject) (rows []model.Instance) {
	for _, d := range devices {
		rows = append(rows, model.Instance{Name: deviceName(d), Model: d.Name, State: cmp.Or(model.State(d.Health), d.State), Figures: d.Figures})
	}
	if w.Filter.Suits(subject) {
		rows = w.Filter.Apply(rows)
	}
	if w.Sort != nil && w.Sort.Column.IsOf(subject) {
		w.Sort.Sort(rows)
	}
	return rows
}

func (w *Writer) deviceTable(devices []model.Instance, names string) {
	if len(devices) == 0 {
		return
	}
	columns := []column{{header: "HOST"}, {header: "NAME"}, {header: "STATE"}}
	for _, d := range devices {
		for i, text := range []string{d.Name, d.Model, string(d.State)} {
			columns[i].cells = append(columns[i].cells, text)
		}
	}
	for _, c := range w.named(names) {
		col := column{header: c.Header(), isFigure: true}
		for _, d := range devices {
			col.cells = append(col.cells, d.Value(c).Format(c.Unit()))
		}
		columns = append(columns, col)
	}
	w.write(aligned(columns, notExported))
}

func (w *Writer) heading(snap model.Snapshot) string {
	var counts []string
	for _, state := range statesInOrder {
		if n := snap.Fleet.States[state]; n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, state))
		}
	}
	noun := "instances"
	if snap.Fleet.Instances == 1 {
		noun = "instance"
	}
	words := []string{"llmtop", snap.Time.In(w.Location).Format("2006-01-02 15:04:05 MST"), strings.TrimSuffix(fmt.Sprintf("%d %s: %s", snap.Fleet.Instances, noun, strings.Join(counts, ", ")), ": ")}
	if snap.Window != 0 {
		words = append(words, "window "+model.FormatSpan(roundedWindow(snap.Window)))
	}
	if snap.Simulated {
		words = append(words, "SIMULATED")
	}
	return strings.Join(words, "  ")
}

// roundedWindow hides the jitter of scrapes, which would make 30s read 29s.
func roundedWindow(window time.Duration) time.Duration {
	if window > 750*time.Millisecond {
		return window.Round(time.Second / 2)
	}
	return window
}

func (w *Writer) summary(fleet model.Fleet) string {
	words := []string{"fleet"}
	for _, c := range w.named(summaryColumns) {
		if text := fleet.Value(c).Format(c.Unit()); text != "" {
			words = append(words, c.Header()+" "+text)
		}
	}
	return strings.Join(words, "  ")
}

type column struct {
	header   string
	isFigure bool
	cells    []string
}

// aligned writes columns with texts to the left and figures to the right, and blank in place of an empty cell.
func aligned(columns []column, blank string) string {
	lines := make([]string, len(columns[0].cells)+1)
	for _, col := range columns {
		cells, width := append([]string{col.header}, col.cells...), 0
		if col.isFigure {
			width = 6 // most figures fit, so that frames line up
		}
		for i := range cells {
			cells[i] = cmp.Or(cells[i], blank)
			width = max(width, ansi.StringWidth(cells[i]))
		}
		for i, text := range cells {
			if padding := strings.Repeat(" ", width-ansi.StringWidth(text)); col.isFigure {
				lines[i] += padding + text + "  "
			} else {
				lines[i] += text + padding + "  "
			}
		}
	}
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " ") + "\n"
	}
	return strings.Join(lines, "")
}
