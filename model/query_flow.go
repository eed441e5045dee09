package model

import (
	"slices"
	"strings"
)

// passesTo is the one relation for who passes requests to whom: a router to its workers, and a prefill server to a decode server.
func (sh *shape) passesTo(other *shape) bool {
	sameModel := sh.model == "" || other.model == "" || strings.EqualFold(sh.model, other.model)
	switch {
	case other.role == sh.role, other.is(routerRole):
		return false
	case sh.is(routerRole):
		return sameModel || other.behindRouter // its workers can know the model by another name
	case sh.is(prefillRole):
		return sameModel
	}
	return false
}

func (sh *shape) is(role signal) bool { return sh.role == string(role) }

// flow tells whose figures of one field repeat those of servers further on. Every sum over instances asks it.
type flow struct {
	field   *Field
	members []member
	exports func(member) bool
	known   map[*shape]bool // a cache for repeats
}

// newFlow takes the members of a sum, and a way to tell which of them have the field.
func newFlow(field *Field, members []member, exports func(member) bool) flow {
	return flow{field: field, members: members, exports: exports}
}

// repeats reports whether a server's figure is also in another member's.
// A router whose workers all lack the field is no repeat, and so stands in for them.
func (f *flow) repeats(sh *shape) bool {
	mayRepeat := sh.is(routerRole) || (sh.is(prefillRole) && !f.field.ownWork)
	if !mayRepeat {
		return false
	}
	repeats, known := f.known[sh]
	if known {
		return repeats
	}
	repeats = slices.ContainsFunc(f.members, func(other member) bool { return f.exports(other) && sh.passesTo(other.shape) })
	if f.known == nil {
		f.known = map[*shape]bool{}
	}
	f.known[sh] = repeats
	return repeats
}

// withoutRepeats returns the members whose figures of a field add up. All of them must have the field.
func withoutRepeats(field *Field, members []member) []member {
	flow := newFlow(field, members, func(member) bool { return true })
	return slices.DeleteFunc(slices.Clone(members), func(m member) bool { return flow.repeats(m.shape) })
}
