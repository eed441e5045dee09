package model

import (
	"slices"
	"strconv"
)

// Join says how a device was tied to its instances.
type Join string

// The ways, in the order in which they are tried.
const (
	ByUser    Join = "user"
	ByPod     Join = "pod"
	ByProcess Join = "process"
	ByHost    Join = "host"
	Shared    Join = "shared" // several instances match, and nothing says which of them uses it
)

// userGroup is the instances that use a device. Devices with the same users share one group,
// so that a thousand cards which a thousand instances share do not cost a million steps.
type userGroup struct {
	instances []*entityAt
	ids       []string
}

// joiner indexes the instances by their keys, to tie devices to them.
type joiner struct {
	lists  [][]*entityAt
	listOf map[joinKey]int // an index into lists
	joined map[joinedTo]bool
	groups map[groupKey]*userGroup // those of the way that is being tried
}

// joinedTo says that an instance already has its GPUs, or its hosts, so that a later way gives it no more.
type joinedTo struct {
	instance *entity
	subject  Subject
}

type groupKey struct {
	lists   string // the indices of the lists that it is made of
	subject Subject
}

// joinDevices sets every device's users.
func (r *reader) joinDevices(devices []*device, at int64) {
	const usualKeys = 4 // of an instance
	instances := r.store.instancesIn(nil)
	j := joiner{
		lists:  make([][]*entityAt, 0, usualKeys*len(instances)),
		listOf: make(map[joinKey]int, usualKeys*len(instances)),
		joined: make(map[joinedTo]bool, len(instances)),
		groups: map[groupKey]*userGroup{},
	}
	for _, e := range instances {
		if now, ok := r.moment(e, at); ok && !now.state.hidden() {
			j.add(&entityAt{entity: e, moment: now})
		}
	}
	j.try(devices, ByUser)
	j.try(devices, ByPod)
	j.try(devices, ByProcess)
	j.joinByHost(devices)
}

func (j *joiner) add(instance *entityAt) {
	for _, key := range instance.joinKeys() {
		i, ok := j.listOf[key]
		if !ok {
			i = len(j.lists)
			j.listOf[key] = i
			j.lists = append(j.lists, nil)
		}
		j.lists[i] = append(j.lists[i], instance)
	}
	if instance.target.GPUs != "" {
		j.joined[joinedTo{instance: instance.entity, subject: OfGPU}] = true
	}
}

// try uses one way on the devices that have no users yet.
func (j *joiner) try(devices []*device, way Join) {
	for _, d := range devices {
		if d.users == nil {
			d.setUsers(j.usersOf(d, way), way)
		}
	}
	// This is noted only at the end, so that one way can give an instance several devices.
	for key, group := range j.groups {
		for _, user := range group.all() {
			j.joined[joinedTo{instance: user.entity, subject: key.subject}] = true
		}
	}
	clear(j.groups)
}

// usersOf returns the instances that one way finds for a device, without those to which an earlier way has given such devices.
func (j *joiner) usersOf(d *device, way Join) *userGroup {
	var lists []int
	var name []byte
	for _, e := range d.entities {
		for _, key := range e.joinKeys() {
			if key.way != way {
				continue
			}
			if i, ok := j.listOf[key]; ok && !slices.Contains(lists, i) {
				lists = append(lists, i)
				name = strconv.AppendInt(append(name, ' '), int64(i), 10)
			}
		}
	}
	if lists == nil {
		return nil
	}
	key := groupKey{lists: string(name), subject: d.entityType.subject()}
	if group, ok := j.groups[key]; ok {
		return group
	}
	var found []*entityAt
	for _, i := range lists {
		found = append(found, j.lists[i]...)
	}
	if way != ByUser {
		found = slices.DeleteFunc(found, func(e *entityAt) bool { return j.joined[joinedTo{instance: e.entity, subject: key.subject}] })
	}
	j.groups[key] = newUserGroup(found)
	return j.groups[key]
}

// joinByHost is the last way. It joins each machine, and each GPU that has no users yet, to the instances on that machine.
func (j *joiner) joinByHost(devices []*device) {
	residents := map[string][]*entityAt{} // by machine: the instances whose pods or processes are on it
	firstPod := map[string]string{}       // by machine: the first pod that its GPUs without users name
	severalPods := map[string]bool{}
	for _, d := range devices {
		switch {
		case !d.isGPU():
			residents[d.machine] = append(residents[d.machine], d.users.all()...)
		case d.users == nil:
			for _, pod := range d.facts(podFact) {
				if firstPod[d.machine] == "" {
					firstPod[d.machine] = pod
				} else if pod != firstPod[d.machine] {
					severalPods[d.machine] = true
				}
			}
		}
	}
	for _, d := range devices {
		switch {
		case d.entityType == machineEntity:
			users := j.usersOf(d, ByHost)
			if len(residents[d.machine]) > 0 {
				users = newUserGroup(slices.Concat(users.all(), residents[d.machine]))
			}
			d.setUsers(users, ByHost)
		case d.isGPU() && d.users == nil:
			d.setUsers(j.usersOf(d, ByHost), ByHost)
			// One pod's name can be the instance's own, or the exporter's. If there are several, some cards belong to others.
			if d.users != nil && severalPods[d.machine] {
				d.join = Shared
				d.foreign = true
			}
		}
	}
}

func (d *device) setUsers(users *userGroup, way Join) {
	if users == nil {
		return
	}
	d.users = users
	d.join = way
	if way == ByHost && len(users.instances) > 1 {
		d.join = Shared
	}
}

// newUserGroup lists each instance once. It returns nil if there is none.
func newUserGroup(instances []*entityAt) *userGroup {
	if len(instances) == 0 {
		return nil
	}
	group := &userGroup{}
	seen := make(map[*entityAt]bool, len(instances))
	for _, e := range instances {
		if !seen[e] {
			seen[e] = true
			group.instances = append(group.instances, e)
			group.ids = append(group.ids, e.id)
		}
	}
	group.ids = slices.Clip(group.ids) // several Devices share it
	return group
}

// all returns the instances of a group, which may be nil.
func (g *userGroup) all() []*entityAt {
	if g == nil {
		return nil
	}
	return g.instances
}

// perGroup returns a function that calls work only once for each group.
func perGroup[T any](work func(users []*entityAt) T) func(*userGroup) T {
	known := map[*userGroup]T{}
	return func(group *userGroup) T {
		result, ok := known[group]
		if !ok {
			result = work(group.all())
			known[group] = result
		}
		return result
	}
}
