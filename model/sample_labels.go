package model

import (
	"iter"
	"maps"
	"slices"
	"strings"
)

// Labels are a target's own, from the user or from where it was found. They can be compared with ==.
type Labels struct{ joined string }

// NewLabels makes labels safe to show. Empty ones are left out.
func NewLabels(labels map[string]string) Labels {
	var joined strings.Builder
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		if name != "" && labels[name] != "" {
			joined.WriteString(Printable(name) + "\x01" + Printable(labels[name]) + "\x00")
		}
	}
	return Labels{joined.String()}
}

// All yields the names and values, by name.
func (l Labels) All() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for pair := range strings.SplitSeq(l.joined, "\x00") {
			if name, value, ok := strings.Cut(pair, "\x01"); ok && !yield(name, value) {
				return
			}
		}
	}
}

// Get returns a label's value, or nothing.
func (l Labels) Get(name string) string {
	for its, value := range l.All() {
		if its == name {
			return value
		}
	}
	return ""
}

// over returns the labels, with those of others whose names they lack.
func (l Labels) over(others Labels) Labels {
	if others == (Labels{}) {
		return l
	}
	all := maps.Collect(others.All())
	maps.Insert(all, l.All())
	return NewLabels(all)
}
