package model

import "slices"

// ProbePrefix starts the names of the series that llmtop's probe adds to a page.
const ProbePrefix = "llmtop_probe_"

// Served is an instance that requests can be sent to, at the address of its page.
type Served struct {
	Key    string  // tells it from the others on its page
	Model  string  // empty if the page does not say
	Labels []Label // a series with these belongs to it
	plan   *instancePlan
}

// Served lists the instances of a page that take requests from clients. It leaves out a server with no model loaded,
// one that does only part of a request's work, and the workers on a gateway's page, of which a request cannot choose one.
func (c *Catalog) Served(l *Layout) (served []Served) {
	i := slices.IndexFunc(c.engines, func(e *Engine) bool { return e.subject == instanceSubject && len(e.telltales(l)) > 0 })
	if i < 0 {
		return nil
	}
	split, channels := splitPage(l, c.engines[i]), &channelTable{keys: map[channel]uint32{}}
	for _, view := range split.views {
		plan := planInstance(view, c, channels)
		sh := plan.shape
		unloaded := sh.promised[c.byName["model_memory_bytes"]]
		ofGateway := plan.suffix != "" && plan.suffix != sh.model
		if unloaded || ofGateway || sh.role != "" && sh.role != string(routerRole) {
			continue
		}
		s := Served{Key: plan.key, Model: sh.model, plan: plan}
		for j, name := range split.labels {
			if label := (Label{name, view.values[j]}); label.Value != "" && !slices.Contains(s.Labels, label) {
				s.Labels = append(s.Labels, label)
			}
		}
		served = append(served, s)
	}
	return served
}

// Awake reports whether a sample of its page shows it serving: not asleep, loading or failing.
func (s Served) Awake(sample Sample) bool {
	state, _ := pageValues{values: sample.Values}.resting(s.plan)
	return state == Up
}

// Process is what a page says of when its server started.
type Process struct{ seen observation }

// Process reads it from a sample of the instance's page.
func (s Served) Process(sample Sample) Process {
	page := pageValues{values: sample.Values}
	return Process{observation{started: page.signal(s.plan, started), uptime: page.signal(s.plan, uptime), now: float64(sample.End.UnixMilli()) / 1e3}}
}

// Replaces reports whether it is known to be another process than the one seen before.
func (p Process) Replaces(before Process) bool {
	p.seen.elapsed = p.seen.now - before.seen.now
	return otherProcess(p.seen, before.seen)
}
