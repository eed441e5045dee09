package model

import (
	"slices"
	"strconv"
	"strings"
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

// joiner indexes the instances, to tie devices to them.
type joiner struct {
	withListedGPUs []*entityAt // the user has said which GPUs these have
	byPod          instanceIndex
	byPort         instanceIndex // only those on this machine
	byMachine      instanceIndex
	joined         map[joinedTo]bool
}

// joinedTo says that an instance already has its GPUs, or its hosts, so that a later way gives it no more.
type joinedTo struct {
	instance *entity
	subject  Subject
}

type instanceIndex map[string][]*entityAt

func (index instanceIndex) add(instance *entityAt, keys ...string) {
	for _, key := range keys {
		if key != "" && !slices.Contains(index[key], instance) {
			index[key] = append(index[key], instance)
		}
	}
}

// joinDevices sets every device's users.
func (r *reader) joinDevices(devices []*device, at int64) {
	j := joiner{byPod: instanceIndex{}, byPort: instanceIndex{}, byMachine: instanceIndex{}, joined: map[joinedTo]bool{}}
	for _, e := range r.store.instancesIn(nil) {
		if now, ok := r.moment(e, at); ok && !now.state.hidden() {
			j.add(&entityAt{entity: e, moment: now})
		}
	}
	j.try(devices, ByUser, j.listedByUser)
	j.try(devices, ByPod, j.inPod)
	j.try(devices, ByProcess, j.onPort)
	j.joinByHost(devices)
}

func (j *joiner) add(instance *entityAt) {
	site := instance.site(instance.shape)
	j.byMachine.add(instance, site.machine(), site.host, site.short)
	j.byPod.add(instance, instance.podNames()...)
	if site.local {
		j.byPort.add(instance, strconv.Itoa(instance.target.Port))
	}
	if instance.target.GPUs != "" {
		j.withListedGPUs = append(j.withListedGPUs, instance)
		j.joined[joinedTo{instance: instance.entity, subject: OfGPU}] = true
	}
}

// podNames lists what an instance's pod may be called.
func (e *entityAt) podNames() []string {
	site := e.site(e.shape)
	names := []string{site.labels.Get("pod"), e.target.Name, site.short}
	if e.shape != nil {
		names = append(names, e.shape.facts[podFact]...)
	}
	return names
}

// namespace returns that of an instance's pod, or nothing.
func (e *entityAt) namespace() string {
	namespace := e.site(e.shape).labels.Get("namespace")
	if namespace == "" && e.shape != nil {
		return e.shape.fact(namespaceFact)
	}
	return namespace
}

// try uses one way on the devices that have no users yet.
func (j *joiner) try(devices []*device, way Join, find func(*device) []*entityAt) {
	var made []joinedTo // noted only at the end, so that one way can give an instance several devices
	for _, d := range devices {
		if d.users != nil {
			continue
		}
		users := find(d)
		if way != ByUser {
			users = j.withoutJoined(users, d)
		}
		d.setUsers(users, way)
		for _, user := range d.users {
			made = append(made, joinedTo{instance: user.entity, subject: d.entityType.subject()})
		}
	}
	for _, key := range made {
		j.joined[key] = true
	}
}

// withoutJoined drops the instances that an earlier way has given devices like d.
func (j *joiner) withoutJoined(instances []*entityAt, d *device) []*entityAt {
	subject := d.entityType.subject()
	return slices.DeleteFunc(instances, func(e *entityAt) bool { return j.joined[joinedTo{instance: e.entity, subject: subject}] })
}

// joinByHost is the last way. It joins each machine, and each GPU that has no users yet, to the instances on that machine.
func (j *joiner) joinByHost(devices []*device) {
	residents := map[string][]*entityAt{}  // by machine: the instances whose pods or processes are on it
	unmatchedPods := map[string][]string{} // by machine: the pods that its GPUs without users name
	for _, d := range devices {
		if !d.isGPU() {
			residents[d.machine] = append(residents[d.machine], d.users...)
		} else if d.users == nil {
			unmatchedPods[d.machine] = append(unmatchedPods[d.machine], d.facts(podFact)...)
		}
	}
	for _, d := range devices {
		switch {
		case d.entityType == machineEntity:
			users := j.withoutJoined(j.onMachine(d), d)
			d.setUsers(append(users, residents[d.machine]...), ByHost)
		case d.isGPU() && d.users == nil:
			d.setUsers(j.withoutJoined(j.onMachine(d), d), ByHost)
			// One pod's name can be the instance's own, or the exporter's. If there are several, some cards belong to others.
			if d.users != nil && !allEqual(unmatchedPods[d.machine]) {
				d.join = Shared
				d.foreign = true
			}
		}
	}
}

func allEqual(names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return name != names[0] })
}

func (d *device) setUsers(users []*entityAt, way Join) {
	seen := make(map[*entityAt]bool, len(users))
	for _, user := range users {
		if !seen[user] {
			seen[user] = true
			d.users = append(d.users, user)
			d.join = way
		}
	}
	if len(d.users) > 1 && way == ByHost {
		d.join = Shared
	}
}

// listedByUser finds the instances for which the user has named a GPU, by its UUID or by its index on their machine.
func (j *joiner) listedByUser(d *device) (users []*entityAt) {
	if !d.isGPU() {
		return nil
	}
	for _, instance := range j.withListedGPUs {
		for word := range strings.SplitSeq(strings.ToLower(instance.target.GPUs), ",") {
			isItsIndex := word == d.fact(indexFact) && slices.Contains(j.onMachine(d), instance)
			if isItsIndex || d.id == gpuID(word) {
				users = append(users, instance)
			}
		}
	}
	return users
}

// inPod finds the instances in a pod that the device's labels name. Namespaces must agree where both are known.
func (j *joiner) inPod(d *device) (users []*entityAt) {
	namespaces, pods := d.facts(namespaceFact), d.facts(podFact)
	for _, e := range d.entities {
		pods = append(pods, e.shape.formerPods...)
	}
	for _, pod := range pods {
		for _, instance := range j.byPod[pod] {
			namespace := instance.namespace()
			if namespace == "" || len(namespaces) == 0 || slices.Contains(namespaces, namespace) {
				users = append(users, instance)
			}
		}
	}
	return users
}

// onPort finds the instances on this machine whose port the device's process listens on.
func (j *joiner) onPort(d *device) (users []*entityAt) {
	for _, e := range d.entities {
		if !e.target.Local {
			continue
		}
		for _, port := range e.shape.facts[portFact] {
			users = append(users, j.byPort[port]...)
		}
	}
	return users
}

// onMachine finds the instances on the device's machine, by its sources' addresses and by the host names on their pages.
func (j *joiner) onMachine(d *device) (users []*entityAt) {
	for _, e := range d.entities {
		if !e.shape.manyHosts {
			users = append(users, j.byMachine[e.target.site().machine()]...)
		}
		for _, host := range e.shape.facts[hostFact] {
			short, _, _ := strings.Cut(strings.ToLower(host), ".")
			if short != "localhost" { // any machine that was never named calls itself that
				users = append(users, j.byMachine[short]...)
			}
		}
	}
	return users
}
