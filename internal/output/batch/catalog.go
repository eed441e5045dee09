package batch

import (
	"slices"
	"strings"

	"github.com/llmtop/llmtop/model"
)

// FieldTable lists the texts and the fields, under a heading row.
func FieldTable(catalog *model.Catalog) [][]string {
	rows := [][]string{{"FIELD", "KIND", "UNIT", "FLEET", "MEASURED", "MEANING"}}
	for _, c := range catalog.Columns() {
		if c.Field == nil {
			rows = append(rows, []string{c.Name(), "text", "-", "-", "-", c.Help()})
		}
	}
	for _, f := range catalog.Fields() {
		rows = append(rows, []string{f.Name, string(f.Kind), string(f.Unit), string(f.Combine), string(f.Where), f.Help})
	}
	return rows
}

// EngineLegend explains the cells of EngineTable.
const EngineLegend = "yes: some version gives it. ~: only as an estimate. -: none does."

// EngineTable says which engine or exporter gives which field of a subject, under a heading row.
func EngineTable(catalog *model.Catalog, subject model.Subject) [][]string {
	engines := slices.DeleteFunc(catalog.Engines(), func(e *model.Engine) bool { return e.Subject() != subject })
	slices.SortFunc(engines, func(a, b *model.Engine) int { return strings.Compare(a.Name, b.Name) })
	rows := [][]string{{"FIELD"}}
	for _, e := range engines {
		rows[0] = append(rows[0], e.Name)
	}
	for _, f := range fieldsOf(catalog, subject) {
		row := []string{f.Name}
		for _, e := range engines {
			switch given, estimated := catalog.Gives(e, f); {
			case estimated:
				row = append(row, "~")
			case given:
				row = append(row, "yes")
			default:
				row = append(row, "-")
			}
		}
		rows = append(rows, row)
	}
	return rows
}

func fieldsOf(catalog *model.Catalog, subject model.Subject) []*model.Field {
	return slices.DeleteFunc(catalog.Fields(), func(f *model.Field) bool { return f.Subject != subject })
}

// OriginTable says where each field comes from, or what would turn it on: for each instance, and for one GPU and one host.
func OriginTable(catalog *model.Catalog, snap model.Snapshot) (rows [][]string) {
	add := func(heading string, subject model.Subject, originOf func(*model.Field) model.Origin) {
		if rows != nil {
			rows = append(rows, nil)
		}
		rows = append(rows, []string{heading})
		for _, f := range fieldsOf(catalog, subject) {
			switch origin := originOf(f); {
			case !origin.Exported:
				rows = append(rows, []string{f.Name, "missing: " + origin.Note})
			case origin.Series != "" && origin.Note != "":
				rows = append(rows, []string{f.Name, origin.Series + " (" + origin.Note + ")"})
			default:
				rows = append(rows, []string{f.Name, origin.Series + origin.Note})
			}
		}
	}
	for _, in := range snap.Instances {
		add(strings.Join([]string{in.ID, in.Engine, in.Model}, "  "), model.OfInstance, in.Origin)
	}
	if len(snap.GPUs) > 0 {
		add(snap.GPUs[0].ID, model.OfGPU, snap.GPUs[0].Origin)
	}
	if len(snap.Hosts) > 0 {
		add(snap.Hosts[0].ID, model.OfHost, snap.Hosts[0].Origin)
	}
	return rows
}
