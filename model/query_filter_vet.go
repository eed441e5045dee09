package model

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/llmtop/llmtop/internal/stats/capacity"
	"github.com/llmtop/llmtop/internal/verdict/findingid"
)

// This file refuses the comparisons that can be read, but cannot mean what their writer did.

var (
	instanceStates = []State{Up, Pending, Starting, Slow, Down, Denied, NoMetrics, Ambiguous, Asleep}
	// A table of cards has their health in its state column.
	deviceStates = []State{State(Healthy), State(Warning), State(Failed), State(Lost)}
)

// Condition reads the comparisons of a rule, which apply to each instance or else to the fleet's totals.
func (c *Catalog) Condition(text string, ofFleet bool) (Filter, error) {
	f, err := c.UnvettedFilter(text)
	if err != nil {
		return Filter{}, err
	}
	// A word would be looked for in instances' names, and the rule would never fire.
	if len(f.words) > 0 {
		return Filter{}, c.strayWord(f.words[0].text)
	}
	if len(f.clauses) == 0 {
		return Filter{}, errors.New(conditionForm)
	}
	for _, cl := range f.clauses {
		if err := c.vetForRule(cl, ofFleet); err != nil {
			return Filter{}, fmt.Errorf("%s: %w", cl.written, err)
		}
	}
	return f, c.vet(f, nil)
}

const conditionForm = "write a comparison and how long it must hold, as in 'ttft.p95 > 2s for 1m'"

func (c *Catalog) strayWord(text string) error {
	hint := ""
	switch {
	case slices.Contains(instanceStates, State(text)):
		hint = fmt.Sprintf(" (did you mean %q?)", "state="+text)
	case slices.Contains(findingid.All(), text):
		hint = fmt.Sprintf(" (did you mean %q?)", "finding="+text)
	case len(text) > 2:
		hint = Suggest(text, []string{"for", "and", "fleet:"})
	}
	return fmt.Errorf("%q compares nothing%s; %s", text, hint, conditionForm)
}

func (c *Catalog) vetForRule(cl clause, ofFleet bool) error {
	field := cl.column.Field
	switch {
	case cl.column.name == findingColumn && findingid.IsAlert(cl.text):
		return errors.New("one rule cannot depend on another; repeat its comparisons")
	case !ofFleet:
		return nil
	case field == nil:
		return fmt.Errorf(`the fleet's totals have no %s; drop "fleet:" to test each instance`, cl.column.name)
	case field.Combine == Alone:
		advice := `drop "fleet:" to test each instance`
		if rate := strings.TrimSuffix(field.Name, "_total") + "_per_second"; c.byName[rate] != nil {
			advice += ", or compare " + rate
		}
		return fmt.Errorf("%s does not add up over a fleet; %s", field.Name, advice)
	}
	return nil
}

// vet takes any states that the filter may name besides an instance's.
func (c *Catalog) vet(f Filter, moreStates []State) error {
	for i, cl := range f.clauses {
		var err error
		if cl.column.Field == nil {
			err = cl.vetText(c.valuesOf(cl.column, moreStates))
		} else {
			err = cl.vetNumber()
		}
		if err != nil {
			return fmt.Errorf("%s: %w", cl.written, err)
		}
		for _, earlier := range f.clauses[:i] {
			if err := contradiction(earlier, cl); err != nil {
				return err
			}
		}
	}
	return nil
}

// valuesOf lists all that a text column can hold. It is nil for one that can hold anything.
func (c *Catalog) valuesOf(column Column, moreStates []State) (values []string) {
	switch column.name {
	case "state":
		for _, state := range slices.Concat(instanceStates, moreStates) {
			values = append(values, string(state))
		}
	case "engine":
		for _, e := range c.engines {
			if e.entityType == instanceEntity {
				values = append(values, e.Name)
			}
		}
	case "role":
		values = []string{string(routerRole), string(workerRole), string(prefillRole), string(decodeRole)}
	case "limited_by":
		values = []string{string(capacity.ByKV), string(capacity.ByBatch), string(capacity.ByCompute)}
	case findingColumn:
		values = findingid.All()
	}
	return values
}

