package model

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"
)

// displayNames gives each instance the user's name, or else the shortest text that tells it from the others.
func (s *Store) displayNames() map[*entity]string {
	if s.names != nil {
		return s.names
	}
	s.names = make(map[*entity]string, len(s.entityByID))
	servers := slices.DeleteFunc(slices.Clone(s.targets), func(t *target) bool { return t.instanceCount() == 0 })
	nameOf := shortestNamer(servers)
	for _, t := range s.targets {
		name := cmp.Or(t.Name, nameOf(t.Target))
		hasSeveral := t.instanceCount() > 1
		for _, e := range t.entities {
			switch {
			case !hasSeveral || e.pageKey == "":
				s.names[e] = name
			case len(servers) == 1 && t.Name == "":
				s.names[e] = e.pageKey
			default:
				s.names[e] = name + "#" + e.pageKey
			}
		}
	}
	return s.names
}

// namer is one way to name a target that the user has not named.
type namer func(Target) string

// shortestNamer returns the shortest way that gives every server a name of its own.
func shortestNamer(servers []*target) namer {
	namers := []namer{shortHost, fullHost, idWithShortHost}
	if severalUnnamedOnOneHost(servers) {
		namers = slices.Insert(namers, 0, portAndPath)
	}
	for _, nameOf := range namers {
		if nameOf.tellsApart(servers) {
			return nameOf
		}
	}
	return func(t Target) string { return t.ID }
}

func severalUnnamedOnOneHost(servers []*target) bool {
	unnamed := slices.DeleteFunc(slices.Clone(servers), func(t *target) bool { return t.Name != "" })
	isElsewhere := func(t *target) bool { return t.Host != unnamed[0].Host }
	return len(unnamed) > 1 && !slices.ContainsFunc(unnamed, isElsewhere)
}

func (nameOf namer) tellsApart(servers []*target) bool {
	taken := map[string]bool{}
	for _, t := range servers {
		name := cmp.Or(t.Name, nameOf(t.Target))
		if name == "" || taken[name] {
			return false
		}
		taken[name] = true
	}
	return true
}

func portAndPath(t Target) string {
	_, rest, _ := strings.Cut(t.ID, t.Host)
	return strings.TrimPrefix(rest, "]") // which closes an IPv6 address
}

// shortHost drops a host's domain. The name of a saved page stays whole.
func shortHost(t Target) string {
	if !strings.Contains(t.URL, "://") {
		return t.Host
	}
	return withoutDomain(t.Host)
}

func fullHost(t Target) string { return t.Host }

func idWithShortHost(t Target) string { return strings.Replace(t.ID, t.Host, shortHost(t), 1) }

func withoutDomain(host string) string {
	if _, err := netip.ParseAddr(host); err == nil {
		return host
	}
	first, _, _ := strings.Cut(host, ".")
	return first
}
