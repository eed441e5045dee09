package model

import (
	"cmp"
	"slices"
	"strings"
)

// Why a cost is not known.
const (
	noPriceGiven = "it has no price; give --instance-price or --gpu-price, or 0 for it in the config"
	noGPUCount   = "its GPUs are not known; add its machine's GPU exporter as a target, list them with --gpus, or give --instance-price"
	unsureGPUs   = "other pods use GPUs of its machine too; list its own with --gpus, or give --instance-price"
	noGPUPower   = "the power of its GPUs is not known; add its machine's GPU exporter as a target, or leave out --kwh-price"
	neverWatched = "it was not watched for any length of time"
)

// bill is what one instance costs, with its share of whatever it has in common with others.
type bill struct {
	*account
	cost, energy float64 // over the account's length; unknown if they are
	isEstimate   bool
	whyUnknown   string
	generates    bool  // it is no router, prefill server or later node, whose work shows in another's load
	present      int64 // for how long it gave figures, in a period
}

// biller divides servers and cards among their instances, so that nothing is paid for twice.
type biller struct {
	*reader
	at      int64
	devices deviceSet
	cardsOf map[*entity]*cardUse

	// These are filled in as they are needed.
	accounts map[*entity]*account
	bills    map[*entity]*bill
	listers  map[string]*sharers             // by listedCard
	servers  map[*target]map[string]*sharers // by place
}

// cardUse is an instance's share of its GPUs.
type cardUse struct {
	hours, energy      float64
	count              int
	isShared, isUnsure bool
}

// openBills prepares to bill, at one time, the instances that use some devices.
func (r *reader) openBills(devices deviceSet, at int64) {
	r.biller = &biller{
		reader: r, at: at, devices: devices, cardsOf: map[*entity]*cardUse{},
		accounts: map[*entity]*account{}, bills: map[*entity]*bill{}, servers: map[*target]map[string]*sharers{},
	}
	alike := map[*userGroup][]*device{} // a thousand cards that a thousand instances share are divided once
	var groups []*userGroup
	for _, d := range devices.devices {
		switch {
		case !d.isGPU() || d.users == nil:
		case d.join != Shared:
			r.biller.divideCards([]*device{d})
		default:
			if alike[d.users] == nil {
				groups = append(groups, d.users)
			}
			alike[d.users] = append(alike[d.users], d)
		}
	}
	for _, group := range groups {
		r.biller.divideCards(alike[group])
	}
}

// divideCards shares out cards that have the same users, by the time and the slices that each of those held.
func (b *biller) divideCards(cards []*device) {
	d := cards[0]
	var kilowatts float64
	for _, card := range cards {
		kilowatts += b.number(b.devices.figures[card], "gpu_power_watts") / 1e3
	}
	users := slices.DeleteFunc(slices.Clone(d.users.instances), (*entityAt).isRouter)
	claims := make([]float64, len(users))
	var all sharers
	for i, user := range users {
		a := b.accountOf(user.entity)
		claims[i] = b.hoursHeld(d, user, a) * d.shareHeldBy(user)
		all.add(a, claims[i])
	}
	for i, user := range users {
		use := cmp.Or(b.cardsOf[user.entity], &cardUse{})
		b.cardsOf[user.entity] = use
		use.count += len(cards)
		use.hours += all.grant(claims[i]) * float64(len(cards))
		use.energy += all.grant(claims[i]) * kilowatts
		use.isShared = use.isShared || len(users) > 1 || d.shareHeldBy(user) < 1
		use.isUnsure = use.isUnsure || slices.ContainsFunc(cards, func(card *device) bool { return card.foreign })
	}
}

func (sh *shape) generates() bool { return !sh.is(routerRole) && !sh.is(prefillRole) && !sh.follows }

func (e *entityAt) isRouter() bool { return e.shape != nil && e.shape.is(routerRole) }

// shareHeldBy is the share of a card's slices that an instance's pod holds, by their sizes. It is 1 for a card with none.
func (d *device) shareHeldBy(user *entityAt) float64 {
	for _, e := range d.entities {
		if !e.shape.engine.sliced || e.newest == noSegment || d.join != ByPod {
			continue
		}
		sh := e.history.segment(e.newest).shape // a period's own shape has no parts
		var held, all float64
		for _, part := range sh.parts {
			size, _ := sliceSize(part)
			all += size
			held += size * oneIf(user.isAmong(sh.podsOn[part]))
		}
		switch {
		case held > 0:
			return held / all
		case all > 0: // it has left, and is taken to have had a slice of the mean size
			return 1 / float64(len(sh.parts))
		}
	}
	return 1
}

