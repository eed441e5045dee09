package report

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

// EngineTable says which engine gives which field, under a heading row.
func EngineTable(catalog *model.Catalog) [][]string {
	engines := catalog.Engines()
	slices.SortFunc(engines, func(a, b *model.Engine) int { return strings.Compare(a.Name, b.Name) })
	rows := [][]string{{"FIELD"}}
	for _, e := range engines {
		rows[0] = append(rows[0], e.Name)
	}
	for _, f := range catalog.Fields() {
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

// OriginTable says, for each instance, where each field comes from or what would turn it on.
func OriginTable(catalog *model.Catalog, instances []model.Instance) (rows [][]string) {
	for i, in := range instances {
		if i > 0 {
			rows = append(rows, nil)
		}
		rows = append(rows, []string{strings.Join([]string{in.ID, in.Engine, in.Model}, "  ")})
		for _, f := range catalog.Fields() {
			switch origin := in.Origin(f); {
			case !origin.Exported:
				rows = append(rows, []string{f.Name, "missing: " + origin.Note})
			case origin.Series != "" && origin.Note != "":
				rows = append(rows, []string{f.Name, origin.Series + " (" + origin.Note + ")"})
			default:
				rows = append(rows, []string{f.Name, origin.Series + origin.Note})
			}
		}
	}
	return rows
}
