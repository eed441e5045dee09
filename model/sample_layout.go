package model

import (
	"hash/maphash"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
)

// Label is one name and value of a series.
type Label struct{ Name, Value string }

// Series identifies one line of a page.
type Series struct {
	Name   string
	Labels []Label
	Type   string // from its family's TYPE line; empty if there is none
}

// label returns a label's value. Case is ignored, because exporters have changed the case of their labels' names.
func (s Series) label(name string) string {
	for _, l := range s.Labels {
		if len(l.Name) == len(name) && strings.EqualFold(l.Name, name) {
			return l.Value
		}
	}
	return ""
}

// labelNumber returns the number in a label, or unknown.
func (s Series) labelNumber(name string) float64 {
	number, err := strconv.ParseFloat(s.label(name), 64)
	if err != nil {
		return unknown
	}
	return number
}

// Counts reports whether the series is a counter, going by its type, or by its name if it has none.
func (s Series) Counts() bool {
	switch s.Type {
	case "counter", "histogram":
		return true
	case "summary", "", "untyped", "unknown":
		hasSuffix := func(suffix string) bool { return strings.HasSuffix(s.Name, suffix) }
		return slices.ContainsFunc([]string{"_total", "_count", "_sum", "_bucket"}, hasSuffix)
	}
	return false
}

// String writes the series as a page would, with nothing in it that a terminal obeys.
func (s Series) String() string {
	if len(s.Labels) == 0 {
		return Printable(s.Name)
	}
	pairs := make([]string, len(s.Labels))
	for i, l := range s.Labels {
		pairs[i] = Printable(l.Name) + "=" + strconv.Quote(l.Value)
	}
	return Printable(s.Name) + "{" + strings.Join(pairs, ",") + "}"
}

var identitySeed = maphash.MakeSeed()

// identity is a hash that is the same for equal series, whatever the order of their labels.
// Labels named in without, and empty ones, do not count.
func (s Series) identity(without ...string) uint64 {
	sum := maphash.String(identitySeed, s.Name)
	for _, l := range s.Labels {
		if l.Value != "" && !slices.Contains(without, l.Name) {
			sum += maphash.Comparable(identitySeed, l)
		}
	}
	return sum
}

// Layout lists the series of a page, in order. It never changes, so samples and targets share one.
type Layout struct {
	series      []Series
	byIdentity  map[uint64]int32 // positions in series
	byName      map[string][]int32
	byPlainName map[string][]string // the names of byName, under their plain names
	size        int
	plan        atomic.Pointer[plan] // the latest that was made for it
	relay       atomic.Pointer[relayPage]
}

// NewLayout indexes series. Where one occurs twice, only the first is used.
func NewLayout(series []Series) *Layout {
	l := &Layout{series: series, byIdentity: make(map[uint64]int32, len(series)), byName: map[string][]int32{}}
	l.size = sizeOf(series)
	for i, s := range series {
		id := s.identity()
		if _, repeated := l.byIdentity[id]; !repeated {
			l.byIdentity[id] = int32(i)
			l.byName[s.Name] = append(l.byName[s.Name], int32(i))
		}
	}
	l.byPlainName = make(map[string][]string, len(l.byName))
	for _, name := range sortedKeys(l.byName) {
		plain := plainName(name)
		l.byPlainName[plain] = append(l.byPlainName[plain], name)
	}
	return l
}

// Series returns the layout's series. The caller must not change them.
func (l *Layout) Series() []Series { return l.series }

func (l *Layout) has(s Series) bool {
	_, ok := l.byIdentity[s.identity()]
	return ok
}

// Simulated reports whether the page comes from llmtop's simulator.
func (l *Layout) Simulated() bool { return l != nil && len(l.byName[simulatedSeries]) > 0 }
