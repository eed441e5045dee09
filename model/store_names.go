package model

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"
)

// targetNamers are ways to name a target, shortest first. The last always tells targets apart.
var targetNamers = []func(Target) string{
	func(t Target) string { return shortHost(t) },
	func(t Target) string { return t.Host },
	func(t Target) string { return strings.Replace(t.ID, t.Host, shortHost(t), 1) },
	func(t Target) string { return t.ID },
}

// shortHost drops a host's domain. The name of a saved page stays whole.
func shortHost(t Target) string {
	if !strings.Contains(t.URL, "://") {
		return t.Host
	}
	return withoutDomain(t.Host)
}

func withoutDomain(host string) string {
	if _, err := netip.ParseAddr(host); err == nil {
		return host
	}
	first, _, _ := strings.Cut(host, ".")
	return first
}

// displayNames gives each instance the user's name, or else the shortest text that tells it from the others.
func (s *Store) displayNames() map[*instance]string {
	if s.names != nil {
		return s.names
	}
	s.names = make(map[*instance]string, len(s.instanceByID))
	servers := slices.DeleteFunc(slices.Clone(s.targets), func(t *target) bool { return t.served() == 0 })
	nameOf := shortestNamer(servers)
	for _, t := range s.targets {
		name := cmp.Or(t.Name, nameOf(t.Target))
		listed := t.served()
		for _, in := range t.instances {
			switch {
			case listed <= 1 || in.key == "":
				s.names[in] = name
			case len(servers) == 1 && t.Name == "":
				s.names[in] = in.key
			default:
				s.names[in] = name + "#" + in.key
			}
		}
	}
	return s.names
}

func (t *target) served() (models int) {
	for _, in := range t.instances {
		if in.subject == instanceSubject && !in.isGone() {
			models++
		}
	}
	return models
}

func shortestNamer(servers []*target) func(Target) string {
	unnamed := slices.DeleteFunc(slices.Clone(servers), func(t *target) bool { return t.Name != "" })
	namers := targetNamers
	if len(unnamed) > 1 && !slices.ContainsFunc(unnamed, func(t *target) bool { return t.Host != unnamed[0].Host }) {
		portAndPath := func(t Target) string {
			_, rest, _ := strings.Cut(t.ID, t.Host)
			return strings.TrimPrefix(rest, "]")
		}
		namers = append([]func(Target) string{portAndPath}, namers...)
	}
	for _, nameOf := range namers[:len(namers)-1] {
		taken := map[string]bool{"": true}
		clash := slices.ContainsFunc(servers, func(t *target) bool {
			name := cmp.Or(t.Name, nameOf(t.Target))
			defer func() { taken[name] = true }()
			return taken[name]
		})
		if !clash {
			return nameOf
		}
	}
	return namers[len(namers)-1]
}
