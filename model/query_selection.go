package model

import (
	"slices"

	"github.com/llmtop/llmtop/internal/stats/estimate"
)

// selection lists the fields that a question needs. A field's slot is its index in that list, and in every Figures of the answer.
type selection struct {
	fields         []*Field
	instanceFields int   // so many come first, so that an instance with no devices needs readings of only those
	slots          []int // by field index
	subjects       map[Subject]bool
	method         estimate.Method
	ofDevices      *selection // the same without an instance's fields, which keeps the figures of thousands of cards short

	hasPrices, hasCost bool // with no price, no field of cost is selected, nor what it would need
	hasCapacity        bool
	capacityFields     [capacityFigures]*Field // those that are selected
}

const noSlot = -1

// selection returns the fields of a question's columns, and those that they are worked out from.
func (s *Store) selection(q Question) *selection {
	c := s.catalog
	sel := &selection{
		slots:     slices.Repeat([]int{noSlot}, len(c.fields)),
		subjects:  map[Subject]bool{},
		method:    q.Percentiles.method(),
		hasPrices: s.hasPrices,
	}
	for _, column := range q.Columns {
		sel.add(column.Field, c)
	}
	if q.Columns == nil {
		for _, f := range c.fields {
			if s.mayHave(f) {
				sel.add(f, c)
			}
		}
	}
	if sel.subjects[OfInstance] {
		s.addRouterInputs(sel)
	}
	sel.putInstanceFieldsFirst()
	sel.ofDevices = sel.withoutInstanceFields()
	return sel
}

// mayHave is false for a server's field that no page has given, so that no instance carries an empty reading of it.
func (s *Store) mayHave(f *Field) bool {
	isBound := f.Subject == OfInstance && (!f.isDerived() || f.seriesOf != "")
	return !isBound || s.channels.given[f]
}

func (s *selection) add(f *Field, c *Catalog) {
	if f == nil || s.has(f) || (f.ofCost != 0 && !s.hasPrices) {
		return
	}
	s.hasCost = s.hasCost || f.ofCost != 0
	s.slots[f.index] = len(s.fields)
	s.fields = append(s.fields, f)
	s.subjects[f.Subject] = true
	for _, name := range f.needs() {
		s.add(c.MustColumn(name).Field, c)
	}
	if f.ofCapacity != 0 {
		s.hasCapacity = true
		s.capacityFields[f.ofCapacity] = f
	}
	if f.ofCapacity == loadFigure { // a fleet's load weighs those of its instances by their capacity
		s.add(c.byName["capacity_output_tokens_per_second"], c)
	}
	if f.Name == "gpu_lost" { // a series can give it, so it is not derived, but so can an Xid
		s.add(c.byName["gpu_xids_fatal"], c)
	}
}

func (s *selection) putInstanceFieldsFirst() {
	ofDevices := slices.DeleteFunc(slices.Clone(s.fields), func(f *Field) bool { return f.Subject == OfInstance })
	s.fields = slices.DeleteFunc(s.fields, func(f *Field) bool { return f.Subject != OfInstance })
	s.instanceFields = len(s.fields)
	s.fields = append(s.fields, ofDevices...)
	for slot, f := range s.fields {
		s.slots[f.index] = slot
	}
}

func (s *selection) withoutInstanceFields() *selection {
	rest := &selection{fields: s.fields[s.instanceFields:], subjects: s.subjects, method: s.method}
	rest.ofDevices = rest
	rest.slots = slices.Repeat([]int{noSlot}, len(s.slots))
	for slot, f := range rest.fields {
		rest.slots[f.index] = slot
	}
	return rest
}

// slot returns noSlot for a field that is not selected. Both s and f may be nil.
func (s *selection) slot(f *Field) int {
	if s == nil || f == nil || f.index >= len(s.slots) {
		return noSlot
	}
	return s.slots[f.index]
}

func (s *selection) has(f *Field) bool { return s.slot(f) != noSlot }

func (s *selection) hasDeviceFields() bool { return s.subjects[OfGPU] || s.subjects[OfHost] }

// only returns a selection of one field.
func (s *selection) only(f *Field) *selection {
	slots := slices.Repeat([]int{noSlot}, f.index+1)
	slots[f.index] = 0
	return &selection{fields: []*Field{f}, slots: slots, method: s.method}
}

// wantedKeys says, by channel key, which cells a question needs.
//
// The lists for sums and buckets end at their last true, so that reading can stop there. The usual fields
// come first in a segment, and fetching the rest from memory would be most of a big fleet's cost.
type wantedKeys struct{ gauges, sums, buckets []bool }

func (s *selection) wantedKeys(channels *channelTable) wantedKeys {
	all := make([]bool, len(channels.list))
	wanted := wantedKeys{gauges: all}
	for key := range all {
		field := channels.list[key].field
		if !s.has(field) {
			continue
		}
		all[key] = true
		if field.Kind != Gauge {
			wanted.sums = all[:key+1]
		}
		if field.Kind == Distribution {
			wanted.buckets = all[:key+1]
		}
	}
	return wanted
}
