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
	indexes := map[string][]int{} // of all.instances, by value
	valueOf := map[*entity]string{}
	for i, e := range all.entities {
		value := by.Text(&all.instances[i])
		indexes[value] = append(indexes[value], i)
		valueOf[e] = value
	}
	used := devices.usedByGroup(valueOf)
	for _, value := range slices.SortedFunc(maps.Keys(indexes), compareNatural) {
		set := all.subset(indexes[value])
		itsDevices := deviceSet{devices: used[value], figures: devices.figures, narrow: true}
		group := Group{Key: by.Name(), Value: value, Fleet: r.fleet(set, itsDevices, at)}
		for _, e := range set.entities {
			group.IDs = append(group.IDs, e.id)
		}
		groups = append(groups, group)
	}
	return groups
}

func (all instanceSet) subset(indexes []int) instanceSet {
	set := instanceSet{figures: all.figures}
	for _, i := range indexes {
		in, e := all.instances[i], all.entities[i]
		set.instances = append(set.instances, in)
		set.entities = append(set.entities, e)
		if figures, ok := all.figures[e]; ok {
			set.members = append(set.members, member{Figures: figures, shape: in.origins[0]})
		}
	}
	return set
}

// usedByGroup lists the devices that each group's instances use, each once.
func (set deviceSet) usedByGroup(groupOf map[*entity]string) map[string][]*device {
	used := map[string][]*device{}
	for _, d := range set.devices {
		for _, user := range d.users {
			group, inScope := groupOf[user.entity]
			list := used[group]
			isListed := len(list) > 0 && list[len(list)-1] == d
			if inScope && !isListed {
				used[group] = append(list, d)
			}
		}
	}
	return used
}
