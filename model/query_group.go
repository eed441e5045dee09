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
func (r *reader) groups(by Column, all instanceSet, devices deviceSet, at int64) (groups []Group) {
	sets := map[string]*instanceSet{}
	valueOf := map[*entity]string{}
	for i := range all.entities {
		for _, s := range r.sharesOf(all, i, by, at) {
			value := by.Text(&s.Instance)
			if sets[value] == nil {
				sets[value] = &instanceSet{figures: all.figures}
			}
			sets[value].add(s)
			valueOf[s.entity] = value
		}
	}
	r.trimRoutersOfGroups(by, sets)
	used := devices.usedByGroup(valueOf)
	for _, value := range slices.SortedFunc(maps.Keys(sets), compareNatural) {
		set := *sets[value]
		itsDevices := deviceSet{devices: used[value], figures: devices.figures, narrow: true}
		group := Group{Key: by.Name(), Value: value, Fleet: r.fleet(set, itsDevices, at)}
		group.Available = min(group.Available, group.Instances) // one instance can have two tenures here
		for _, e := range set.entities {
			group.IDs = append(group.IDs, e.id)
		}
		groups = append(groups, group)
	}
	return groups
}

// trimRoutersOfGroups counts each request in one group, so that the groups add up to the fleet.
// Groups by role or engine are layers that the same requests pass through, so each of those counts all that it sees.
func (r *reader) trimRoutersOfGroups(by Column, sets map[string]*instanceSet) {
	if by.Name() == "role" || by.Name() == "engine" {
		for _, set := range sets {
			r.trimRouters(set.members)
		}
		return
	}
	values := slices.Sorted(maps.Keys(sets))
	var all []member
	for _, value := range values {
		all = append(all, sets[value].members...)
	}
	r.trimRouters(all)
	for _, value := range values {
		taken := copy(sets[value].members, all)
		all = all[taken:]
	}
}

func (set *instanceSet) add(s share) {
	if n := len(set.entities); n == 0 || set.entities[n-1] != s.entity {
		set.instances = append(set.instances, s.Instance)
		set.entities = append(set.entities, s.entity)
	}
	if s.figures != nil {
		set.members = append(set.members, member{Figures: *s.figures, shape: s.origins[0], entity: s.entity})
	}
}
