package model

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/llmtop/llmtop/internal/text/quantity"
)

// Filter picks instances. Its zero value picks all.
type Filter struct {
	text    string
	words   []string
	clauses []clause
}

type clause struct {
	column   Column
	operator string
	text     string
	number   float64
}

var (
	spacedOperator = regexp.MustCompile(`\s*(<=|>=|!=|==|=|<|>)\s*`)
	comparison     = regexp.MustCompile(`^([\w./-]*)(<=|>=|!=|==|=|<|>)(.*)$`)
)

// Filter reads terms that must all hold, parted by spaces or commas. A word is looked
// for in the name, id, model, engine, state and labels; a comparison is like waiting>0,
// ttft.p95>=500ms, kv_usage>90% or engine=vllm.
func (c *Catalog) Filter(text string) (Filter, error) {
	f := Filter{text: text}
	for _, term := range strings.Fields(strings.ReplaceAll(spacedOperator.ReplaceAllString(text, "$1"), ",", " ")) {
		match := comparison.FindStringSubmatch(term)
		if match == nil {
			f.words = append(f.words, strings.ToLower(term))
			continue
		}
		column, err := c.Column(match[1])
		if err != nil {
			return Filter{}, err
		}
		cl := clause{column: column, operator: strings.Replace(match[2], "==", "=", 1), text: match[3]}
		if column.Field != nil {
			if cl.number, err = parseQuantity(cl.text, column.Unit()); err != nil {
				return Filter{}, fmt.Errorf("%s: %w", term, err)
			}
		} else if cl.operator != "=" && cl.operator != "!=" {
			return Filter{}, fmt.Errorf("%s: %s is text; compare it with = or !=", term, column.name)
		}
		f.clauses = append(f.clauses, cl)
	}
	return f, nil
}

// parseQuantity reads a number as screens write it: 1.5k, 90%, 250ms.
func parseQuantity(text string, unit Unit) (float64, error) {
	if d, err := quantity.ParseDuration(text); unit == Seconds && err == nil {
		return d.Seconds(), nil
	}
	digits, scale := text, 1.0
	for suffix, factor := range map[string]float64{"%": 0.01, "k": 1e3, "M": 1e6, "G": 1e9, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30} {
		if rest, ok := strings.CutSuffix(text, suffix); ok {
			digits, scale = rest, factor
		}
	}
	number, err := strconv.ParseFloat(digits, 64)
	if err != nil || math.IsNaN(number) {
		return 0, fmt.Errorf("%q is not a number; write one such as 5, 1.5k, 90%% or 250ms", text)
	}
	return number * scale, nil
}

// String returns the filter as it was written.
func (f Filter) String() string { return f.text }

// OnlyCompares reports whether the filter has comparisons, and no words.
func (f Filter) OnlyCompares() bool { return len(f.clauses) > 0 && len(f.words) == 0 }

// Suits reports whether a list of GPUs or hosts can take the filter: it compares no figure or text but theirs.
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

func (cl clause) holds(entry Entry) bool {
	if cl.column.Field == nil {
		return strings.EqualFold(entry.Text(cl.column), cl.text) == (cl.operator == "=")
	}
	v := entry.Value(cl.column)
	switch {
	case v.Status != Known:
		return false
	case v.Number < cl.number:
		return cl.operator[0] == '<' || cl.operator == "!="
	case v.Number > cl.number:
		return cl.operator[0] == '>' || cl.operator == "!="
	}
	return strings.HasSuffix(cl.operator, "=") && cl.operator != "!="
}
