package ui

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/llmtop/llmtop/model"
)

// countNames are the columns that count a group's replicas. They sort and filter as labels do.
var countNames = []string{"total", "avail", "pend"}

// groupEntry is a group, as the order and the filter of a table see it.
type groupEntry struct {
	*model.Group
	members []*model.Instance
	worst   *model.Instance // by its state
	sickest *model.Instance // by its state or its finding
	counts  map[string]string
}

func groupRows(by model.Column, snapshot *model.Snapshot) []*fleetRow {
	members := map[string][]*model.Instance{}
	for i := range snapshot.Instances {
		in := &snapshot.Instances[i]
		value := by.Text(in)
		members[value] = append(members[value], in)
	}
	var rows []*fleetRow
	for i := range snapshot.Groups {
		group := &snapshot.Groups[i]
		rows = append(rows, newGroupEntry(group, members[group.Value]).row())
	}
	return rows
}

func newGroupEntry(group *model.Group, members []*model.Instance) *groupEntry {
	byState := func(a, b *model.Instance) int { return cmp.Compare(lookOfState(a.State), lookOfState(b.State)) }
	byLook := func(a, b *model.Instance) int { return cmp.Compare(lookOfInstance(a), lookOfInstance(b)) }
	g := &groupEntry{
		Group:   group,
		members: members,
		worst:   slices.MinFunc(members, byState),
		sickest: slices.MinFunc(members, byLook),
		counts:  map[string]string{},
	}
	for i, count := range []int{group.Instances, group.Serving(), group.Pending} {
		g.counts[countNames[i]] = strconv.Itoa(count)
	}
	return g
}

func (g *groupEntry) row() *fleetRow {
	row := &fleetRow{
		Entry:   g,
		id:      g.id(),
		name:    g.name(),
		figures: g.Figures,
		labels:  model.NewLabels(g.labels()),
		worst:   lookOfInstance(g.sickest),
		health:  healthOf(g.worst),
		group:   g.Group,
	}
	// While any member has figures, the worst one gives the group only its mark.
	if g.Available > 0 {
		row.health = health{state: model.Up}
	}
	return row
}

// id is not empty even for the group of those that have no value.
func (g *groupEntry) id() string { return "=" + g.Group.Value }

func (g *groupEntry) name() string { return groupValue(g.Group.Value) }

// labels has the counts, and the labels on which all members agree.
func (g *groupEntry) labels() map[string]string {
	labels := map[string]string{}
	for name := range g.worst.Labels().All() {
		labels[name] = g.shared(func(in *model.Instance) string { return in.Labels().Get(name) })
	}
	maps.Copy(labels, g.counts)
	return labels
}

// shared is the text that all members have, or empty if they differ.
func (g *groupEntry) shared(text func(*model.Instance) string) string {
	first := text(g.members[0])
	if slices.ContainsFunc(g.members, func(in *model.Instance) bool { return text(in) != first }) {
		return ""
	}
	return first
}

func (g *groupEntry) Value(column model.Column) model.Value { return g.Figures.Value(column) }

func (g *groupEntry) Severity() model.Severity { return g.sickest.Severity() }

func (g *groupEntry) Text(column model.Column) string {
	if column.Field != nil {
		return g.Value(column).Format(column.Unit())
	}
	switch column.Name() {
	case "name":
		return g.name()
	case "id":
		return g.id()
	case "state":
		return g.worst.Text(column)
	case "finding":
		return g.sickest.Text(column)
	case "limited_by":
		return g.LimitedBy()
	case "url":
		return ""
	}
	if count, isCount := g.counts[strings.TrimPrefix(column.Name(), "label.")]; isCount {
		return count
	}
	return g.shared(column.Text)
}

func (g *groupEntry) Words() string {
	words := []string{
		g.name(),
		g.shared(func(in *model.Instance) string { return in.Model }),
		g.shared(func(in *model.Instance) string { return in.Engine }),
		string(g.worst.State),
	}
	return strings.Join(slices.AppendSeq(words, maps.Values(g.labels())), " ")
}
