package model

import (
	"cmp"
	"slices"
	"strings"
)

// device is one GPU or host at one time. Several targets can report it, and each has an entity for it.
type device struct {
	id         string
	entityType entityType
	machine    string     // that it is on
	entities   []entityAt // the most trusted first
	unlisted   bool       // a source has stopped listing it, and no other has figures of it

	// joinDevices sets these.
	users   *userGroup // nil if it has none
	join    Join
	foreign bool // it may belong to another pod than its users'
}

// entityAt is an entity, and where it stood at the time of a question.
type entityAt struct {
	*entity
	moment
}

func (d *device) isGPU() bool { return d.entityType == gpuEntity }

func (d *device) best() *entityAt { return &d.entities[0] }

// countsInTotals is true of a lost GPU too.
func (d *device) countsInTotals() bool { return d.best().hasFigures() || d.best().state == gone }

// fact returns what the first source that knows says of the device.
func (d *device) fact(name fact) string {
	for i := range d.entities {
		if value := d.entities[i].shape.fact(name); value != "" {
			return value
		}
	}
	return ""
}

// facts returns what all its sources say.
func (d *device) facts(name fact) (all []string) {
	for _, e := range d.entities {
		all = append(all, e.shape.facts[name]...)
	}
	return all
}

// matchDevices finds the devices that the question's fields are about. Entities that give the same id are one device.
func (r *reader) matchDevices(at int64) []*device {
	var devices []*device
	byID := map[string]*device{}
	for _, t := range r.store.targets {
		for _, e := range t.entities {
			now, ok := r.deviceMoment(e, at)
			if !ok {
				continue
			}
			known := e.deviceIdentity(now)
			d := byID[known.id]
			if d == nil {
				d = &device{id: known.id, entityType: e.entityType, machine: known.machine}
				byID[known.id] = d
				devices = append(devices, d)
			}
			d.entities = append(d.entities, entityAt{entity: e, moment: now})
		}
	}
	for _, d := range devices {
		slices.SortStableFunc(d.entities, func(a, b entityAt) int { return cmp.Compare(b.trust(), a.trust()) })
		d.unlisted = d.best().state == gone
		if r.isPeriod() {
			d.coverPeriod(at)
		}
	}
	return devices
}

// deviceMoment returns an entity's moment if it is a device that the answer shows.
func (r *reader) deviceMoment(e *entity, at int64) (moment, bool) {
	if e.isInstance() || e.plan == nil || !r.asked.subjects[e.entityType.subject()] {
		return moment{}, false
	}
	now, ok := r.moment(e, at)
	// A GPU that leaves its page is lost, and stays in view.
	isLostGPU := now.state == gone && e.entityType == gpuEntity
	isShown := !now.state.hidden() || isLostGPU
	return now, ok && now.shape != nil && isShown
}

// knownDevice is which device an entity is while it has some shape.
type knownDevice struct {
	shape       *shape
	id, machine string
}

// deviceIdentity is worked out once for each shape, since charts ask for it at every point.
func (e *entity) deviceIdentity(now moment) *knownDevice {
	if e.knownDevice.shape != now.shape {
		machine := machineOf(e.target.Target, now)
		e.knownDevice = knownDevice{shape: now.shape, id: deviceID(now.shape, machine, e.plan.suffix), machine: machine}
	}
	return &e.knownDevice
}

// machineOf names the machine that a device is on. The host name on a page can be that of an exporter's pod, so the
// target's address is used unless it says nothing: for a forwarded port, a saved page, or a page of many machines.
func machineOf(t Target, now moment) string {
	addressSaysNothing := t.site().machine() == "localhost" || now.saved || now.shape.manyHosts
	if host := now.shape.fact(hostFact); host != "" && addressSaysNothing {
		return host
	}
	return t.Host
}

func deviceID(sh *shape, machine, suffix string) string {
	switch t := sh.engine.entityType; {
	case t == gpuEntity && sh.fact(uuidFact) != "":
		return gpuID(sh.fact(uuidFact))
	case t == machineEntity:
		return "machine:" + machine
	case t == podEntity:
		return "pod:" + sh.fact(namespaceFact) + "/" + sh.fact(podFact)
	default:
		return string(t) + ":" + machine + "/" + suffix
	}
}

// gpuID is the same however a UUID is written.
func gpuID(uuid string) string { return "gpu:" + strings.TrimPrefix(strings.ToLower(uuid), "gpu-") }

// trust orders the sources of a device.
type trust uint8

const (
	noFigures trust = iota
	stoppedListing
	notUp
	refreshedRarely // as DCGM's values are
	fresh
)

func (e *entityAt) trust() trust {
	switch {
	case e.state == gone:
		return stoppedListing
	case !e.hasFigures():
		return noFigures
	case e.state != Up:
		return notUp
	case e.shape.recipe(e.shape.catalog.byName["gpu_age_seconds"]) != nil:
		return refreshedRarely
	}
	return fresh
}

// coverPeriod makes a device present whenever any of its sources was, and unlisted if it was so at the period's end.
func (d *device) coverPeriod(end int64) {
	var present presence
	var anyStopped, anyListing bool
	for _, e := range d.entities {
		atEnd, _ := e.history.moment(end)
		anyStopped = anyStopped || atEnd.state == gone
		anyListing = anyListing || atEnd.hasFigures()
		present = append(present, e.shape.present...)
	}
	d.unlisted = anyStopped && !anyListing
	if d.best().hasFigures() { // then its shape is the period's own copy
		d.best().shape.present = present.merged()
	}
}
