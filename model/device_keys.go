package model

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// joinKey is something that ties a device to an instance, if both have it.
type joinKey struct {
	way    Join
	within string // the machine of a card's index, or the namespace of a pod
	name   string
}

// Namespaces must agree only where both are known, so two more stand in a pod's key.
const (
	anyNamespace     = "*" // a device that knows none asks for this, and every instance has it
	unknownNamespace = "?" // an instance that knows none has this, and the other devices ask for it
)

// knownKeys saves working out an entity's keys for every point of a chart.
type knownKeys struct {
	target Target
	shape  *shape
	keys   []joinKey
}

// joinKeys returns an instance's or a device's keys, for all the ways.
func (e *entityAt) joinKeys() []joinKey {
	known := &e.knownKeys
	if known.shape == e.shape && known.target == e.target.Target {
		return known.keys
	}
	var keys keyList
	if e.isInstance() {
		keys.addInstance(e)
	} else {
		keys.addDevice(e)
	}
	*known = knownKeys{target: e.target.Target, shape: e.shape, keys: keys}
	return keys
}

type keyList []joinKey

func (keys *keyList) add(way Join, within string, names ...string) {
	for _, name := range names {
		key := joinKey{way: way, within: within, name: name}
		if name != "" && !slices.Contains(*keys, key) {
			*keys = append(*keys, key)
		}
	}
}

func (keys *keyList) addInstance(e *entityAt) {
	site := e.site(e.shape)
	machines := []string{site.machine(), strings.ToLower(site.host), strings.ToLower(site.short)}
	keys.add(ByHost, "", machines...)

	// The user names a GPU by its UUID, or by its index on the instance's machine.
	for word := range strings.FieldsFuncSeq(e.target.GPUs, func(r rune) bool { return r == ',' }) {
		keys.add(ByUser, "", gpuID(word))
		for _, machine := range machines {
			keys.add(ByUser, machine, word)
		}
	}

	pods := []string{site.labels.Get("pod"), site.short}
	namespace := site.labels.Get("namespace")
	if e.shape == nil || !e.shape.manyHosts { // a relay's name is none of its instances'
		pods = append(pods, e.target.Name)
	}
	if e.shape != nil {
		pods = append(pods, e.shape.facts[podFact]...)
		namespace = cmp.Or(namespace, e.shape.fact(namespaceFact))
	}
	keys.add(ByPod, anyNamespace, pods...)
	keys.add(ByPod, cmp.Or(namespace, unknownNamespace), pods...)

	if site.local {
		keys.add(ByProcess, "", strconv.Itoa(e.target.Port))
	}
}

func (keys *keyList) addDevice(e *entityAt) {
	sh := e.shape
	machines := e.machineNames()
	keys.add(ByHost, "", machines...)
	if e.entityType == gpuEntity {
		if uuid := sh.fact(uuidFact); uuid != "" {
			keys.add(ByUser, "", gpuID(uuid))
		}
		for _, machine := range machines {
			keys.add(ByUser, machine, sh.fact(indexFact))
		}
	}
	keys.addPods(sh.facts[namespaceFact], slices.Concat(sh.facts[podFact], sh.formerPods))
	if e.target.Local {
		keys.add(ByProcess, "", sh.facts[portFact]...)
	}
}

// addPods adds the pods that a device's labels name.
func (keys *keyList) addPods(namespaces, pods []string) {
	if len(namespaces) == 0 {
		keys.add(ByPod, anyNamespace, pods...)
		return
	}
	keys.add(ByPod, unknownNamespace, pods...)
	for _, namespace := range namespaces {
		keys.add(ByPod, namespace, pods...)
	}
}

// machineNames lists what a device's machine may be called: by its site, by the host names on its page,
// and by its target's address, unless that is a relay's.
func (e *entityAt) machineNames() (names []string) {
	if !e.shape.manyHosts {
		names = append(names, e.target.site().machine())
	}
	hosts := e.shape.facts[hostFact]
	if site := e.site(e.shape); site.host != e.target.Host {
		hosts = append([]string{site.host}, hosts...)
	}
	for _, host := range hosts {
		short := withoutDomain(strings.ToLower(host))
		if short != "localhost" { // any machine that was never named calls itself that
			names = append(names, short)
		}
	}
	return names
}

// isAmong reports whether an instance is one of some pods.
func (e *entityAt) isAmong(pods []string) bool {
	return slices.ContainsFunc(pods, func(pod string) bool {
		return slices.Contains(e.joinKeys(), joinKey{way: ByPod, within: anyNamespace, name: pod})
	})
}
