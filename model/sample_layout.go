package model

import (
	"hash/maphash"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"unicode"
)

// Label is one name and value of a series.
type Label struct{ Name, Value string }

// Series identifies one line of a page.
type Series struct {
	Name   string
	Labels []Label
	Type   string // from its family's TYPE line; empty if there is none
}

func (s Series) label(name string) string {
	for _, l := range s.Labels {
		if len(l.Name) == len(name) && strings.EqualFold(l.Name, name) { // exporters have changed the case of theirs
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

// identity is the same for equal series, whatever the order of their labels.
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
	series     []Series
	byIdentity map[uint64]int32
	byName     map[string][]int32
	plan       atomic.Pointer[plan] // the latest made for it
}

// NewLayout indexes series. Where one occurs twice, only the first is used.
func NewLayout(series []Series) *Layout {
	l := &Layout{series: series, byIdentity: make(map[uint64]int32, len(series)), byName: map[string][]int32{}}
	for i, s := range series {
		id := s.identity()
		if _, repeated := l.byIdentity[id]; !repeated {
			l.byIdentity[id] = int32(i)
			l.byName[s.Name] = append(l.byName[s.Name], int32(i))
		}
	}
	return l
}

// Series returns the layout's series. The caller must not change them.
func (l *Layout) Series() []Series { return l.series }

const longestText = 400

// Printable makes a server's text safe to show: it is cut to a sane length, and
// control characters, direction overrides and broken UTF-8 become '?'.
func Printable(text string) string {
	if len(text) > longestText {
		text = strings.ToValidUTF8(text[:longestText], "") + "..."
	}
	return strings.Map(func(r rune) rune {
		if r == unicode.ReplacementChar || !unicode.IsGraphic(r) {
			return '?'
		}
		return r
	}, text)
}
