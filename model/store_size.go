package model

import (
	"slices"
	"unsafe"
)

// These sizes are estimates, in bytes.
const (
	bytesPerValue  = 8
	bytesPerEntity = 1 << 10 // without its shapes and segments
	bytesPerPlan   = 1 << 10 // of one entity, without its shape and series
	bytesPerSeries = 200     // in a layout and a plan, without its labels
	bytesPerLabel  = int(unsafe.Sizeof(Label{}))
	bytesPerEntry  = 64 // of a map or a list
)

// Entities returns how many instances and devices a page lists. A store keeps a history for each.
func (c *Catalog) Entities(l *Layout) (count int) {
	origins := c.divided(l).worthFollowing(nil)
	if len(origins) == 0 {
		return c.entitiesOf(l)
	}
	counts := map[*Layout]int{}
	for _, o := range origins {
		if counts[o.layout] == 0 {
			counts[o.layout] = max(c.entitiesOf(o.layout), 1)
		}
		count += counts[o.layout]
	}
	return count
}

func (c *Catalog) entitiesOf(l *Layout) (count int) {
	for _, n := range c.enginesOf(l) {
		if split := splitPage(n); !split.tooMany {
			count += len(split.entities)
		}
	}
	return count
}

// sizeOf is that of a layout's series.
func sizeOf(series []Series) (size int) {
	for _, s := range series {
		size += bytesPerSeries + len(s.Name) + bytesPerLabel*len(s.Labels)
		for _, l := range s.Labels {
			size += len(l.Name) + len(l.Value)
		}
	}
	return size
}

// Size is about how many bytes of memory the layout takes, with what a store has worked out from it.
func (l *Layout) Size() int {
	size := l.size
	if p := l.plan.Load(); p != nil {
		size += p.size
	}
	if page := l.relay.Load(); page != nil {
		size += page.size
	}
	return size
}

func (sh *shape) measure() int {
	const emptyMaps = 1 << 10
	const bytesPerPointer = 8
	size := emptyMaps + len(sh.model) + len(sh.labels.joined) + textsSize(sh.parts)
	for _, recipes := range sh.recipes {
		size += bytesPerEntry + bytesPerPointer*len(recipes)
	}
	for _, values := range sh.facts {
		size += textsSize(values)
	}
	for _, names := range sh.rows {
		size += textsSize(names)
	}
	for _, pods := range sh.podsOn {
		size += textsSize(pods)
	}
	return size
}

func textsSize(texts []string) (size int) {
	for _, text := range texts {
		size += bytesPerEntry + len(text)
	}
	return size
}

// sizeBeside is what a condition takes that the one after it does not share.
func (c *condition) sizeBeside(later *condition) int {
	if c == later {
		return 0
	}
	size := int(unsafe.Sizeof(*c)) + len(c.cause)
	if c.shape != nil && c.shape != later.shape {
		size += c.shape.size
	}
	return size
}

// leastSize is what an entity takes however small its budget is, since each tier keeps its newest segment.
func (e *entity) leastSize() int {
	size := bytesPerEntity
	var shapes []*shape
	for _, segments := range e.history.segments {
		if len(segments) == 0 {
			continue
		}
		newest := &segments[len(segments)-1]
		size += newest.size()
		if newest.shape != nil && !slices.Contains(shapes, newest.shape) {
			shapes = append(shapes, newest.shape)
			size += newest.shape.size
		}
	}
	return size
}

// size leaves out its layout and plan, which targets share.
func (t *target) size() int {
	size := bytesPerValue * len(t.counters.last)
	for _, e := range t.entities {
		size += bytesPerEntity
		for _, bytes := range e.history.bytes {
			size += bytes
		}
	}
	return size
}
