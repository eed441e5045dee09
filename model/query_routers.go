package model

import (
	"slices"
	"strings"
)

// trimRouters leaves each router, in place, with only what it adds to the members behind it. Figures can then simply be combined.
//
// For most fields that is nothing. But a router stands in for a field that they all lack, and it adds what
// it sees beyond their sum: always for failures, and for the rest if llmtop watches only some of its back ends.
func (r *reader) trimRouters(members []member) {
	routes := routesOf(members)
	if routes == nil {
		return
	}
	t := trimmer{reader: r, members: members, routes: routes, untrimmed: slices.Clone(members), partly: map[int]bool{}}
	for _, rt := range routes {
		t.partly[rt.router] = t.isPartlyWatched(rt)
		members[rt.router].readings = slices.Clone(members[rt.router].readings)
	}
	for _, field := range r.asked.fields[:r.asked.instanceFields] {
		switch {
		case field.repeatsAtRouter():
			t.keepOutermost(field)
		case field.ofPool != 0:
			t.keepOneOfEachPool(field)
		case field.Where != atRouter && field.Combine != Alone:
			t.trim(field)
		}
	}
}

// addRouterInputs selects the fields that trimRouters reads, if any router has given them.
func (s *Store) addRouterInputs(sel *selection) {
	for _, name := range []string{"backends_healthy", "router_waiting"} {
		if field := s.catalog.byName[name]; s.channels.given[field] && !field.Custom {
			sel.add(field, s.catalog)
			sel.add(s.catalog.byName["waiting"], s.catalog)
		}
	}
}

type trimmer struct {
	*reader
	members   []member
	untrimmed []member
	routes    []route
	partly    map[int]bool // by router: some of its back ends are not among the members
}

// ofRouter returns a router's own reading of one of addedFields, unless the user's field has taken that name.
func (t *trimmer) ofRouter(rt route, name string) reading {
	if field := t.field(name); !field.Custom {
		return t.untrimmed[rt.router].reading(field)
	}
	return reading{}
}

// isPartlyWatched compares the router's count of healthy back ends with the servers behind it. A router may list each rank.
func (t *trimmer) isPartlyWatched(rt route) bool {
	watched := 0
	for _, i := range rt.behind {
		if m := t.members[i]; m.layer() == serverLayer && !m.follows {
			watched += max(len(m.parts), 1)
		}
	}
	// A gateway's back end can be a whole service, so its count proves less. In a period the count is a mean.
	lacksModel := rt.unserved && t.members[rt.router].layer() == gatewayLayer && !t.reachesByAddress(rt)
	return lacksModel || t.ofRouter(rt, "backends_healthy").number > float64(watched)+0.5
}

// reachesByAddress reports whether every back end that the router lists is a member, under whatever model's name.
func (t *trimmer) reachesByAddress(rt route) bool {
	isUnwatched := func(address string) bool {
		return !slices.ContainsFunc(rt.behind, func(i int) bool { return t.members[i].address() == address })
	}
	return len(rt.backends) > 0 && !slices.ContainsFunc(rt.backends, isUnwatched)
}

// keepOutermost drops the figure of each router that stands behind another which has one.
func (t *trimmer) keepOutermost(field *Field) {
	for _, rt := range t.routes {
		if t.untrimmed[rt.router].reading(field).status == Absent {
			continue
		}
		for _, i := range rt.behind {
			if t.members[i].layer() != serverLayer {
				*t.members[i].find(field) = reading{}
			}
		}
	}
}

// keepOneOfEachPool keeps the worst figure among routers that list the same back ends, as replicas of one router do.
func (t *trimmer) keepOneOfEachPool(field *Field) {
	kept := map[string]*reading{}
	for _, rt := range t.routes {
		own := t.members[rt.router].find(field)
		if own.status != Known || len(rt.backends) == 0 {
			continue
		}
		pool := strings.Join(rt.backends, rowSeparator)
		switch other := kept[pool]; {
		case other == nil:
			kept[pool] = own
		case (own.number-other.number)*float64(field.ofPool) > 0:
			*other = reading{}
			kept[pool] = own
		default:
			*own = reading{}
		}
	}
}

// amount is a figure that adds up, with its total if it is a rate.
type amount struct{ number, increase float64 }

func (t *trimmer) trim(field *Field) {
	var unclaimed []amount
	claimsOf := serverLayer
	for _, rt := range t.routes {
		own := t.members[rt.router].find(field)
		isExportedBehind := func(i int) bool { return t.members[i].reading(field).status != Absent }
		if own.status == Absent || !slices.ContainsFunc(rt.behind, isExportedBehind) {
			continue
		}
		var rest amount
		if field.Combine == Sum && (field.isFailure || t.partly[rt.router]) {
			// Routers side by side share out the servers' figures. A gateway sees all of those again.
			if l := t.members[rt.router].layer(); l != claimsOf {
				claimsOf = l
				unclaimed = t.amounts(field)
			}
			rest = t.claim(rt, amount{number: own.number, increase: own.increase}, unclaimed)
		}
		// The two sides are read at different moments, and can move at different points of a request.
		*own = reading{number: rest.number, increase: rest.increase, estimated: true, increaseEstimated: rest.increase > 0}
		if held := t.ofRouter(rt, "router_waiting"); field.Name == "waiting" && held.number >= rest.number {
			*own = held
		}
		own.status = Absent
		if own.number > 0 || own.increase > 0 {
			own.status = Known
		}
	}
}

// amounts returns what each member adds to the fleet's figure, as far as routers have been trimmed.
func (t *trimmer) amounts(field *Field) []amount {
	exports := func(m member) bool { return m.reading(field).status != Absent }
	split := splitServing{field: field, members: t.members, exports: exports}
	amounts := make([]amount, len(t.members))
	for i, m := range t.members {
		if split.repeats(m.shape) {
			continue
		}
		rd := m.reading(field)
		amounts[i] = amount{number: rd.number, increase: rd.increase}
		if field.Name == "running" && m.layer() == serverLayer {
			amounts[i].number += t.waitingSeenAsRunning(m)
		}
	}
	return amounts
}

// waitingSeenAsRunning is a server's queue, unless its routers tell waiting from running as the server does.
func (t *trimmer) waitingSeenAsRunning(server member) float64 {
	waiting := t.field("waiting")
	tellsThemApart := func(rt route) bool { return t.members[rt.router].recipe(waiting) != nil }
	if slices.ContainsFunc(t.routes, tellsThemApart) {
		return 0
	}
	return server.reading(waiting).number
}

// claim takes a router's figure off those of the members behind it, and returns what they do not account for.
func (t *trimmer) claim(rt route, rest amount, unclaimed []amount) amount {
	routerPresent := t.members[rt.router].present.length()
	for _, i := range rt.behind {
		// In a period, a number is a mean over the time for which its instance was present.
		share := min(t.members[i].present.shareOf(routerPresent), 1)
		if share == 0 {
			continue
		}
		number := min(rest.number, unclaimed[i].number*share)
		rest.number -= number
		unclaimed[i].number -= number / share

		increase := min(rest.increase, unclaimed[i].increase)
		rest.increase -= increase
		unclaimed[i].increase -= increase
	}
	return rest
}
