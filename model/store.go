package model

import (
	"cmp"
	"slices"
)

// Store keeps the history of every target within one byte budget, and answers questions about it.
// It is not safe for concurrent use.
type Store struct {
	catalog  *Catalog
	budget   int
	channels *channelTable

	targets      []*target
	targetByID   map[string]*target
	instanceByID map[string]*instance
	names        map[*instance]string // nil when instances have changed

	opened  *target // the one whose raw series have a history
	charts  chartCache
	builder stepBuilder
}

// target is an endpoint, and the instances that its page lists.
type target struct {
	Target
	instances []*instance
	counters  counters
	raw       rawHistory
	plan      *plan
	newest    int64 // the end of its newest sample
	pages     int   // good samples so far
	failed    bool  // its newest sample gave no page
	settled   bool
}

type instance struct {
	id           string
	key          string // what tells it from the others on its page
	target       *target
	plan         *instancePlan
	history      history
	status       *status
	sampled      int64
	continuity   continuity
	trackers     map[*source]tracker
	restartTimes []int64
}

// NewStore returns an empty store whose history takes about budget bytes at most.
func NewStore(catalog *Catalog, budget int) *Store {
	return &Store{
		catalog: catalog, budget: budget, channels: &channelTable{keys: map[channel]uint32{}},
		targetByID: map[string]*target{}, instanceByID: map[string]*instance{},
	}
}

// Settled reports whether every target has given two pages, or has failed, or will give no more.
func (s *Store) Settled() bool {
	return !slices.ContainsFunc(s.targets, func(t *target) bool { return !t.settled })
}

func (s *Store) target(about Target) *target {
	t := s.targetByID[about.ID]
	if t == nil {
		t = &target{Target: about}
		s.targets, s.targetByID[about.ID] = append(s.targets, t), t
		s.addInstance(t, about.ID, "") // stands for the target until its page says what it serves
	}
	return t
}

func (s *Store) addInstance(t *target, id, key string) *instance {
	if len(t.instances) >= 2*mostInstancesAPage {
		if i := slices.IndexFunc(t.instances, (*instance).isGone); i >= 0 {
			delete(s.instanceByID, t.instances[i].id)
			t.instances = slices.Delete(t.instances, i, i+1)
		}
	}
	in := &instance{id: id, key: key, target: t, status: &status{}}
	t.instances, s.instanceByID[id], s.names = append(t.instances, in), in, nil
	return in
}

func (in *instance) isGone() bool { return in.status.state == gone }

// instanceFor finds or adds the instance that a plan feeds. The target's plain id
// goes to a model that has the page to itself, and stays with it when others join.
func (s *Store) instanceFor(t *target, p *instancePlan) *instance {
	key := p.key()
	for _, in := range t.instances {
		if in.key == key && in.plan != nil {
			return in
		}
	}
	id := t.ID + "#" + key
	switch {
	case key == "", p.suffix == "" && len(t.plan.instances) == 1:
		id = t.ID
	case p.suffix != "" && !slices.ContainsFunc(t.plan.instances, func(o *instancePlan) bool { return o != p && o.suffix == p.suffix }):
		id = t.ID + "#" + p.suffix
	}
	in := s.instanceByID[id]
	if in == nil {
		in = s.addInstance(t, id, key)
	}
	in.key = key
	return in
}

func (p *instancePlan) key() string {
	if p.suffix == "" || p.shape.model == "" || p.suffix == p.shape.model {
		return cmp.Or(p.suffix, p.shape.model)
	}
	return p.suffix + "/" + p.shape.model
}

// scope returns the instances with these ids, or all of them.
func (s *Store) scope(ids []string) []*instance {
	var found []*instance
	for _, id := range ids {
		if in := s.instanceByID[id]; in != nil {
			found = append(found, in)
		}
	}
	if len(ids) == 0 {
		found = make([]*instance, 0, len(s.instanceByID))
		for _, t := range s.targets {
			found = append(found, t.instances...)
		}
	}
	return found
}
