package ui

import (
	"cmp"
	"slices"

	"github.com/llmtop/llmtop/model"
)

// scope is what the screen is about: the fleet, one of its groups, or an instance.
type scope struct {
	groupBy model.Column // zero for no groups
	inGroup bool
	group   string // its value, which may be empty
	opened  string // an instance's id
}

func (s scope) grouped() bool { return s.groupBy != model.Column{} }

func (s scope) narrowed() bool { return s.inGroup || s.opened != "" }

func (s scope) wider() scope {
	if s.opened != "" {
		s.opened = ""
		return s
	}
	return scope{groupBy: s.groupBy}
}

func (s scope) groupName() string { return s.groupBy.Name() + "=" + groupValue(s.group) }

func groupValue(value string) string { return cmp.Or(value, "(none)") }

// answer puts a question about the scope. A group's members are looked up each time, since they come and go.
func (s scope) answer(source Source, msg *snapshotMsg) {
	if s.inGroup && s.opened == "" {
		groups := source.Snapshot(model.Question{At: msg.question.At, GroupBy: s.groupBy, Columns: []model.Column{}}).Groups
		i := slices.IndexFunc(groups, func(g model.Group) bool { return g.Value == s.group })
		if msg.gone = i < 0; msg.gone {
			return
		}
		msg.question.Scope = groups[i].IDs
	}
	msg.snapshot = source.Snapshot(msg.question)
	msg.gone = s.narrowed() && len(msg.snapshot.Instances) == 0
}

// leave widens a scope that has nothing in it.
func (d *dashboard) leave() {
	name := d.groupName()
	if d.opened != "" {
		name = d.instanceNames()[d.opened]
	}
	switch {
	case name == "": // it was an exporter
	case d.live():
		d.announce(name + " has left")
	default:
		d.announce(name + " is not there at this time")
	}
	d.scope = d.wider()
}

// concerns reports whether an instance is in the scope, or was when it was last seen.
func (d *dashboard) concerns(id string) bool {
	if d.opened != "" {
		return id == d.opened
	}
	value, seen := d.groups.valueOf[id]
	return !d.inGroup || seen && value == d.group
}

func (d *dashboard) openSelected() {
	d.table.selectRow(d.table.cursor.index)
	switch {
	case len(d.table.rows) == 0:
	case d.listsGroups():
		d.scope = scope{groupBy: d.feed.scope.groupBy, inGroup: true, group: d.groups.byRow[d.table.followed].Value}
		d.replicas.cursor, d.replicas.followed = cursor{}, ""
	default:
		d.opened = d.table.followed
	}
}

// back widens the scope, or drops the filter of the table in view.
func (d *dashboard) back() {
	if d.dropsFilter() {
		d.table.rearrange(d.table.order, model.Filter{})
		return
	}
	d.scope = d.wider()
}

func (d *dashboard) dropsFilter() bool {
	return d.opened == "" && d.plan.tableBand.height > 0 && d.table.filter.String() != ""
}
