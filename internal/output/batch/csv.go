package batch

import (
	"encoding/csv"
	"strings"

	"github.com/llmtop/llmtop/internal/output/jsonout"
	"github.com/llmtop/llmtop/model"
)

func (w *Writer) csvFrame(snap model.Snapshot) {
	var rows [][]string
	if w.frames == 0 {
		header := []string{"time", "id", "state"}
		for _, c := range w.Columns {
			header = append(header, c.Name())
		}
		rows = append(rows, header)
	}
	for _, in := range snap.Instances {
		row := []string{jsonout.Timestamp(snap.Time), asText(in.ID), string(in.State)}
		for _, c := range w.Columns {
			row = append(row, csvCell(&in, c))
		}
		rows = append(rows, row)
	}
	_ = csv.NewWriter(w.out).WriteAll(rows) // the next Flush returns the error too
}

func csvCell(in *model.Instance, c model.Column) string {
	if c.Field == nil {
		return asText(c.Text(in))
	}
	if v := in.Value(c); v.Status == model.Known {
		return string(jsonout.AppendNumber(nil, v.Number))
	}
	return ""
}

// asText keeps a spreadsheet from running a server's label as a formula.
func asText(cell string) string {
	if cell != "" && strings.ContainsRune("=+-@", rune(cell[0])) {
		return "'" + cell
	}
	return cell
}
