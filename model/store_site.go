package model

import (
	"cmp"
	"strings"
)

// site is where an instance runs. It is its target's, unless the page says otherwise, as a page of several replicas does.
type site struct {
	host   string
	short  string // the host without its domain
	local  bool   // it is this machine
	labels Labels
}

func (t Target) site() site {
	return site{host: t.Host, short: shortHost(t), local: t.Local, labels: t.Labels}
}

// machine is the same for every address of this machine. Other loopback addresses stand for other machines.
func (s site) machine() string {
	isOtherLoopback := strings.HasPrefix(s.host, "127.") && s.host != "127.0.0.1"
	if s.local && !isOtherLoopback {
		return "localhost"
	}
	return s.host
}

// knownSite saves working out a site for every point of a chart.
type knownSite struct {
	target Target
	shape  *shape
	site
}

// site returns where a server ran when its page had some shape, which is nil before its first page.
func (e *entity) site(sh *shape) site {
	known := &e.knownSite
	if known.shape != sh || known.target != e.target.Target {
		*known = knownSite{target: e.target.Target, shape: sh, site: siteOf(e.target.Target, sh)}
	}
	return known.site
}

func siteOf(t Target, sh *shape) site {
	s := t.site()
	if sh == nil {
		return s
	}
	if host := sh.fact(hostFact); host != "" {
		s = site{host: host, short: withoutDomain(host)}
	}
	s.labels = t.Labels.over(sh.labels)
	return s
}

// Host is the machine that the instance runs on: the one that its page names, or else its target's.
func (in *Instance) Host() string { return cmp.Or(in.site.host, in.Target.Host) }

// Labels are its target's, with those that its engine file takes from the page.
func (in *Instance) Labels() Labels { return cmp.Or(in.site.labels, in.Target.Labels) }
