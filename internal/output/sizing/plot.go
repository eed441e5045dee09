package sizing

import (
	"bytes"
	"fmt"
	"math"
	"strings"

	"github.com/llmtop/llmtop/model"
)

const plotColumns, plotRows = 41, 11

// plot draws the curve in ASCII, on a log scale.
func (c curve) plot() []string {
	lowest, highest := math.Inf(1), 0.0
	for _, pt := range c.points {
		for _, v := range []float64{pt.predicted, pt.measured, c.limit} {
			if v > 0 {
				lowest, highest = min(lowest, v), max(highest, v)
			}
		}
	}
	if highest == 0 {
		return nil
	}
	highest = max(highest, 2*lowest)
	const rows = plotRows - 1 // and the axis
	rowOf := func(v float64) int {
		return int(math.Round((rows - 1) * math.Log(highest/v) / math.Log(highest/lowest)))
	}
	cells := make([][]byte, rows)
	for row := range cells {
		cells[row] = bytes.Repeat([]byte{' '}, plotColumns)
	}
	labels := map[int]float64{0: highest, rows / 2: highest * math.Pow(lowest/highest, float64(rows/2)/(rows-1)), rows - 1: lowest}
	if c.limit > 0 {
		cells[rowOf(c.limit)] = bytes.Repeat([]byte{'-'}, plotColumns)
		labels[rowOf(c.limit)] = c.limit
	}
	put := func(load, v float64, mark byte) {
		if v > 0 && rowOf(v) >= 0 {
			cells[min(rowOf(v), rows-1)][int(math.Round(load*(plotColumns-1)))] = mark
		}
	}
	for column := 1; column < plotColumns; column++ {
		load := float64(column) / (plotColumns - 1)
		put(load, c.predict(load), '.')
	}
	for _, pt := range c.points {
		put(pt.load, pt.measured, 'o')
	}

	lines := []string{fmt.Sprintf("%8s%s", "", ". predicted   o measured")}
	for row, marks := range cells {
		label := ""
		if v, ok := labels[row]; ok {
			label = model.Seconds.Format(v)
		}
		lines = append(lines, strings.TrimRight(fmt.Sprintf("%6s |%s", label, marks), " "))
	}
	return append(lines, fmt.Sprintf("%8s%-19s%-18s%s", "", "0%", "50%", "100%"))
}
