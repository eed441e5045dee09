package ui

import (
	"cmp"
	"time"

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

// listsGroups reports whether the scope is the whole fleet, in groups.
func (s scope) listsGroups() bool { return s.grouped() && !s.narrowed() }

func (s scope) wider() scope {
	if s.opened != "" {
		s.opened = ""
		return s
	}
	return scope{groupBy: s.groupBy}
}

func (s scope) groupName() string { return s.groupBy.Name() + "=" + groupValue(s.group) }

func groupValue(value string) string { return cmp.Or(value, "(none)") }

// members lists the ids of the group's instances at a time.
func (s scope) members(source Source, at time.Time) []string {
	noFigures := []model.Column{}
	for _, group := range source.Snapshot(model.Question{At: at, GroupBy: s.groupBy, Columns: noFigures}).Groups {
		if group.Value == s.group {
			return group.IDs
		}
	}
	return nil
}

// covers reports whether an instance is in the scope, or was when it was last seen.
func (s scope) covers(id string, groupOf map[string]string) bool {
	switch {
	case s.opened != "":
		return id == s.opened
	case s.inGroup:
		value, seen := groupOf[id]
		return (seen && value == s.group) || (id != "" && id == model.OfModel(s.group))
	}
	return true
}

func backKey(f *frame) action {
	return onKey("esc").hinted("Esc", "back", 2).when(f.wanted.narrowed()).asks(widen{})
}

// leave widens a scope that has nothing in it, and says why.
func leave(f *frame) intent {
	name := f.wanted.groupName()
	if f.wanted.opened != "" {
		name = f.names()[f.wanted.opened]
	}
	switch {
	case name == "": // it was an exporter
		return widen{}
	case f.clock.live():
		return inOrder{announce{text: name + " has left"}, widen{}}
	}
	return inOrder{announce{text: name + " is not there at this time"}, widen{}}
}
