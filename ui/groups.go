package ui

import (
	"fmt"
	"maps"
	"slices"

	"github.com/llmtop/llmtop/model"
)

// countLabels carry a group's replicas in its row, where they sort like any column.
var countLabels = []string{"total", "avail", "pend"}

// groupList is the fleet's groups, dressed as instances for a table.
type groupList struct {
	table
	byRow   map[string]model.Group // by the row's id
	valueOf map[string]string      // by an instance's id, the group that it was last seen in
}

// takeRows fills the tables from the snapshot of a fleet or a group.
func (d *dashboard) takeRows(s scope, snapshot model.Snapshot) {
	d.replicas.show(snapshot.Instances)
	if !s.grouped() {
		return
	}
	members := map[string][]*model.Instance{}
	for i := range snapshot.Instances {
		in := &snapshot.Instances[i]
		value := s.groupBy.Text(in)
		members[value], d.groups.valueOf[in.ID] = append(members[value], in), value
	}
	if s.inGroup {
		return
	}
	var rows []model.Instance
	d.groups.byRow = map[string]model.Group{}
	for _, group := range snapshot.Groups {
		row := groupRow(group, members[group.Value])
		rows, d.groups.byRow[row.ID] = append(rows, row), group
	}
	d.groups.show(rows)
}

// groupRow has the state of the worst member, and the texts and labels that all members share.
func groupRow(group model.Group, members []*model.Instance) model.Instance {
	worst := slices.MinFunc(members, func(a, b *model.Instance) int { return stateRank(a.State) - stateRank(b.State) })
	shared := func(of func(*model.Instance) string) string {
		if slices.ContainsFunc(members, func(in *model.Instance) bool { return of(in) != of(worst) }) {
			return ""
		}
		return of(worst)
	}
	labels := maps.Collect(worst.Target.Labels.All())
	for name := range labels {
		labels[name] = shared(func(in *model.Instance) string { return in.Target.Labels.Get(name) })
	}
	for i, count := range []int{group.Instances, group.Available, group.Pending} {
		labels[countLabels[i]] = fmt.Sprint(count)
	}
	sickest := slices.MinFunc(members, func(a, b *model.Instance) int { return stateRank(lookOfInstance(a)) - stateRank(lookOfInstance(b)) })
	return model.Instance{
		ID: "=" + group.Value, Name: groupValue(group.Value), Figures: group.Figures,
		State: worst.State, Cause: worst.Cause, Since: worst.Since, Finding: sickest.Finding,
		Model:  shared(func(in *model.Instance) string { return in.Model }),
		Engine: shared(func(in *model.Instance) string { return in.Engine }),
		Role:   shared(func(in *model.Instance) string { return in.Role }),
		Target: model.Target{Host: shared(func(in *model.Instance) string { return in.Target.Host }), Labels: model.NewLabels(labels)},
	}
}

func (d *dashboard) listsGroups() bool { return d.table == &d.groups.table }

// pickTable brings the groups into view in the fleet's Overview, and else the instances. They share the choice of columns.
func (d *dashboard) pickTable() {
	next := &d.replicas
	if d.tab == 0 && d.feed.scope.grouped() && !d.feed.scope.narrowed() {
		next = &d.groups.table
	}
	next.chosen, d.table = d.table.chosen, next
}

// scopeOf is the instances that a row of the table stands for.
func (d *dashboard) scopeOf(row model.Instance) []string {
	if d.listsGroups() {
		return d.groups.byRow[row.ID].IDs
	}
	return []string{row.ID}
}

// countColumns follow the name of a group.
func (d *dashboard) countColumns(width int) (columns []placedColumn) {
	if !d.listsGroups() {
		return nil
	}
	for _, name := range countLabels {
		placed := d.measure(d.labelColumn(name), width)
		placed.count = true
		columns = append(columns, placed)
	}
	if width < widthForTrend {
		return columns[:2]
	}
	return columns
}

// stepGroupBy goes round none, model, engine, host and the targets' labels.
func (d *dashboard) stepGroupBy() {
	choices := append([]model.Column{{}, d.column("model"), d.column("engine"), d.column("host")}, d.labelColumns()...)
	d.scope = scope{groupBy: choices[(slices.Index(choices, d.groupBy)+1)%len(choices)]}
	clear(d.groups.valueOf)
	clear(d.groups.marked)
	d.groups.rearrange(d.groups.order, d.groups.filter)
	if d.grouped() {
		d.announce("by " + d.groupBy.Name())
	} else {
		d.announce("no groups")
	}
}