// billOf returns nil for an instance that is not paid for: a pending pod, or a router with no price of its own.
func (b *biller) billOf(e *entity) *bill {
	if known, ok := b.bills[e]; ok {
		return known
	}
	b.bills[e] = nil
	now, exists := b.moment(e, b.at)
	in := &entityAt{entity: e, moment: now}
	a := b.accountOf(e)
	hasOwnPrice := a.prices.Hour.Scope == ForOneTarget && !a.prices.IsPerGPU
	if !exists || (a.length == 0 && !now.state.isPaidFor()) || (in.isRouter() && !hasOwnPrice) {
		return nil
	}
	its := &bill{account: a, generates: now.shape == nil || now.shape.generates()}
	b.bills[e] = its
	if now.hasFigures() {
		its.present = now.shape.present.length()
	}
	use := b.cardsOf[e]
	switch {
	case in.isRouter():
	case use == nil || use.isUnsure || use.count < len(listedGPUs(e.target.Target)):
		its.energy = unknown
	default:
		its.energy = use.energy
	}

	var paidHours float64
	switch {
	case a.length == 0:
		its.whyUnknown = neverWatched
	case a.prices == Prices{}:
		its.whyUnknown = noPriceGiven
	case a.prices.IsPerGPU:
		paidHours = b.gpuHours(in, its)
	default:
		paidHours = b.serverHours(in, a)
		its.isEstimate = paidHours < a.length || now.shape == nil // an address that never answered may be no server
	}
	its.cost = paidHours * a.prices.Hour.Amount
	if a.prices.KWh.Amount > 0 && !in.isRouter() {
		its.cost += its.energy * a.prices.KWh.Amount
		its.isEstimate = true
		if isUnknown(its.energy) {
			its.whyUnknown = cmp.Or(its.whyUnknown, noGPUPower)
		}
	}
	if its.whyUnknown != "" {
		its.cost = unknown
	}
	return its
}

func listedGPUs(t Target) []string {
	return slices.Compact(slices.Sorted(strings.FieldsFuncSeq(t.GPUs, func(r rune) bool { return r == ',' })))
}

// gpuHours counts the cards that an exporter tells of, or else those that the user has listed.
func (b *biller) gpuHours(in *entityAt, its *bill) (sum float64) {
	use, listed := b.cardsOf[in.entity], listedGPUs(in.target.Target)
	switch {
	case use != nil && use.isUnsure:
		its.whyUnknown = unsureGPUs
	case use != nil && use.count >= len(listed):
		its.isEstimate = use.isShared
		return use.hours
	case len(listed) == 0:
		its.whyUnknown = noGPUCount
	}
	for _, name := range listed {
		share := b.listersOf(listedCard(in.target.Target, name)).grant(its.length)
		its.isEstimate = its.isEstimate || share < its.length
		sum += share
	}
	return sum
}

func listedCard(t Target, name string) string {
	const longestIndex = 4
	if len(name) > longestIndex {
		return gpuID(name)
	}
	return t.site().machine() + "/" + name
}

// listersOf returns the instances for which the user has listed a card.
func (b *biller) listersOf(card string) *sharers {
	if b.listers == nil {
		b.listers = map[string]*sharers{}
		for _, e := range b.store.instancesIn(nil) {
			for _, name := range listedGPUs(e.target.Target) {
				b.join(b.listers, listedCard(e.target.Target, name), e)
			}
		}
	}
	return b.listers[card]
}

// serverHours is an instance's share of a server that has several models. A page of many machines has a server on each.
func (b *biller) serverHours(in *entityAt, a *account) float64 {
	if len(in.target.entities) == 1 {
		return a.length
	}
	if b.servers[in.target] == nil {
		b.servers[in.target] = map[string]*sharers{}
		for _, e := range in.target.entities {
			if now, ok := b.moment(e, b.at); ok && e.isInstance() && !now.state.hidden() {
				b.join(b.servers[in.target], e.place(now.shape), e)
			}
		}
	}
	return b.servers[in.target][in.place(in.shape)].grant(a.length)
}

// place tells apart the servers on one page.
func (e *entity) place(sh *shape) string {
	if sh == nil {
		return ""
	}
	return e.site(sh).host + "/" + sh.fact(podFact)
}

// sharers are the instances that have one server or card between them.
type sharers struct {
	anyPaid presence
	claimed float64 // hours, by all of them
}

func (s *sharers) add(a *account, claim float64) {
	s.anyPaid = append(s.anyPaid, a.paid...).merged()
	s.claimed += claim
}

func (b *biller) join(all map[string]*sharers, key string, e *entity) {
	all[key] = cmp.Or(all[key], &sharers{})
	a := b.accountOf(e)
	all[key].add(a, a.length)
}

// grant cuts a claim so that all of them add up to no more than the time in which any of the sharers was paid for.
func (s *sharers) grant(claim float64) float64 {
	if s == nil || s.claimed == 0 {
		return claim
	}
	return claim * min(hours(s.anyPaid.length())/s.claimed, 1)
}
