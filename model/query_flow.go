package model

import (
	"slices"
	"strings"
)

// This file says who passes requests to whom: a gateway to routers, either of those to servers,
// a prefill server to a decode server, and a server's first node to its others. Every sum over instances asks it.

func (sh *shape) is(role signal) bool { return sh.role == string(role) }

// layer is how far from the clients an instance stands. Requests go only inwards, so routers of one layer stand side by side.
type layer int

const (
	serverLayer layer = iota
	routerLayer
	gatewayLayer
)

func (sh *shape) layer() layer {
	switch {
	case !sh.is(routerRole):
		return serverLayer
	case sh.engine.isGateway:
		return gatewayLayer
	}
	return routerLayer
}

// modelNames lists, in small letters, every name that the page has for what the instance serves or passes on.
func (sh *shape) modelNames() (names []string) {
	if sh.model != "" {
		names = append(names, strings.ToLower(sh.model))
	}
	for _, name := range sh.facts[modelsFact] {
		names = append(names, strings.ToLower(name))
	}
	return names
}

// route is a router and all that stands behind it, as indexes into some members.
type route struct {
	router   int
	behind   []int
	backends []string // the addresses that its page lists
	unserved bool     // it names a model that nothing behind it has
}

// routesOf returns a route for each router. Those of gateways come last.
func routesOf(members []member) (routes []route) {
	if !slices.ContainsFunc(members, func(m member) bool { return m.is(routerRole) }) {
		return nil
	}
	inner := directory{members: members, byModel: map[string][]int{}, byAddress: map[string][]int{}, behind: map[int][]int{}}
	for l := routerLayer; l <= gatewayLayer; l++ {
		inner.list(l - 1)
		for i, m := range members {
			if m.layer() == l {
				routes = append(routes, inner.routeOf(i))
			}
		}
	}
	return routes
}

// directory finds the members of the layers listed so far.
type directory struct {
	members      []member
	all, unnamed []int
	byModel      map[string][]int
	byAddress    map[string][]int
	behind       map[int][]int // for each router whose route is known
}

func (d *directory) list(l layer) {
	for i, m := range d.members {
		if m.layer() != l {
			continue
		}
		d.all = append(d.all, i)
		names := m.modelNames()
		if len(names) == 0 {
			d.unnamed = append(d.unnamed, i)
		}
		for _, name := range names {
			d.byModel[name] = append(d.byModel[name], i)
		}
		if address := m.address(); address != "" {
			d.byAddress[address] = append(d.byAddress[address], i)
		}
	}
}

// routeOf goes by models: those that the router names, and those of the servers whose addresses it lists.
// Addresses alone would not do, since a router and llmtop often spell them differently.
// A router that tells of no model is in front of everything, and a server that names none is behind every router.
func (d *directory) routeOf(router int) route {
	rt := route{router: router, backends: d.members[router].backendAddresses()}
	models := d.members[router].modelNames()
	for _, name := range models {
		rt.unserved = rt.unserved || d.byModel[name] == nil
	}
	for _, address := range rt.backends {
		for _, i := range d.byAddress[address] {
			models = append(models, d.members[i].modelNames()...)
		}
	}
	rt.behind = slices.Clone(d.unnamed)
	if len(models) == 0 {
		rt.behind = slices.Clone(d.all)
	}
	for _, name := range distinct(models) {
		rt.behind = append(rt.behind, d.byModel[name]...)
	}
	for _, i := range distinct(slices.Clone(rt.behind)) {
		rt.behind = append(rt.behind, d.behind[i]...)
	}
	rt.behind = distinct(rt.behind)
	d.behind[router] = rt.behind
	return rt
}

// distinct sorts a list in place, and drops what it repeats.
func distinct[E int | string](list []E) []E {
	slices.Sort(list)
	return slices.Compact(list)
}

// address is where the instance answers: at its target, unless a gateway's page lists it by a URL of its own.
func (m member) address() string {
	switch e := m.entity; {
	case e == nil:
		return ""
	case e.plan != nil && strings.Contains(e.plan.suffix, "://"):
		return hostAndPort(e.plan.suffix)
	default:
		return hostAndPort(e.target.URL)
	}
}

// backendAddresses lists the back ends that a router's page names.
func (sh *shape) backendAddresses() (addresses []string) {
	for field, rows := range sh.rows {
		if !slices.Equal(field.By, backendRows) {
			continue
		}
		for _, name := range rows {
			backend, _, _ := strings.Cut(name, rowSeparator)
			addresses = append(addresses, hostAndPort(backend))
		}
	}
	return distinct(addresses)
}

// hostAndPort cuts a URL down to what two spellings of it share. Routers write a data-parallel rank as URL@RANK.
func hostAndPort(address string) string {
	if _, rest, found := strings.Cut(address, "://"); found {
		address = rest
	}
	if end := strings.IndexAny(address, "/@"); end >= 0 {
		address = address[:end]
	}
	return strings.Replace(strings.ToLower(address), "localhost", "127.0.0.1", 1)
}

// splitServing tells whose figures of one field repeat another server's: a prefill server's, or a following node's.
type splitServing struct {
	field   *Field
	members []member
	exports func(member) bool
	known   map[repeater]bool // a cache for repeats
}

// repeater is all that decides whether a server's figure repeats another's.
type repeater struct {
	model    string
	prefills bool
	follows  bool
	handsOn  bool // what the field counts goes on to a decode server
}

// repeats is false where all the servers that it would repeat lack the field, so that it stands in for them.
func (s *splitServing) repeats(sh *shape) bool {
	prefills := sh.is(prefillRole)
	r := repeater{model: sh.model, prefills: prefills, follows: sh.follows, handsOn: prefills && !sh.isOwnWork(s.field)}
	if !r.follows && !r.handsOn {
		return false
	}
	repeats, known := s.known[r]
	if known {
		return repeats
	}
	repeats = slices.ContainsFunc(s.members, func(other member) bool { return s.exports(other) && r.isCountedBy(other.shape) })
	if s.known == nil {
		s.known = map[repeater]bool{}
	}
	s.known[r] = repeats
	return repeats
}

func (r repeater) isCountedBy(other *shape) bool {
	sameModel := r.model == "" || other.model == "" || strings.EqualFold(r.model, other.model)
	if !sameModel || other.is(routerRole) {
		return false
	}
	isItsLeader := r.follows && !other.follows && other.is(prefillRole) == r.prefills
	decodesForIt := r.handsOn && !other.is(prefillRole)
	return isItsLeader || decodesForIt
}

// isOwnWork reports whether a prefill server's figure is of something that no decode server counts.
func (sh *shape) isOwnWork(field *Field) bool {
	rec := sh.recipe(field)
	return field.ownWork && (rec == nil || !rec.atDecodeToo)
}

// repeatsAmong returns the indexes of the members whose figure is also in another's. All of them must have the field.
func repeatsAmong(field *Field, members []member) (repeats []int) {
	for _, rt := range routesOf(members) {
		if len(rt.behind) > 0 {
			repeats = append(repeats, rt.router)
		}
	}
	split := splitServing{field: field, members: members, exports: func(member) bool { return true }}
	for i, m := range members {
		if split.repeats(m.shape) {
			repeats = append(repeats, i)
		}
	}
	return distinct(repeats)
}

// withoutRepeats returns the members whose figures of a field add up. All of them must have the field.
func withoutRepeats(field *Field, members []member) (counted []member) {
	repeats := repeatsAmong(field, members)
	for i, m := range members {
		if _, isRepeat := slices.BinarySearch(repeats, i); !isRepeat {
			counted = append(counted, m)
		}
	}
	return counted
}
