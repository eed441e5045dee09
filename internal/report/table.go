package report

import (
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
	rows := make([][]string, len(snap.Instances)+1)
	widths := make([]int, len(w.Columns))
	for i, c := range w.Columns {
		rows[0] = append(rows[0], c.Header())
		for j := range snap.Instances {
			text := c.Text(&snap.Instances[j])
			if text == "" {
				text = notExported
			}
			rows[j+1] = append(rows[j+1], text)
		}
		for _, row := range rows {
			widths[i] = max(widths[i], ansi.StringWidth(row[i]))
		}
		if c.Field != nil {
			widths[i] = max(widths[i], 6) // most figures fit, so that frames line up
		}
	}
	for _, row := range rows {
		w.write(w.line(row, widths) + "\n")
	}
	for _, in := range snap.Instances {
		if in.Cause != "" {
			w.write(fmt.Sprintf("%s: %s: %s\n", in.Name, in.State, in.Cause))
		}
	}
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
	words := []string{"llmtop", snap.Time.In(w.Location).Format("2006-01-02 15:04:05 MST"), fmt.Sprintf("%d %s: %s", snap.Fleet.Instances, noun, strings.Join(counts, ", "))}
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

// line aligns texts to the left and figures to the right.
func (w *Writer) line(row []string, widths []int) string {
	cells := slices.Clone(row)
	for i, text := range row {
		padding := strings.Repeat(" ", widths[i]-ansi.StringWidth(text))
		if cells[i] = text + padding; w.Columns[i].Field != nil {
			cells[i] = padding + text
		}
	}
	return strings.TrimRight(strings.Join(cells, "  "), " ")
}
