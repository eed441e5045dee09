package ui

import (
	"cmp"
	"slices"
	"strings"

	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/internal/screen/chart"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/themes"
)

// section declares a sheet. Stats that are not exported are left out.
type section struct {
	title string
	form  form
	wide  bool   // it has many columns
	stats []stat // a label left empty is the field's own
}

// form turns the stats that are shown into a sheet's headings and rows.
type form func(q *inquiry, shown []stat) sheet

func (s section) fill(q *inquiry) sheet {
	filled := s.form(q, q.shown(s.stats))
	filled.title = s.title
	return filled
}

// asList has a row for each stat, and under it the field's own rows.
func asList(q *inquiry, shown []stat) (s sheet) {
	for _, stat := range shown {
		s.rows = append(s.rows, listRows(q, stat)...)
	}
	return s
}

// asCosts is a list, or else says why the cost is not known.
func asCosts(q *inquiry, shown []stat) (s sheet) {
	if q.status("cost_per_hour") != model.Empty {
		return asList(q, shown)
	}
	const frameAndMargins = 6
	for _, line := range canvas.Wrap("Unknown: "+q.CostUnknown(), narrowSheetWidth-frameAndMargins) {
		s.rows = append(s.rows, sheetRow{label: muted(line)})
	}
	return s
}

// asRates is a list of figures per second, whose labels do not say so.
func asRates(q *inquiry, shown []stat) sheet {
	return sheet{headings: []string{"/s"}, rows: asList(q, shown).rows}
}

// withWorst is a list that has, for several devices, a column of the worst.
func withWorst(q *inquiry, shown []stat) (s sheet) {
	for _, stat := range shown {
		row := listRows(q, stat)[0]
		if q.several && q.frame.column(stat.column).Field.Worst != 0 {
			s.headings = []string{"all", "worst"}
			row.cells = append(row.cells, figure(q.Figures, q.frame.column(stat.column+".worst"), themes.Text, false))
		}
		s.rows = append(s.rows, row)
	}
	return s
}

func listRows(q *inquiry, s stat) []sheetRow {
	column := q.frame.column(s.column)
	rows := []sheetRow{listRow(plain(cmp.Or(s.label, column.Title())), q.Figures, column, q.stale)}
	for _, row := range q.Rows(column.Field) {
		if label := rowLabel(row.Labels); label != "" {
			rows = append(rows, listRow(muted("  "+label), row.Figures, column, q.stale))
		}
	}
	if len(rows) > 1 {
		rows[0].meter = nil
	}
	return rows
}

func listRow(label span, figures model.Figures, column model.Column, stale bool) sheetRow {
	value := figures.Value(column)
	role := themes.Title
	if value.Number == 0 {
		role = themes.Text // so that the eye finds what has happened
	}
	row := sheetRow{label: label, cells: []span{figure(figures, column, role, stale)}}
	if column.Unit() == model.Share && value.Status == model.Known && !stale {
		row.meter = &chart.Meter{Value: value.Number}
		row.metered = column
	}
	return row
}

func rowLabel(labels []string) string {
	return strings.Join(strings.Fields(strings.Join(labels, " ")), " ")
}

var statistics = []string{"mean", "p50", "p90", "p95", "p99", "count"}

// asDistributions has a row for each stat, and a column for each statistic.
func asDistributions(q *inquiry, shown []stat) sheet {
	s := sheet{note: "(estimated)", headings: statistics}
	for _, stat := range shown {
		s.rows = append(s.rows, distributionRow(q.frame, q.subject, stat, statistics))
	}
	return s
}

func distributionRow(f *frame, of subject, s stat, statistics []string) sheetRow {
	row := sheetRow{label: plain(cmp.Or(s.label, f.column(s.column).Title()))}
	for _, statistic := range statistics {
		column := f.column(s.column + "." + statistic)
		row.cells = append(row.cells, f.warmed(figure(of.Figures, column, themes.Text, of.stale), of.Figures, column))
	}
	return row
}

// byLabel has a column for each stat, and a row for each set of labels that their fields have.
func byLabel(q *inquiry, shown []stat) sheet {
	return joinByLabel(q, shown, func(row model.Row, column model.Column) span {
		return figure(row.Figures, column, themes.Text, q.stale)
	})
}

// byLabelInUse is byLabel where a row is only in use or not.
func byLabelInUse(q *inquiry, shown []stat) sheet {
	return joinByLabel(q, shown, func(row model.Row, column model.Column) span {
		if row.Value(column).Number > 0 {
			return plain("yes")
		}
		return span{}
	})
}

// joinByLabel joins the rows of several fields. A row with fewer labels, such as
// a path's time, goes with each row that starts with those labels.
func joinByLabel(q *inquiry, shown []stat, cell func(model.Row, model.Column) span) (s sheet) {
	if len(shown) == 0 {
		return s
	}
	total := sheetRow{label: plain("All")}
	var columns []model.Column
	var rowsOfColumns [][]model.Row
	for _, stat := range shown {
		column := q.frame.column(stat.column)
		columns = append(columns, column)
		rowsOfColumns = append(rowsOfColumns, q.Rows(column.Field))
		s.headings = append(s.headings, stat.label)
		total.cells = append(total.cells, q.headline(column))
	}
	s.rows = []sheetRow{total}
	for _, labels := range labelSets(slices.Concat(rowsOfColumns...)) {
		joined := sheetRow{label: muted("  " + rowLabel(labels)), cells: make([]span, len(columns))}
		for i, rows := range rowsOfColumns {
			if at := slices.IndexFunc(rows, func(r model.Row) bool { return startsWith(labels, r.Labels) }); at >= 0 {
				joined.cells[i] = cell(rows[at], columns[i])
			}
		}
		s.rows = append(s.rows, joined)
	}
	return s
}

// labelSets lists the labels of some rows, sorted, without those that only start an earlier row's.
func labelSets(rows []model.Row) (sets [][]string) {
	for _, row := range rows {
		covered := slices.ContainsFunc(sets, func(set []string) bool { return startsWith(set, row.Labels) })
		if rowLabel(row.Labels) != "" && !covered {
			sets = append(sets, row.Labels)
		}
	}
	slices.SortFunc(sets, slices.Compare)
	return sets
}

func startsWith(labels, start []string) bool {
	return len(start) <= len(labels) && slices.Equal(labels[:len(start)], start)
}

// byPart has a column for each stat, and a row for each part of the instances that have several.
func byPart(q *inquiry, shown []stat) sheet {
	f := q.frame
	s := sheet{headings: headersOf(f, shown)}
	for _, in := range f.snapshot.Instances {
		if len(in.Parts) < 2 || !in.State.HasFigures() {
			continue
		}
		for _, part := range in.Parts {
			if q.instance == nil {
				part.Name = canvas.Abridge(in.Name, f.width/4) + " " + part.Name
			}
			s.rows = append(s.rows, partRow(f, part, shown, in.State == model.Slow))
		}
	}
	return s
}

func headersOf(f *frame, stats []stat) (headers []string) {
	for _, stat := range stats {
		headers = append(headers, f.column(stat.column).Header())
	}
	return headers
}

func partRow(f *frame, part model.Part, stats []stat, stale bool) sheetRow {
	row := sheetRow{label: plain(part.Name)}
	for _, stat := range stats {
		row.cells = append(row.cells, figure(part.Figures, f.column(stat.column), themes.Text, stale))
	}
	return row
}
