package model

import (
	"cmp"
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

// joiner ties devices to instances.
type joiner struct {
	named     []*entityAt // those whose GPUs the user has listed
	byPod     map[string][]*entityAt
	byPort    map[string][]*entityAt
	byMachine map[string][]*entityAt
	placed    map[placement]bool
}

// placement is an instance having devices of one sort by a better way than its host.
type placement struct {
	*instance
	Subject
}

// join sets every device's users.
func (r *reader) join(devices []*device, at int64) {
	j := joiner{byPod: map[string][]*entityAt{}, byPort: map[string][]*entityAt{}, byMachine: map[string][]*entityAt{}, placed: map[placement]bool{}}
	for _, in := range r.store.scope(nil) {
		if now, ok := r.moment(in, at); ok && !now.state.hidden() {
			j.add(&entityAt{in, now})
		}
	}
	for _, way := range []struct {
		join  Join
		users func(*device) []*entityAt
	}{{ByUser, j.byWord}, {ByPod, j.inPod}, {ByProcess, j.onPort}} {
		j.assign(devices, way.join, way.users)
	}
	// A machine goes with the instances whose pods or processes are on it.
	residents, strangers := map[string][]*entityAt{}, map[string][]string{}
	for _, d := range devices {
		if d.subject.fields() == OfHost {
			residents[d.place] = append(residents[d.place], d.users...)
		} else if d.users == nil {
			strangers[d.place] = append(strangers[d.place], d.facts(podFact)...)
		}
	}
	for _, d := range devices {
		if d.subject == machineSubject || d.subject == gpuSubject && d.users == nil {
			users := slices.DeleteFunc(j.onMachine(d), func(e *entityAt) bool { return j.placed[placement{e.instance, d.subject.fields()}] })
			if d.subject == machineSubject {
				users = append(users, residents[d.place]...)
			}
			d.setUsers(users, ByHost)
			// One pod's name can be the instance's own, or the exporter's. Of several, some are others'.
			if pods := strangers[d.place]; d.subject == gpuSubject && d.users != nil && slices.ContainsFunc(pods, func(pod string) bool { return pod != pods[0] }) {
				d.join, d.foreign = Shared, true
			}
		}
	}
}

func (j *joiner) add(e *entityAt) {
	site := e.site(e.shape)
	index := func(by map[string][]*entityAt, keys ...string) {
		for _, key := range keys {
			if key != "" && !slices.Contains(by[key], e) {
				by[key] = append(by[key], e)
			}
		}
	}
	index(j.byMachine, site.machine(), site.host, site.short)
	index(j.byPod, e.podNames()...)
	if site.local {
		index(j.byPort, strconv.Itoa(e.target.Port))
	}
	if e.target.GPUs != "" {
		j.named, j.placed[placement{e.instance, OfGPU}] = append(j.named, e), true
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

// assign tries one way on the devices that are still free, for the instances that have none of that sort yet.
func (j *joiner) assign(devices []*device, join Join, find func(*device) []*entityAt) {
	var made []placement
	for _, d := range devices {
		if d.users != nil {
			continue
		}
		sort := d.subject.fields()
		d.setUsers(slices.DeleteFunc(find(d), func(e *entityAt) bool { return join != ByUser && j.placed[placement{e.instance, sort}] }), join)
		for _, e := range d.users {
			made = append(made, placement{e.instance, sort})
		}
	}
	for _, p := range made {
		j.placed[p] = true
	}
}

func (d *device) setUsers(users []*entityAt, join Join) {
	seen := make(map[*entityAt]bool, len(users))
	for _, e := range users {
		if !seen[e] {
			seen[e], d.users, d.join = true, append(d.users, e), join
		}
	}
	if len(d.users) > 1 && join == ByHost {
		d.join = Shared
	}
}

func (j *joiner) byWord(d *device) (users []*entityAt) {
	if d.subject != gpuSubject {
		return nil
	}
	for _, e := range j.named {
		for word := range strings.SplitSeq(strings.ToLower(e.target.GPUs), ",") {
			if d.id == "gpu:"+strings.TrimPrefix(word, "gpu-") || word == d.fact(indexFact) && slices.Contains(j.onMachine(d), e) {
				users = append(users, e)
			}
		}
	}
	return users
}

func (j *joiner) inPod(d *device) (users []*entityAt) {
	spaces, pods := d.facts(namespaceFact), d.facts(podFact)
	for _, v := range d.views {
		pods = append(pods, v.shape.formerPods...)
	}
	for _, pod := range pods {
		for _, e := range j.byPod[pod] {
			space := e.site(e.shape).labels.Get("namespace")
			if space == "" && e.shape != nil {
				space = cmp.Or(e.shape.facts[namespaceFact]...)
			}
			if space == "" || len(spaces) == 0 || slices.Contains(spaces, space) {
				users = append(users, e)
			}
		}
	}
	return users
}

func (j *joiner) onPort(d *device) (users []*entityAt) {
	for _, v := range d.views {
		for _, port := range v.shape.facts[portFact] {
			if v.target.Local {
				users = append(users, j.byPort[port]...)
			}
		}
	}
	return users
}

func (j *joiner) onMachine(d *device) (users []*entityAt) {
	for _, v := range d.views {
		if !v.shape.manyHosts {
			users = append(users, j.byMachine[v.target.site().machine()]...)
		}
		for _, host := range v.shape.facts[hostFact] {
			// Any machine that was never named calls itself localhost.
			if short, _, _ := strings.Cut(strings.ToLower(host), "."); short != "localhost" {
				users = append(users, j.byMachine[short]...)
			}
		}
	}
	return users
}
