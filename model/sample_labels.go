package model

import (
	"iter"
	"maps"
	"slices"
	"strings"
)

// Labels are a target's own, from the user or from where it was found. They can be compared with ==.
type Labels struct{ joined string }

// Printable lets neither of these through, so they can stand between names and values.
const afterName, afterValue = "\x01", "\x00"

// NewLabels makes labels safe to show. Empty ones are left out.
func NewLabels(labels map[string]string) Labels {
	var joined strings.Builder
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		if name != "" && labels[name] != "" {
			joined.WriteString(Printable(name) + afterName + Printable(labels[name]) + afterValue)
		}
	}
	return Labels{joined: joined.String()}
}

// All yields the names and values, by name.
func (l Labels) All() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for pair := range strings.SplitSeq(l.joined, afterValue) {
			if name, value, ok := strings.Cut(pair, afterName); ok && !yield(name, value) {
				return
			}
		}
	}
}

// Get returns a label's value, or nothing.
func (l Labels) Get(name string) string {
	for other, value := range l.All() {
		if other == name {
			return value
		}
	}
	return ""
}

// over merges two sets of labels. Where both have a name, l wins.
func (l Labels) over(others Labels) Labels {
	if others == (Labels{}) {
		return l
	}
	all := maps.Collect(others.All())
	maps.Insert(all, l.All())
	return NewLabels(all)
}
