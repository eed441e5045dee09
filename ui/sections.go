package ui

import (
	"cmp"
	"slices"
	"strings"

	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/themes"
)

// section declares a sheet. Stats that are not exported are left out.
type section struct {
	title string
	form  form
	stats []stat // a label left empty is the field's own
}

// form is how a section's stats become rows and columns.
type form int

const (
	list          form = iota // a row for each stat, and under it the field's own rows
	rates                     // a list of figures per second, whose labels do not say so
	withWorst                 // a list with, for several devices, a column of the worst
	distributions             // a row for each stat, a column for each statistic
	byLabel                   // a column for each stat, a row for each of their rows
	inUse                     // the same, where a row is only in use or not
	byPart                    // a column for each stat, a row for each part
	bySlice                   // the same, for the slices of a GPU
	byXid                     // a row for each code
)

func (f form) wide() bool { return f >= distributions && f != inUse }

var statistics = []string{"mean", "p50", "p90", "p95", "p99", "count"}

func stats(columns ...string) (all []stat) {
	for _, column := range columns {
		all = append(all, stat{column: column})
	}
	return all
}

func (d *dashboard) exportedStats(p *plan, all []stat) []stat {
	return slices.DeleteFunc(slices.Clone(all), func(s stat) bool {
		column := d.column(s.column)
		if column.Field.Kind == model.Distribution && s.column == column.Field.Name {
			// Some servers give only percentiles, and others only a mean.
			return !p.exported(column) && !p.exported(d.column(s.column+".p50"))
		}
		return !p.shows(column)
	})
}

func (d *dashboard) fill(p *plan, sec section) sheet {
	s, exported := sheet{title: sec.title}, d.exportedStats(p, sec.stats)
	switch sec.form {
	case rates:
		s.headings = []string{"/s"}
		fallthrough
	case list:
		for _, stat := range exported {
			s.rows = append(s.rows, d.listRows(p, stat)...)
		}
	case withWorst:
		d.fillWithWorst(p, &s, exported)
	case bySlice:
		d.fillBySlice(p, &s, exported)
	case byXid:
		d.fillByXid(p, &s)
	case distributions:
		s.headings = statistics
		for _, stat := range exported {
			s.rows = append(s.rows, d.distributionRow(p, stat))
		}
	case byLabel, inUse:
		d.fillByLabel(p, &s, exported, sec.form == inUse)
	case byPart:
		d.fillByPart(p, &s, exported)
	}
	return s
}

func (d *dashboard) fillWithWorst(p *plan, s *sheet, exported []stat) {
	for _, stat := range exported {
		row := d.listRows(p, stat)[0]
		if p.several && d.column(stat.column).Field.Worst != 0 {
			s.headings = []string{"all", "worst"}
			row.cells = append(row.cells, figure(p.figures, d.column(stat.column+".worst"), themes.Text, false))
		}
		s.rows = append(s.rows, row)
	}
}

func (d *dashboard) listRows(p *plan, s stat) []sheetRow {
	column := d.column(s.column)
	rows := []sheetRow{d.listRow(p, plain(cmp.Or(s.label, column.Title())), p.figures, column)}
	for _, row := range p.figures.Rows(column.Field) {
		if label := rowLabel(row.Labels); label != "" {
			rows = append(rows, d.listRow(p, muted("  "+label), row.Figures, column))
		}
	}
	if len(rows) > 1 {
		rows[0].bar = nil
	}
	return rows
}

func (d *dashboard) listRow(p *plan, label span, figures model.Figures, column model.Column) sheetRow {
	row := sheetRow{label: label, cells: []span{figure(figures, column, themes.Title, p.stale())}}
	if value := figures.Value(column); column.Unit() == model.Share && value.Status == model.Known && !p.stale() {
		// One calm colour: more hits or accepted tokens are no cause for alarm.
		row.bar = func(c canvas.Canvas) { d.palette.calmMeter(c, value.Number, 0) }
	}
	return row
}

func rowLabel(labels []string) string {
	return strings.Join(strings.Fields(strings.Join(labels, " ")), " ")
}

func (d *dashboard) distributionRow(p *plan, s stat) sheetRow {
	row := sheetRow{label: plain(cmp.Or(s.label, d.column(s.column).Title()))}
	for _, statistic := range statistics {
		row.cells = append(row.cells, figure(p.figures, d.column(s.column+"."+statistic), themes.Text, p.stale()))
	}
	return row
}

// fillByLabel joins the rows of several fields. A row with fewer labels, such as
// a path's time, goes with each row that starts with those labels.
func (d *dashboard) fillByLabel(p *plan, s *sheet, exported []stat, onlyInUse bool) {
	if len(exported) == 0 {
		return
	}
	var keys [][]string
	total, rows := sheetRow{label: plain("All")}, make([][]model.Row, len(exported))
	for i, stat := range exported {
		column := d.column(stat.column)
		s.headings, total.cells = append(s.headings, stat.label), append(total.cells, figure(p.figures, column, themes.Title, p.stale()))
		rows[i] = p.figures.Rows(column.Field)
		for _, row := range rows[i] {
			if rowLabel(row.Labels) != "" && !slices.ContainsFunc(keys, func(key []string) bool { return startsWith(key, row.Labels) }) {
				keys = append(keys, row.Labels)
			}
		}
	}
	slices.SortFunc(keys, slices.Compare)
	s.rows = []sheetRow{total}
	for _, key := range keys {
		row := sheetRow{label: muted("  " + rowLabel(key)), cells: make([]span, len(exported))}
		for i, stat := range exported {
			column := d.column(stat.column)
			switch at := slices.IndexFunc(rows[i], func(r model.Row) bool { return startsWith(key, r.Labels) }); {
			case at < 0:
			case !onlyInUse:
				row.cells[i] = figure(rows[i][at].Figures, column, themes.Text, p.stale())
			case rows[i][at].Value(column).Number > 0:
				row.cells[i] = plain("yes")
			}
		}
		s.rows = append(s.rows, row)
	}
}

func startsWith(key, labels []string) bool {
	return len(labels) <= len(key) && slices.Equal(key[:len(labels)], labels)
}

func (d *dashboard) fillByPart(p *plan, s *sheet, exported []stat) {
	for _, stat := range exported {
		s.headings = append(s.headings, d.column(stat.column).Header())
	}
	for _, in := range d.feed.snapshot.Instances {
		if len(in.Parts) < 2 || !in.State.HasFigures() {
			continue
		}
		for _, part := range in.Parts {
			if p.instance == nil {
				part.Name = canvas.Abridge(in.Name, d.width/4) + " " + part.Name
			}
			s.rows = append(s.rows, d.partRow(part, exported, in.State == model.Slow))
		}
	}
}

func (d *dashboard) partRow(part model.Part, stats []stat, stale bool) sheetRow {
	row := sheetRow{label: plain(part.Name)}
	for _, stat := range stats {
		row.cells = append(row.cells, figure(part.Figures, d.column(stat.column), themes.Text, stale))
	}
	return row
}
