package model

import (
	"slices"
	"time"
)

// Snapshot answers q.
func (s *Store) Snapshot(q Question) Snapshot {
	r, at := s.newReader(q), q.At.UnixMilli()
	snap := Snapshot{Time: q.At, Fleet: Fleet{States: map[State]int{}}}
	if len(q.Scope) == 1 {
		s.open(q.Scope[0])
	}
	scope := s.scope(q.Scope)
	snap.Instances = slices.Grow(snap.Instances, len(scope))
	members, shown, figuresOf := make([]member, 0, len(scope)), make([]*instance, 0, len(scope)), make(map[*instance]Figures, len(scope))
	for _, in := range scope {
		now, ok := r.moment(in, at)
		if !ok || now.state.hidden() {
			continue
		}
		out := r.instance(in, now)
		if now.hasFigures() {
			members, figuresOf[in] = append(members, member{Figures: out.Figures, shape: now.shape}), out.Figures
		}
		snap.Instances, shown = append(snap.Instances, out), append(shown, in)
		snap.Fleet.count(now.state)
	}
	snap.Fleet.Available = len(members)
	snap.Window, snap.RateWindow, snap.Step = r.covered()

	eq := r.equipmentAt(q.Scope, at, true)
	snap.Fleet.Figures = r.total(members, eq, figuresOf)
	r.equip(snap.Instances, shown, eq, figuresOf)
	r.addPeaks(&snap, shown, at)
	if q.GroupBy != (Column{}) {
		snap.Groups = r.groups(q.GroupBy, snap.Instances, shown, eq, figuresOf, at)
	}
	for _, d := range eq.devices {
		if described := r.describe(d, eq.figures[d]); d.subject == gpuSubject {
			snap.GPUs = append(snap.GPUs, described)
		} else {
			snap.Hosts = append(snap.Hosts, described)
		}
	}
	sortDevices(snap.GPUs)
	sortDevices(snap.Hosts)
	if len(members) == 0 {
		snap.Window, snap.RateWindow, snap.Step = r.covered()
	}
	s.addTargets(&snap, len(q.Scope) > 0, at)
	if len(q.Objectives) > 0 {
		s.addObjectives(&snap, q)
	}
	return snap
}

func (r *reader) instance(in *instance, now moment) Instance {
	out := Instance{
		ID: in.id, Name: r.store.displayNames()[in], Target: in.target.Target, State: now.state, Cause: now.cause,
		Since: time.UnixMilli(now.since), Restarts: now.restarts, Figures: r.figures(in, now, ""), site: in.site(now.shape),
	}
	if shape := now.shape; shape != nil {
		out.Engine, out.Model, out.Role, out.origins = shape.engine.Name, shape.model, shape.role, origins{shape}
		out.Sampled, out.Parts = time.UnixMilli(now.sampled), r.parts(in, now)
	}
	return out
}

func (f *Fleet) count(state State) {
	f.Instances++
	f.States[state]++
	if state == Pending || state == Starting {
		f.Pending++
	}
}

// addTargets lists the targets, or in a narrow scope those that it draws on. Each has the state of its healthiest instance.
func (s *Store) addTargets(snap *Snapshot, narrow bool, at int64) {
	var drawnOn map[string]bool
	if narrow {
		drawnOn = snap.sources()
	} else {
		snap.Targets = slices.Grow(snap.Targets, len(s.targets))
	}
	for _, t := range s.targets {
		var best moment
		for _, in := range t.instances {
			if narrow && !drawnOn[t.ID] || best.state == Up {
				break
			}
			if now, ok := in.history.moment(at); ok && !now.state.hidden() && (best.state == "" || now.state == Up) {
				best = now
			}
		}
		if best.state == "" {
			continue
		}
		status := TargetStatus{Target: t.Target, State: best.state, Cause: best.cause, Scrape: t.raw.newest().Scrape}
		if best.shape != nil {
			status.Kind, snap.Simulated = best.shape.engine.Name, snap.Simulated || best.shape.simulated
		}
		snap.Saved = best.saved && (snap.Saved || len(snap.Targets) == 0)
		snap.Targets = append(snap.Targets, status)
	}
	if snap.Saved {
		snap.Window = AllTime
	}
}

// sources returns the ids of the targets that give its instances and devices.
func (snap *Snapshot) sources() map[string]bool {
	ids := map[string]bool{}
	for _, in := range snap.Instances {
		ids[in.Target.ID] = true
	}
	for _, d := range slices.Concat(snap.GPUs, snap.Hosts) {
		for _, id := range d.Sources {
			ids[id] = true
		}
	}
	return ids
}
