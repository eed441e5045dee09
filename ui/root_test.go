package ui

import (
	"reflect"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
)

// leadsTo reports whether a value of one type can hold another, by its fields or through pointers.
func leadsTo(from, to reflect.Type, seen map[reflect.Type]bool) bool {
	if from == to {
		return true
	}
	if seen[from] {
		return false
	}
	seen[from] = true
	switch from.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return leadsTo(from.Elem(), to, seen)
	case reflect.Struct:
		for field := range from.Fields() {
			if leadsTo(field.Type, to, seen) {
				return true
			}
		}
	}
	return false
}

func TestNoViewHoldsTheRootOrTheSource(t *testing.T) {
	holders := []reflect.Type{reflect.TypeFor[frame](), reflect.TypeFor[help](), reflect.TypeFor[chooser]()}
	for _, tab := range newDashboard(watching(t, 0)).tabs.all {
		holders = append(holders, reflect.TypeOf(tab.view))
	}
	for _, holder := range holders {
		for _, held := range []reflect.Type{reflect.TypeFor[dashboard](), reflect.TypeFor[Source]()} {
			if leadsTo(holder, held, map[reflect.Type]bool{}) {
				t.Errorf("%s holds a %s", holder, held)
			}
		}
	}
}

func TestANewViewWaitsAMomentForItsFigures(t *testing.T) {
	d := start(t, watching(t, time.Minute, mixedFleet...), 80, 24)
	_, slow := d.Update(tea.KeyPressMsg{Code: '2', Text: "2"})
	d.want("Replicas")
	d.send(holdOverMsg{})
	d.wantNo("Replicas")
	d.run(slow)
	d.want("Heatmap", "few")
}

func TestALargeFleetChangesItsViewAtOnce(t *testing.T) {
	d := start(t, watching(t, 0, numbered(201)...), 80, 24)
	d.Update(tea.KeyPressMsg{Code: '2', Text: "2"})
	d.wantNo("Replicas")
}