func (cl clause) vetText(values []string) error {
	if !isQuoted(cl.written.value) && strings.ContainsAny(cl.text, "<>") {
		return errors.New(`it lacks a value; write "" for none`)
	}
	mayBeEmpty := cl.column.name != "state"
	if values == nil || (cl.text == "" && mayBeEmpty) || findingid.IsAlert(cl.text) {
		return nil
	}
	choices := strings.Split(cl.text, "|")
	if strings.Contains(cl.written.operator, "~") {
		choices = []string{cl.text}
	}
	for _, choice := range choices {
		one := clause{operator: "=", text: choice, pattern: cl.pattern}
		if len(choices) > 1 {
			one.pattern = nil
			_ = one.readText() // it fails only for other operators
		}
		if !slices.ContainsFunc(values, one.acceptsText) {
			return fmt.Errorf("no %s is %q%s; it can be %s", cl.column.name, choice, Suggest(choice, values), strings.Join(values, ", "))
		}
	}
	return nil
}

func (cl clause) vetNumber() error {
	if err := vetUnit(cl.text, cl.column.name, cl.column.Unit()); err != nil {
		return err
	}
	isShare := cl.column.Unit() == Share && !cl.column.Field.CanPassOne()
	const mostLoad = 10
	switch {
	case math.IsInf(cl.number, 0):
		return errors.New("every figure is finite; write a number")
	case cl.column.Field.CanPassOne() && cl.number >= mostLoad && isNumber(cl.text):
		return fmt.Errorf("%s is 1 at full capacity; write %s%%", cl.column.name, cl.written)
	case isShare && cl.number > 1 && cl.number <= 100 && isNumber(cl.text):
		return fmt.Errorf("%s is a share from 0 to 1; write %s%%", cl.column.name, cl.written)
	case isShare && cl.number > 1:
		return fmt.Errorf("%s is never above 100%%", cl.column.name)
	case isShare && cl.number == 1 && cl.operator == ">":
		return fmt.Errorf("%s is never above 100%%; write %[1]s>=100%% for full", cl.column.name)
	case cl.number <= 0 && !cl.acceptsNumber(0) && !cl.acceptsNumber(1):
		return fmt.Errorf("%s is never below 0; write %[1]s=0 for none", cl.column.name)
	}
	return nil
}

// vetUnit refuses a suffix that belongs to another kind of figure.
func vetUnit(text, name string, unit Unit) error {
	digits := strings.TrimRight(text, "%kMGiB")
	suffix := text[len(digits):]
	switch {
	case suffix == "", unit == Share && suffix == "%":
		return nil
	case unit == Seconds:
		return fmt.Errorf("%s is a time; write %sms, %[2]ss or %[2]sm", name, digits)
	case unit == Share:
		return fmt.Errorf("%s is a share; write %s%%", name, digits)
	case suffix == "%":
		return fmt.Errorf("%s is not a share; write a plain number, as in %s", name, digits)
	}
	return nil
}

func isNumber(text string) bool {
	_, err := strconv.ParseFloat(text, 64)
	return err == nil
}

// contradiction tells of two comparisons that no value meets together.
func contradiction(a, b clause) error {
	if a.column != b.column {
		return nil
	}
	if a.column.Field == nil {
		bothExact := a.operator == "=" && b.operator == "=" && a.pattern == nil && b.pattern == nil
		if bothExact && !strings.EqualFold(a.text, b.text) {
			return fmt.Errorf("%s and %s cannot both hold; for either, write %s=%s|%s", a.written, b.written, a.column.name, a.text, b.text)
		}
		return nil
	}
	low, high := min(a.number, b.number), max(a.number, b.number)
	meetsBoth := func(v float64) bool { return a.acceptsNumber(v) && b.acceptsNumber(v) }
	if slices.ContainsFunc([]float64{math.Inf(-1), low, (low + high) / 2, high, math.Inf(1)}, meetsBoth) {
		return nil
	}
	return fmt.Errorf("%s and %s cannot both hold; for either, write two rules", a.written, b.written)
}
