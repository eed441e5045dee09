package model

import "slices"

// equipment is the devices of a scope, read at one moment.
type equipment struct {
	devices []*device
	figures map[*device]Figures
	narrow  bool // the scope is not the whole fleet
}

// equipmentAt reads the devices that are in the scope themselves or that its instances use.
// They are joined only if that matters to the figures, or if asked for.
func (r *reader) equipmentAt(scope []string, at int64, joined bool) equipment {
	eq := equipment{narrow: len(scope) > 0}
	if !r.asked.subjects[OfGPU] && !r.asked.subjects[OfHost] {
		return eq
	}
	eq.devices = r.devicesAt(at)
	hasInstances := slices.ContainsFunc(scope, func(id string) bool { return r.store.instanceByID[id] != nil })
	if len(eq.devices) > 0 && (joined || hasInstances || r.asked.slot(r.field("gpu_tokens_per_joule")) >= 0) {
		r.join(eq.devices, at)
	}
	if eq.narrow {
		eq.devices = slices.DeleteFunc(eq.devices, func(d *device) bool {
			return !slices.Contains(scope, d.id) && !slices.ContainsFunc(d.users, func(e *entityAt) bool { return slices.Contains(scope, e.id) })
		})
	}
	eq.figures = make(map[*device]Figures, len(eq.devices))
	for _, d := range eq.devices {
		eq.figures[d] = r.deviceFigures(d, "")
	}
	return eq
}

// members picks devices that add up. A machine holds its pods and processes, so
// a whole fleet counts machines, and a narrower scope what is most its own.
func (eq equipment) members(devices []*device, narrow bool) (members []member) {
	machines, tenanted := map[string]bool{}, map[string]bool{}
	for _, d := range devices {
		if d.counts() && d.subject == machineSubject {
			machines[d.place] = true
		} else if d.counts() && d.subject != gpuSubject {
			tenanted[d.place] = true
		}
	}
	for _, d := range devices {
		overlapped := d.subject != gpuSubject && machines[d.place] && tenanted[d.place] && narrow == (d.subject == machineSubject)
		if d.counts() && !overlapped {
			members = append(members, member{eq.figures[d], d.views[0].shape, d.place})
		}
	}
	return members
}

// total combines instances with the scope's devices.
func (r *reader) total(instances []member, eq equipment, figuresOf map[*instance]Figures) Figures {
	total := r.combine(r.weighed(append(instances, eq.members(eq.devices, eq.narrow)...)))
	r.setEfficiency(total, eq, eq.devices, figuresOf)
	return total
}

// equip gives each instance the figures of the devices that are its own. Of shared ones it gets none.
func (r *reader) equip(instances []Instance, entities []*instance, eq equipment, figuresOf map[*instance]Figures) {
	used := map[*instance][]*device{}
	for _, d := range eq.devices {
		for _, e := range d.users {
			used[e.instance] = append(used[e.instance], d)
		}
	}
	for i, in := range entities {
		out := &instances[i]
		var own []*device
		for _, d := range used[in] {
			if d.subject == gpuSubject {
				out.GPUsJoinedBy = d.join
			} else if out.HostJoinedBy == "" || d.subject != machineSubject {
				out.HostJoinedBy = d.join
			}
			if d.join != Shared {
				own = append(own, d)
			}
			for _, v := range d.views {
				out.origins = append(out.origins, v.shape)
			}
		}
		if len(own) == 0 {
			continue
		}
		its := r.heldBy(in, own, eq)
		figures := r.combine(r.weighed(its.members(own, true)))
		r.setEfficiency(figures, its, own, figuresOf)
		figures.fillFrom(out.Figures)
		out.Figures = figures
	}
}

// heldBy returns an instance's own devices, with the figures of just its slices where it has part of a card.
func (r *reader) heldBy(in *instance, own []*device, eq equipment) equipment {
	its := equipment{own, make(map[*device]Figures, len(own)), true}
	for _, d := range own {
		its.figures[d] = eq.figures[d]
		user := d.users[slices.IndexFunc(d.users, func(e *entityAt) bool { return e.instance == in })]
		if d.isSliced() && eq.figures[d].readings != nil {
			if parts := d.slicesOf(user); parts != nil {
				its.figures[d] = r.sliceFigures(d, eq.figures[d], parts)
			}
		}
	}
	return its
}

// setEfficiency divides the tokens of the instances that use some GPUs by those GPUs' power.
// It is left out if any of those instances is outside the scope, or gives no figure.
func (r *reader) setEfficiency(into Figures, eq equipment, devices []*device, figuresOf map[*instance]Figures) {
	slot := r.asked.slot(r.field("gpu_tokens_per_joule"))
	if slot < 0 {
		return
	}
	var cards, servers []member
	counted := map[*instance]bool{}
	for _, d := range devices {
		silent := func(e *entityAt) bool { return isUnknown(r.number(figuresOf[e.instance], "output_tokens_per_second")) }
		if len(d.users) == 0 || d.foreign || isUnknown(r.number(eq.figures[d], "gpu_power_watts")) || slices.ContainsFunc(d.users, silent) {
			continue
		}
		cards = append(cards, member{Figures: eq.figures[d], shape: d.views[0].shape})
		for _, e := range d.users {
			if !counted[e.instance] {
				counted[e.instance] = true
				servers = append(servers, member{Figures: figuresOf[e.instance], shape: e.shape})
			}
		}
	}
	servers = withoutRepeats(r.field("output_tokens_per_second"), servers)
	sum := func(members []member, name string, whole int64) (sum float64) {
		for _, m := range members {
			sum += r.number(m.Figures, name) * m.present.shareOf(whole)
		}
		return sum
	}
	// Cards draw power while their servers are away, too.
	tokens := sum(servers, "output_tokens_per_second", anyPresent(slices.Concat(servers, cards)))
	watts := sum(cards, "gpu_power_watts", anyPresent(cards))
	if watts > 0 {
		into.readings[slot] = reading{status: Known, number: tokens / watts, estimated: true}
	}
}

func (r *reader) field(name string) *Field { return r.store.catalog.byName[name] }

// number returns a field's figure, or NaN.
func (r *reader) number(f Figures, name string) float64 {
	if rd := f.reading(r.field(name)); rd.status == Known {
		return rd.number
	}
	return unknown
}

func (r *reader) set(f Figures, name string, rd reading) {
	if slot := r.asked.slot(r.field(name)); slot >= 0 && slot < len(f.readings) {
		f.readings[slot] = rd
	}
}
