package model

import "slices"

// deviceFigures takes each field from the most trusted source that has it, and then works out the derived ones.
func (r *reader) deviceFigures(d *device, part string) Figures {
	defer r.narrowToDevices()()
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

// applyBoardPeaks estimates throughputs from activities. The activities of slices give none.
func (r *reader) applyBoardPeaks(f Figures, d *device) {
	for slot, field := range r.asked.fields {
		if field.ofActivity == "" || d.figureOf(r.field(field.ofActivity)) != cardsOwn {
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

// figureOf says what a field covers, in the source that deviceFigures takes it from.
func (d *device) figureOf(field *Field) cardFigure {
	for _, e := range d.entities {
		if e.shape.recipe(field) != nil {
			return e.shape.ofSlices[field]
		}
	}
	return cardsOwn
}

// partialFields names those of the question's fields that leave out whatever of the card is in no slice.
func (r *reader) partialFields(d *device) (names []string) {
	if !d.isSliced() {
		return nil
	}
	for _, field := range r.asked.fields {
		source := field
		if field.Name == "gpu_memory_usage" {
			source = r.field("gpu_memory_total_bytes")
		}
		if d.figureOf(source) == onlyItsSlices {
			names = append(names, field.Name)
		}
	}
	return names
}

// slicesHeldBy returns the slices that an instance's pod holds, and whether the card has no others.
func (d *device) slicesHeldBy(user *entityAt) (held []string, areAll bool) {
	for _, e := range d.entities {
		for _, part := range e.shape.parts {
			if user.isAmong(e.shape.podsOn[part]) {
				held = append(held, part)
			}
		}
		if len(held) > 0 {
			return held, len(held) == len(e.shape.parts)
		}
	}
	return nil, false
}

// sliceFigures narrows a card's figures to some of its slices.
// Its power and throughputs cannot be divided among them, and are left out unless it has no others.
func (r *reader) sliceFigures(d *device, card Figures, parts []string, areAll bool) Figures {
	defer r.narrowToDevices()()
	var members []member
	for _, part := range parts {
		members = append(members, d.member(r.deviceFigures(d, part)))
	}
	ofSlices := r.combine(members)
	f := Figures{asked: r.asked, readings: slices.Clone(card.readings)}
	for slot, field := range r.asked.fields {
		isOfSlices := field.perPart && ofSlices.readings[slot].status != Absent
		isIndivisible := field.perPart || field.Unit == Watts || field.ofActivity != ""
		if isOfSlices || (isIndivisible && !areAll) {
			f.readings[slot] = ofSlices.readings[slot]
		}
	}
	r.applyFormulas(f, OfGPU)
	return f
}

func (d *device) member(f Figures) member {
	return member{Figures: f, shape: d.best().shape, machine: d.machine}
}

// narrowToDevices has the reader leave out an instance's fields, until the result is called.
func (r *reader) narrowToDevices() (widen func()) {
	asked := r.asked
	r.asked = asked.ofDevices
	return func() { r.asked = asked }
}
