package model

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Device is a GPU or a host, as all the sources that report it see it.
type Device struct {
	ID      string   // for a Question's Scope
	Kind    string   // gpu; or for a host, machine, pod, container or process
	UUID    string   // of a GPU
	Index   int      // of a GPU on its machine; -1 if not known
	Name    string   // a GPU's board; a host's own name
	Host    string   // the machine that it is on
	Sources []string // ids of targets
	State   State
	Cause   string
	Sampled time.Time

	Instances []string // ids of those that use it
	JoinedBy  Join

	// These are set for a GPU when the question asks for gpu_healthy.
	Health   Health
	Problems []string // worst first
	Throttle []string // what holds its clocks down, in words
	Slowed   []string // those of them that are a cause for worry

	Parts []Part // MIG slices
	Figures
	origins
}

// device is the entities of all targets that are one GPU or host, at one moment.
type device struct {
	id      string
	subject subject
	place   string // the machine that it is on
	views   []entityAt
	users   []*entityAt
	join    Join

	unlisted bool // a source has stopped listing it, and no other has figures of it
	foreign  bool // it may be another pod's than its users'
}

type entityAt struct {
	*instance
	moment
}

// fact returns what the first source that knows says of the device.
func (d *device) fact(name fact) string {
	for _, v := range d.views {
		if values := v.shape.facts[name]; len(values) > 0 {
			return values[0]
		}
	}
	return ""
}

func (d *device) facts(name fact) (all []string) {
	for _, v := range d.views {
		all = append(all, v.shape.facts[name]...)
	}
	return all
}

// placeOf names the machine that a device is on. A page's own word for it can be an exporter's pod,
// so that is used only where the target's address says nothing: a forwarded port, a file, or a page of many machines.
func placeOf(t Target, sh *shape, saved bool) string {
	if hosts := sh.facts[hostFact]; len(hosts) > 0 && (t.site().machine() == "localhost" || saved || sh.manyHosts) {
		return hosts[0]
	}
	return t.Host
}

func deviceID(e entityAt, place string) string {
	sh := e.shape
	first := func(name fact) string { return cmp.Or(sh.facts[name]...) }
	switch kind := sh.engine.subject; {
	case kind == gpuSubject && first(uuidFact) != "":
		return "gpu:" + strings.TrimPrefix(strings.ToLower(first(uuidFact)), "gpu-")
	case kind == gpuSubject:
		return "gpu:" + place + "/" + e.plan.suffix
	case kind == machineSubject:
		return "machine:" + place
	case kind == podSubject:
		return "pod:" + first(namespaceFact) + "/" + first(podFact)
	}
	return string(sh.engine.subject) + ":" + place + "/" + e.plan.suffix
}

// devicesAt gathers the devices that the reader's fields are about.
func (r *reader) devicesAt(at int64) []*device {
	var devices []*device
	byID := map[string]*device{}
	for _, t := range r.store.targets {
		for _, in := range t.instances {
			if in.subject == instanceSubject || in.plan == nil || !r.asked.subjects[in.subject.fields()] {
				continue
			}
			// A GPU that leaves its page is lost, and stays in view.
			now, ok := r.moment(in, at)
			if !ok || now.shape == nil || now.state == Removed || now.state == gone && in.subject != gpuSubject {
				continue
			}
			e := entityAt{in, now}
			id, place := e.identity()
			if byID[id] == nil {
				byID[id] = &device{id: id, subject: in.subject, place: place}
				devices = append(devices, byID[id])
			}
			byID[id].views = append(byID[id].views, e)
		}
	}
	for _, d := range devices {
		slices.SortStableFunc(d.views, func(a, b entityAt) int { return cmp.Compare(a.distrust(), b.distrust()) })
		if d.unlisted = d.views[0].state == gone; r.from != 0 {
			d.spanPeriod(at)
		}
	}
	return devices
}

// identity is worked out once for each shape, since charts ask for it at every point.
func (e entityAt) identity() (id, place string) {
	if known := &e.identified; known.shape != e.shape {
		known.shape, known.place = e.shape, placeOf(e.target.Target, e.shape, e.saved)
		known.id = deviceID(e, known.place)
	}
	return e.identified.id, e.identified.place
}

// distrust orders a device's sources: the fresh before the stale, and those that say nothing last.
func (e entityAt) distrust() int {
	switch {
	case e.state == gone:
		return 3
	case !e.hasFigures():
		return 4
	case e.state != Up:
		return 2
	case e.shape.sources[""][e.shape.catalog.byName["gpu_age_seconds"].index] != nil:
		return 1
	}
	return 0
}

