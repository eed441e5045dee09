package ui

import (
	"maps"
	"slices"

	"github.com/llmtop/llmtop/model"
)

// From this height a list of the fleet has a box.
const heightForBoxedList = 8

// fleetList is a table of instances, or one of groups.
type fleetList struct {
	table[*fleetRow]
	marked  map[string]bool // the ids to chart side by side
	shifted int             // how many chosen columns are scrolled off to the left
}

func newFleetList(order model.Order, filter model.Filter) *fleetList {
	return &fleetList{table: table[*fleetRow]{order: order, filter: filter}, marked: map[string]bool{}}
}

// keys are those of a list that is on the screen. Their help is in scopeKeys.
func (l *fleetList) keys(f *frame, open func() intent) []action {
	filter := func() intent { return l.askFilter(f.catalog, "a word, or like waiting>0 or state!=up", l.labelNames) }
	return []action{
		onKey("enter").hinted("Enter", "open", 3).decides(open),
		onKey("esc").hinted("Esc", "show all", 2).when(l.filtered() && f.wanted.opened == "").does(l.dropFilter),
		backKey(f),
		onKey("/", "f4").hinted("/", "filter", 4).decides(filter),
	}
}

// open narrows the scope to the selected row, and keeps the cursor on it for the way back.
func (l *fleetList) open(f *frame) intent {
	l.selectRow(l.cursor.index)
	switch row := l.selected(); {
	case row == nil:
		return nil
	case row.group != nil:
		return openGroup{by: f.scope.groupBy, value: row.group.Value}
	default:
		return openInstance{id: row.id}
	}
}

// labelNames lists the labels that some of the rows have.
func (l *fleetList) labelNames() []string {
	labels := map[string]string{}
	for _, row := range l.all {
		maps.Insert(labels, row.labels.All())
	}
	return slices.Sorted(maps.Keys(labels))
}

func (l *fleetList) labelColumns(f *frame) (columns []model.Column) {
	for _, name := range l.labelNames() {
		columns = append(columns, labelColumn(f.catalog, name))
	}
	return columns
}

// labelColumn is called label.NAME where a field or a text has taken the name.
func labelColumn(catalog *model.Catalog, name string) model.Column {
	_, err := catalog.WithLabels(nil, false).Column(name)
	if taken := err == nil; !taken {
		if column, err := catalog.GroupBy(name); err == nil {
			return column
		}
	}
	return catalog.MustColumn("label." + name)
}

// fleetRow is an instance or a group.
type fleetRow struct {
	model.Entry
	id, name string
	figures  model.Figures
	labels   model.Labels
	worst    look
	health   health

	// One of these is set.
	instance *model.Instance
	group    *model.Group
}

func (r *fleetRow) key() string { return r.id }

func (r *fleetRow) look() look { return r.worst }

// scope is the ids of the instances that the row stands for.
func (r *fleetRow) scope() []string {
	if r.group != nil {
		return r.group.IDs
	}
	return []string{r.id}
}

func (r *fleetRow) stale() bool { return r.health.state == model.Slow }

func instanceRows(instances []model.Instance) []*fleetRow {
	rows := make([]*fleetRow, len(instances))
	for i := range instances {
		in := &instances[i]
		rows[i] = &fleetRow{
			Entry:    in,
			id:       in.ID,
			name:     in.Name,
			figures:  in.Figures,
			labels:   in.Labels(),
			worst:    lookOfInstance(in),
			health:   healthOf(in),
			instance: in,
		}
	}
	return rows
}
