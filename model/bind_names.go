package model

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Relays and monitors rename series. They put a prefix in front, make underscores of colons, change
// the case, and add or drop a counter's _total. A plain name is the same whichever of the middle two was done.
func plainName(name string) string {
	return strings.Map(func(r rune) rune {
		if r == ':' || r == '.' {
			return '_'
		}
		return r
	}, strings.ToLower(name))
}

const counterSuffix = "_total"

// naming is how one page spells an engine's series.
type naming struct {
	layout *Layout
	engine *Engine
	added  string // what a relay has put in front, as a plain name
}

// namingsOf returns one for each engine whose series a page has, in the order of recognition.
func (c *Catalog) namingsOf(l *Layout) (found []naming) {
	for _, engine := range c.engines {
		if n := (naming{layout: l, engine: engine}); len(n.markers()) > 0 {
			found = append(found, n)
		}
	}
	if len(found) > 0 {
		return found
	}
	prefixes := c.addedPrefixes(l)
	for _, engine := range c.engines {
		for _, prefix := range prefixes {
			if n := (naming{layout: l, engine: engine, added: prefix}); n.isConvincing() {
				found = append(found, n)
				break
			}
		}
	}
	return found
}

// addedPrefixes lists what stands in front of any engine's marker on a page, the shortest first.
func (c *Catalog) addedPrefixes(l *Layout) []string {
	const mostTried = 16
	found := map[string]bool{}
	for name := range l.byPlainName {
		for i, r := range name {
			if r == '_' && c.markerNames[strings.TrimSuffix(name[i+1:], counterSuffix)] {
				found[name[:i+1]] = true
			}
		}
	}
	byLength := func(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }
	prefixes := slices.SortedFunc(maps.Keys(found), byLength)
	return prefixes[:min(len(prefixes), mostTried)]
}

// isConvincing reports whether a prefixed page is the engine's. Another product's series can end
// like a marker by chance, so the marker must carry the engine's name, or a second series must fit too.
func (n naming) isConvincing() bool {
	markers := n.markers()
	if len(markers) == 0 {
		return false
	}
	if strings.Contains(plainName(n.layout.series[markers[0]].Name), n.engine.Name) {
		return true
	}
	fitting := map[string]bool{}
	for _, name := range n.engine.seriesNames() {
		if !isOwnSeries(name) && len(n.spellings(name)) > 0 {
			fitting[name] = true
		}
	}
	return len(fitting) > 1
}

// isOwnSeries reports whether llmtop itself adds a series to pages. No relay has renamed those.
func isOwnSeries(name string) bool { return strings.HasPrefix(name, "llmtop_") }

// spellings lists the names under which the page has one of the engine's series, the nearest first.
func (n naming) spellings(name string) (found []string) {
	if isOwnSeries(name) {
		return []string{name}
	}
	written := n.engine.spellings(name)
	if n.added != "" {
		// Without the engine's own prefix, a name such as request_success_total could be anybody's.
		written = slices.DeleteFunc(written, func(spelling string) bool { return spelling != name && strings.HasSuffix(name, spelling) })
	}
	for _, spelling := range written {
		if n.added == "" && len(n.layout.byName[spelling]) > 0 {
			found = append(found, spelling)
		}
	}
	for _, spelling := range written {
		for _, onPage := range n.layout.byPlainName[n.added+plainName(spelling)] {
			if !slices.Contains(found, onPage) {
				found = append(found, onPage)
			}
		}
	}
	if len(found) > 0 || n.engine.names[withOtherSuffix(name)] {
		return found
	}
	for _, spelling := range written {
		for _, onPage := range n.layout.byPlainName[n.added+withOtherSuffix(plainName(spelling))] {
			if n.layout.series[n.layout.byName[onPage][0]].Counts() {
				found = append(found, onPage)
			}
		}
	}
	return found
}

// withOtherSuffix adds _total to a name, or takes it off.
func withOtherSuffix(name string) string {
	if base, hadIt := strings.CutSuffix(name, counterSuffix); hadIt {
		return base
	}
	return name + counterSuffix
}

// indexNames notes what namings ask of the engines, once every file has been read.
func (c *Catalog) indexNames() {
	c.markerNames = map[string]bool{}
	for _, e := range c.engines {
		e.names = map[string]bool{}
		for _, name := range e.seriesNames() {
			e.names[name] = true
		}
		for _, name := range namesIn(e.recognise...) {
			for _, spelling := range e.spellings(name) {
				c.markerNames[strings.TrimSuffix(plainName(spelling), counterSuffix)] = true
			}
		}
	}
}
