package model

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Filter picks instances. Its zero value picks all.
type Filter struct {
	text    string
	words   []string
	clauses []clause
}

// clause is one comparison.
type clause struct {
	column   Column
	operator string
	text     string  // for a text column
	number   float64 // for a figure
}

var (
	spacedOperator = regexp.MustCompile(`\s*(<=|>=|!=|==|=|<|>)\s*`)
	comparison     = regexp.MustCompile(`^([\w./-]*)(<=|>=|!=|==|=|<|>)(.*)$`)
)

// Filter reads terms that must all hold, separated by spaces or commas. A word is looked
// for in the name, id, model, engine, state and labels; a comparison is like waiting>0,
// ttft.p95>=500ms, kv_usage>90% or engine=vllm.
func (c *Catalog) Filter(text string) (Filter, error) {
	f := Filter{text: text}
	tight := spacedOperator.ReplaceAllString(text, "$1")
	for _, term := range strings.Fields(strings.ReplaceAll(tight, ",", " ")) {
		if !comparison.MatchString(term) {
			f.words = append(f.words, strings.ToLower(term))
			continue
		}
		cl, err := c.parseClause(term)
		if err != nil {
			return Filter{}, err
		}
		f.clauses = append(f.clauses, cl)
	}
	return f, nil
}

func (c *Catalog) parseClause(term string) (clause, error) {
	match := comparison.FindStringSubmatch(term)
	name, operator, value := match[1], match[2], match[3]
	if operator == "==" {
		operator = "="
	}
	column, err := c.Column(name)
	if err != nil {
		return clause{}, err
	}
	if column.Field == nil {
		if operator != "=" && operator != "!=" {
			return clause{}, fmt.Errorf("%s: %s is text; compare it with = or !=", term, column.name)
		}
		return clause{column: column, operator: operator, text: value}, nil
	}
	number, err := parseQuantity(value, column.Unit())
	if err != nil {
		return clause{}, fmt.Errorf("%s: %w", term, err)
	}
	return clause{column: column, operator: operator, number: number}, nil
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

// Passes reports whether a row of a table meets every term.
func (f Filter) Passes(entry Entry) bool {
	for _, word := range f.words {
		if !strings.Contains(strings.ToLower(entry.Words()), word) {
			return false
		}
	}
	for _, cl := range f.clauses {
		if !cl.holds(entry) {
			return false
		}
	}
	return true
}

// holds is false for a figure that is not known, whatever the operator.
func (cl clause) holds(entry Entry) bool {
	if cl.column.Field == nil {
		isEqual := strings.EqualFold(entry.Text(cl.column), cl.text)
		return isEqual == (cl.operator == "=")
	}
	v := entry.Value(cl.column)
	if v.Status != Known {
		return false
	}
	switch cl.operator {
	case "<":
		return v.Number < cl.number
	case "<=":
		return v.Number <= cl.number
	case ">":
		return v.Number > cl.number
	case ">=":
		return v.Number >= cl.number
	case "!=":
		return v.Number != cl.number
	}
	return v.Number == cl.number
}