// deviceFigures takes each field from the first source that has it, and then works out the rest.
func (r *reader) deviceFigures(d *device, part string) Figures {
	var f Figures
	for _, v := range d.views {
		switch {
		case v.shape.sources[part] == nil:
		case f.readings == nil:
			f = r.figures(v.instance, v.moment, part)
		default:
			f.fillFrom(r.figures(v.instance, v.moment, part))
		}
	}
	r.applyFormulas(f, d.subject.fields())
	if d.subject == gpuSubject && part == "" {
		r.applyPeaks(f, d)
		r.judge(f, d)
	}
	return f
}

// slicesOf returns the MIG slices that an instance's pod holds, unless it has the card to itself.
func (d *device) slicesOf(e *entityAt) (held []string) {
	for _, v := range d.views {
		for _, part := range v.shape.parts {
			if slices.ContainsFunc(e.podNames(), func(pod string) bool { return slices.Contains(v.shape.podsOn[part], pod) }) {
				held = append(held, part)
			}
		}
		if len(held) == len(v.shape.parts) {
			held = nil
		} else if held != nil {
			break
		}
	}
	return held
}

// sliceFigures narrows a card's figures to some of its slices. Its power cannot be divided among them.
func (r *reader) sliceFigures(d *device, card Figures, parts []string) Figures {
	var members []member
	for _, part := range parts {
		members = append(members, member{r.deviceFigures(d, part), d.views[0].shape, d.place})
	}
	held, f := r.combine(members), Figures{r.asked, slices.Clone(card.readings)}
	for slot, field := range r.asked.fields {
		if field.perPart || field.Unit == Watts {
			f.readings[slot] = held.readings[slot]
		}
	}
	r.applyFormulas(f, OfGPU)
	return f
}

// fillFrom takes over the readings that another has and that f lacks.
func (f Figures) fillFrom(other Figures) {
	for slot, rd := range other.readings {
		if slot < len(f.readings) && rd.status > f.readings[slot].status {
			f.readings[slot] = rd
		}
	}
}

// counts reports whether the device has a say in totals.
func (d *device) counts() bool { return d.views[0].hasFigures() || d.views[0].state == gone }

func (r *reader) describe(d *device, figures Figures) Device {
	best := d.views[0]
	out := Device{
		ID: d.id, Kind: string(d.subject), UUID: d.fact(uuidFact), Index: -1, Name: d.name(), Host: d.place,
		State: best.state, Cause: best.cause, Sampled: time.UnixMilli(best.moment.sampled), JoinedBy: d.join, Figures: figures,
	}
	if index, err := strconv.Atoi(d.fact(indexFact)); err == nil {
		out.Index = index
	}
	if d.unlisted {
		out.State, out.Cause = Down, "its source has stopped listing it; look for Xid 79 in the kernel log"
	}
	for _, v := range d.views {
		out.Sources, out.origins = append(out.Sources, v.target.ID), append(out.origins, v.shape)
		if r.detail && out.Parts == nil {
			for _, name := range v.shape.parts {
				out.Parts = append(out.Parts, Part{name, r.deviceFigures(d, name)})
			}
		}
	}
	for _, user := range d.users {
		out.Instances = append(out.Instances, user.id)
	}
	if d.subject == gpuSubject {
		if len(out.UUID) == len("01234567-0123-0123-0123-0123456789ab") && best.shape.engine.Name == "nvidia-smi" {
			out.UUID = "GPU-" + out.UUID // nvidia_gpu_exporter drops it
		}
		if r.asked.slot(r.field("gpu_healthy")) >= 0 && d.counts() {
			out.Health, out.Problems = r.health(figures)
			out.Throttle = throttleWords(r.number(figures, "gpu_throttle_mask"), 0)
			out.Slowed = throttleWords(r.number(figures, "gpu_throttle_mask"), worrying)
		}
	}
	return out
}

func (d *device) name() string {
	switch d.subject {
	case gpuSubject:
		return d.fact(nameFact)
	case machineSubject:
		return d.place
	case processSubject:
		return d.place + ":" + d.fact(portFact)
	}
	return d.views[0].plan.suffix
}

func sortDevices(devices []Device) {
	slices.SortStableFunc(devices, func(a, b Device) int {
		order := strings.Compare(a.Host, b.Host)
		if order != 0 {
			order = compareNatural(a.Host, b.Host)
		}
		isMachine := func(d Device) int { return strings.Count(d.Kind, string(machineSubject)) }
		return cmp.Or(order, isMachine(b)-isMachine(a), cmp.Compare(a.Index, b.Index), strings.Compare(a.ID, b.ID))
	})
}
