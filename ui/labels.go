package ui

import (
	"maps"
	"slices"

	"github.com/llmtop/llmtop/model"
)

// labelNames lists the labels that some of the rows have.
func labelNames(rows []model.Instance) []string {
	names := map[string]string{}
	for i := range rows {
		maps.Insert(names, rows[i].Target.Labels.All())
	}
	return slices.Sorted(maps.Keys(names))
}

// labelColumn is called label.NAME where a field or a text has taken the name.
func (d *dashboard) labelColumn(name string) model.Column {
	probe := model.Instance{Target: model.Target{Labels: model.NewLabels(map[string]string{name: name})}}
	if column, err := d.options.Catalog.GroupBy(name); err == nil && column.Text(&probe) == name {
		return column
	}
	return d.column("label." + name)
}

func (d *dashboard) labelColumns() (columns []model.Column) {
	for _, name := range labelNames(d.replicas.all) {
		columns = append(columns, d.labelColumn(name))
	}
	return columns
}

// readFilter also takes the rows' labels that were not known at the start.
func (d *dashboard) readFilter(text string, rows []model.Instance) (model.Filter, error) {
	if filter, err := d.options.Catalog.Filter(text); err == nil {
		return filter, nil
	}
	return d.options.Catalog.WithLabels(labelNames(rows), false).Filter(text)
}
