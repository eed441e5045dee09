package model

import "slices"

// deviceFigures takes each field from the most trusted source that has it, and then works out the derived ones.
func (r *reader) deviceFigures(d *device, part string) Figures {
	var f Figures
	for _, e := range d.entities {
		if e.shape.recipes[part] == nil {
			continue
		}
		its := r.figures(e.entity, e.moment, part)
		if f.readings == nil {
			f = its
		} else {
			f.fillFrom(its)
		}
	}
	r.applyFormulas(f, d.entityType.subject())
	if d.isGPU() && part == whole {
		r.applyBoardPeaks(f, d)
		r.applyHealth(f, d)
	}
	return f
}

// applyBoardPeaks estimates throughputs from activities. A card that is cut into MIG slices has no one peak.
func (r *reader) applyBoardPeaks(f Figures, d *device) {
	for slot, field := range r.asked.fields {
		if field.ofActivity == "" || d.isSliced() {
			continue
		}
		peak := r.store.catalog.boardPeak(d.fact(nameFact), field)
		activity := f.reading(r.field(field.ofActivity))
		if peak > 0 && activity.status != Absent {
			f.readings[slot] = reading{status: activity.status, number: activity.number * peak, estimated: true}
		}
	}
}

func (d *device) isSliced() bool {
	return slices.ContainsFunc(d.entities, func(e entityAt) bool { return e.shape.engine.sliced && len(e.shape.parts) > 0 })
}

// slicesHeldBy returns the MIG slices that an instance's pod holds. It is nil if that is none or all of them.
func (d *device) slicesHeldBy(user *entityAt) []string {
	isUsers := func(pod string) bool {
		return slices.Contains(user.joinKeys(), joinKey{way: ByPod, within: anyNamespace, name: pod})
	}
	for _, e := range d.entities {
		var held []string
		for _, part := range e.shape.parts {
			if slices.ContainsFunc(e.shape.podsOn[part], isUsers) {
				held = append(held, part)
			}
		}
		if len(held) > 0 && len(held) < len(e.shape.parts) {
			return held
		}
	}
	return nil
}

// sliceFigures narrows a card's figures to some of its slices. Its power cannot be divided among them, and is left out.
func (r *reader) sliceFigures(d *device, card Figures, parts []string) Figures {
	var members []member
	for _, part := range parts {
		members = append(members, d.member(r.deviceFigures(d, part)))
	}
	ofSlices := r.combine(members)
	f := Figures{asked: r.asked, readings: slices.Clone(card.readings)}
	for slot, field := range r.asked.fields {
		if field.perPart || field.Unit == Watts {
			f.readings[slot] = ofSlices.readings[slot]
		}
	}
	r.applyFormulas(f, OfGPU)
	return f
}

func (d *device) member(f Figures) member {
	return member{Figures: f, shape: d.best().shape, machine: d.machine}
}
