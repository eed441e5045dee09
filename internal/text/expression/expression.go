// Package expression parses what an engine file writes for a field, such as
//
//	(hits_total{cache="gpu"} + hits_total{cache="cpu"}?) / queries_total
//
// docs/engine-files.md gives the language.
package expression

import "regexp"

// Expression is a sum of series, perhaps divided by another sum or multiplied by series.
type Expression struct {
	Left     []Term
	Operator Operator
	Right    []Term // after Divide, a sum; after Multiply, each term is a factor
}

// Operator joins the two sides of an expression.
type Operator byte

// The operators.
const (
	None     Operator = 0 // there is no right side
	Divide   Operator = '/'
	Multiply Operator = '*'
)

// Term is name{label="value"}, then perhaps @label, then perhaps ?.
type Term struct {
	Name     string
	Label    string  // written @label: read the number in this label, not the series' value
	Optional bool    // written ?: it counts as 0 when the page lacks it
	Sign     float64 // 1, or -1 after a minus

	matchers []matcher
}

// Matches reports whether a series meets the conditions in the term's braces, given a way to read its labels.
func (t Term) Matches(labelValue func(name string) string) bool {
	for _, m := range t.matchers {
		if !m.matches(labelValue(m.label)) {
			return false
		}
	}
	return true
}

// Labels lists the labels that the term tests or reads.
func (t Term) Labels() (names []string) {
	for _, m := range t.matchers {
		names = append(names, m.label)
	}
	if t.Label != "" {
		names = append(names, t.Label)
	}
	return names
}

// WithSuffix returns the term for another series of its family, such as a histogram's _count.
func (t Term) WithSuffix(suffix string) Term {
	t.Name += suffix
	return t
}

// matcher is one condition on a label.
type matcher struct {
	label   string
	value   string
	pattern *regexp.Regexp // for =~ and !~
	negated bool           // for != and !~
}

func (m matcher) matches(value string) bool {
	if m.pattern != nil {
		return m.pattern.MatchString(value) != m.negated
	}
	return (value == m.value) != m.negated
}
