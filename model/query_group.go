package model

import (
	"maps"
	"slices"
)

// Group is the instances of a scope that have one value of the question's GroupBy.
type Group struct {
	Key, Value string
	IDs        []string // for a Question's Scope
	Fleet
}

// groups sums up each group as a fleet of its own, with the devices that its instances use.
func (r *reader) groups(by Column, instances []Instance, entities []*instance, eq equipment, figuresOf map[*instance]Figures, at int64) []Group {
	byValue, valueOf := map[string][]int{}, map[*instance]string{}
	for i := range instances {
		value := by.Text(&instances[i])
		byValue[value], valueOf[entities[i]] = append(byValue[value], i), value
	}
	used := map[string][]*device{}
	for _, d := range eq.devices {
		for _, e := range d.users {
			value, inScope := valueOf[e.instance]
			if n := len(used[value]); inScope && (n == 0 || used[value][n-1] != d) {
				used[value] = append(used[value], d)
			}
		}
	}
	var groups []Group
	for _, value := range slices.SortedFunc(maps.Keys(byValue), compareNatural) {
		part := Snapshot{Fleet: Fleet{States: map[State]int{}}}
		group := Group{Key: by.Name(), Value: value}
		var members []member
		var own []*instance
		for _, i := range byValue[value] {
			in := instances[i]
			group.IDs, part.Instances, own = append(group.IDs, in.ID), append(part.Instances, in), append(own, entities[i])
			if figures, ok := figuresOf[entities[i]]; ok {
				members = append(members, member{Figures: figures, shape: in.origins[0]})
			}
			part.Fleet.count(in.State)
		}
		part.Fleet.Available = len(members)
		part.Fleet.Figures = r.total(members, equipment{used[value], eq.figures, true}, figuresOf)
		r.addPeaks(&part, own, at)
		group.Fleet = part.Fleet
		groups = append(groups, group)
	}
	return groups
}
