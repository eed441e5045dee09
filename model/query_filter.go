package model

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
)

// Filter picks instances. Its zero value picks all.
type Filter struct {
	text    string
	words   []word
	clauses []clause
}

// word is looked for anywhere in an entry's Words.
type word struct {
	text    string         // in lower case
	pattern *regexp.Regexp // if it has a wildcard
}

// clause is one comparison.
type clause struct {
	written  term
	column   Column
	operator string
	text     string         // for a text column
	pattern  *regexp.Regexp // if that has a wildcard, or is a regular expression
	number   float64        // for a figure
}

// String returns the filter as it was written.
func (f Filter) String() string { return f.text }

// OnlyCompares reports whether the filter has comparisons, and no words.
func (f Filter) OnlyCompares() bool { return len(f.clauses) > 0 && len(f.words) == 0 }

// Suits reports whether the filter can be applied to a list of GPUs or hosts: it compares only their figures.
func (f Filter) Suits(devices Subject) bool {
	return !slices.ContainsFunc(f.clauses, func(cl clause) bool { return !cl.column.IsOf(devices) })
}

// Columns lists what a Question must ask for so that the filter can be applied.
func (f Filter) Columns() []Column {
	var columns []Column
	for _, cl := range f.clauses {
		columns = append(columns, cl.column)
	}
	return columns
}

// Apply returns the instances that pass, in a new slice.
func (f Filter) Apply(instances []Instance) []Instance {
	passed := make([]Instance, 0, len(instances))
	for i := range instances {
		if f.Passes(&instances[i]) {
			passed = append(passed, instances[i])
		}
	}
	return passed
}

// Words is the text that a filter's words are looked for in.
func (in *Instance) Words() string {
	words := []string{in.Name, in.ID, in.Model, in.Engine, string(in.State)}
	for _, value := range in.Labels().All() {
		words = append(words, value)
	}
	return strings.Join(words, " ")
}

// Passes reports whether a row of a table meets every term. A figure that is not known meets none, whatever the operator.
func (f Filter) Passes(entry Entry) bool { return f.Fit(entry) == Fits }

// Fit says how near an entry comes to passing a filter.
type Fit uint8

// The fits, from the furthest to the nearest.
const (
	Fails       Fit = iota
	NearlyFits      // a figure is within a tenth of its limit
	LacksFigure     // it meets every term that can be tried, and some figure is not known
	Fits
)

// Fit returns that of the term which the entry is furthest from meeting.
func (f Filter) Fit(entry Entry) Fit {
	for _, w := range f.words {
		if !w.isIn(entry.Words()) {
			return Fails
		}
	}
	fit := Fits
	for _, cl := range f.clauses {
		fit = min(fit, cl.fit(entry))
	}
	return fit
}

func (w word) isIn(text string) bool {
	if w.pattern != nil {
		return w.pattern.MatchString(text)
	}
	return strings.Contains(strings.ToLower(text), w.text)
}

func (cl clause) fit(entry Entry) Fit {
	if cl.column.Field == nil {
		if cl.acceptsText(entry.Text(cl.column)) {
			return Fits
		}
		return Fails
	}
	const near = 0.1
	v := entry.Value(cl.column)
	switch {
	case v.Status != Known:
		return LacksFigure
	case cl.acceptsNumber(v.Number):
		return Fits
	case math.Abs(v.Number-cl.number) < near*cl.number:
		return NearlyFits
	}
	return Fails
}

func (cl clause) acceptsText(text string) bool {
	matches := strings.EqualFold(text, cl.text)
	if cl.pattern != nil {
		matches = cl.pattern.MatchString(text)
	}
	return matches == (cl.operator == "=")
}

func (cl clause) acceptsNumber(number float64) bool {
	switch cl.operator {
	case "<":
		return number < cl.number
	case "<=":
		return number <= cl.number
	case ">":
		return number > cl.number
	case ">=":
		return number >= cl.number
	case "!=":
		return number != cl.number
	}
	return number == cl.number
}

// Inequality returns the first figure that the filter bounds, and at which end the figures that pass lie.
func (f Filter) Inequality() (Column, Extreme) {
	for _, cl := range f.clauses {
		switch cl.operator {
		case "<", "<=":
			return cl.column, Lowest
		case ">", ">=":
			return cl.column, Highest
		}
	}
	return Column{}, 0
}

// Unmatched tells of the first comparison such as model=qwen that none of the instances meets, with what they have instead.
// It is empty if there is none. States and findings come and go, and are not looked at.
func (f Filter) Unmatched(instances []Instance) string {
	for _, cl := range f.clauses {
		isLasting := cl.column.Field == nil && cl.column.name != "state" && cl.column.name != findingColumn
		meets := func(in Instance) bool { return cl.fit(&in) == Fits }
		if !isLasting || cl.operator != "=" || slices.ContainsFunc(instances, meets) {
			continue
		}
		var texts []string
		for i := range instances {
			texts = append(texts, instances[i].Text(cl.column))
		}
		hint := Suggest(cl.text, texts)
		contains := func(text string) bool { return strings.Contains(strings.ToLower(text), strings.ToLower(cl.text)) }
		if slices.ContainsFunc(texts, contains) {
			hint = fmt.Sprintf(" (did you mean %q?)", "*"+cl.text+"*")
		}
		return "no instance has " + Printable(cl.written.String()) + hint
	}
	return ""
}
