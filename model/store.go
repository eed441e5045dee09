package model

import (
	"slices"
)

// Store keeps the history of every target within one byte budget, and answers questions about it.
// It is not safe for concurrent use.
type Store struct {
	catalog  *Catalog
	budget   int
	each     int // if set, every instance's history has this many bytes, whatever the budget
	channels *channelTable

	targets      []*target
	targetByID   map[string]*target
	instanceByID map[string]*instance
	names        map[*instance]string // nil when instances have changed

	opened        *target   // the one whose raw series have a history
	removed       []*target // the longest gone first
	began         int64     // the end of its first sample
	events        []Event
	eventsDropped int
	charts        chartCache
	builder       stepBuilder
}

// target is an endpoint, and the instances that its page lists.
type target struct {
	Target
	instances []*instance // its servers' models, GPUs and hosts
	byKey     map[string]*instance
	counters  counters
	raw       rawHistory
	plan      *plan
	newest    int64 // the end of its newest sample
	noted     int64 // when it last had an event as an exporter
	pages     int   // good samples so far
	removed   bool
	failed    bool // its newest sample gave no page
	settled   bool
}

// instance is one thing on a page with a history of its own: a served model, a GPU or a host.
type instance struct {
	id           string
	subject      subject
	key          string // what tells it from the others on its page
	target       *target
	plan         *instancePlan
	history      history
	status       *status
	read         int64 // when the values of its newest good sample were taken
	sampled      int64
	continuity   continuity
	trackers     map[*source]tracker
	outageBegan  int64
	restartTimes []int64
	knownSite    knownSite
	identified   struct {
		shape     *shape
		id, place string
	}
}

// DefaultHistorySize is the budget that llmtop gives a store unless it is told otherwise.
const DefaultHistorySize = 128 << 20

// NewStore returns an empty store whose history takes about budget bytes at most.
func NewStore(catalog *Catalog, budget int) *Store {
	return &Store{
		catalog: catalog, budget: budget, channels: &channelTable{keys: map[channel]uint32{}},
		targetByID: map[string]*target{}, instanceByID: map[string]*instance{},
	}
}

// NewBriefStore returns a store that keeps only about a minute of each instance, however many there are.
func NewBriefStore(catalog *Catalog) *Store {
	s := NewStore(catalog, 0)
	s.each = 32 << 10
	return s
}

// Settled reports whether every target has given two pages, or has failed, or will give no more.
func (s *Store) Settled() bool {
	return len(s.targets) > 0 && !slices.ContainsFunc(s.targets, func(t *target) bool { return !t.settled })
}

// Expect fixes the order of targets whose samples may come in any.
func (s *Store) Expect(targets []Target) {
	for _, t := range targets {
		s.target(t)
	}
}

func (s *Store) target(about Target) *target {
	t := s.targetByID[about.ID]
	if t == nil {
		t = &target{Target: about, byKey: map[string]*instance{}}
		s.targets, s.targetByID[about.ID] = append(s.targets, t), t
		// This one stands for the target until its page says what it serves.
		if in := s.addInstance(t, about.ID); about.DevicesOnly {
			in.subject = machineSubject
		}
	}
	return t
}

// noteListing keeps the past of targets that have gone, but not of more than so many.
func (s *Store) noteListing(t *target, removed bool) {
	const mostRemoved = 1000
	if t.removed == removed {
		return
	}
	t.removed, s.names = removed, nil
	if s.removed = slices.DeleteFunc(s.removed, func(o *target) bool { return o == t }); removed {
		s.removed = append(s.removed, t)
	}
	if len(s.removed) > mostRemoved {
		oldest := s.removed[0]
		s.removed, s.targets = s.removed[1:], slices.DeleteFunc(s.targets, func(o *target) bool { return o == oldest })
		delete(s.targetByID, oldest.ID)
		for _, in := range oldest.instances {
			delete(s.instanceByID, in.id)
		}
	}
}

func (s *Store) addInstance(t *target, id string) *instance {
	if t.plan != nil && len(t.instances) >= len(t.plan.instances)+mostInstancesAPage {
		if i := slices.IndexFunc(t.instances, (*instance).isGone); i >= 0 {
			delete(s.instanceByID, t.instances[i].id)
			delete(t.byKey, t.instances[i].key)
			t.instances = slices.Delete(t.instances, i, i+1)
		}
	}
	in := &instance{id: id, target: t, status: &status{}}
	t.instances, s.instanceByID[id], s.names = append(t.instances, in), in, nil
	return in
}

func (in *instance) isGone() bool { return in.status.state.hidden() }

// instanceFor finds or adds the instance that a plan feeds. The target's plain id
// goes to a model that has the page to itself, and stays with it when others join.
func (s *Store) instanceFor(t *target, p *instancePlan) *instance {
	if in := t.byKey[p.key]; in != nil {
		return in
	}
	subject := p.shape.engine.subject
	hasRival := func(is func(*instancePlan) bool) bool {
		return slices.ContainsFunc(t.plan.instances, func(o *instancePlan) bool { return o != p && o.shape.engine.subject == subject && is(o) })
	}
	id := t.ID + "#" + p.key
	switch {
	case subject != instanceSubject:
	case p.key == "", p.suffix == "" && !hasRival(func(*instancePlan) bool { return true }):
		id = t.ID
	case p.suffix != "" && !hasRival(func(o *instancePlan) bool { return o.suffix == p.suffix }):
		id = t.ID + "#" + p.suffix
	}
	in := s.instanceByID[id]
	if in == nil {
		in = s.addInstance(t, id)
	}
	if t.byKey[in.key] == in {
		delete(t.byKey, in.key)
	}
	in.key, in.subject, t.byKey[p.key] = p.key, subject, in
	return in
}

// scope returns the served models with these ids, or all of them.
func (s *Store) scope(ids []string) []*instance {
	var found []*instance
	for _, id := range ids {
		if in := s.instanceByID[id]; in != nil {
			found = append(found, in)
		}
	}
	if len(ids) == 0 {
		for _, t := range s.targets {
			found = append(found, t.instances...)
		}
	}
	return slices.DeleteFunc(found, func(in *instance) bool { return in.subject != instanceSubject })
}
