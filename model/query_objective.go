package model

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// Objective asks that a share of a distribution's observations lie within a limit.
type Objective struct {
	Within Column // the share of observations that lie within Limit
	Limit  float64
	Goal   float64
}

var (
	spacedSign        = regexp.MustCompile(` ?(<=|[=<>@]) ?| (%|(?:ms|s|m)\b)`)
	percentileAsLimit = regexp.MustCompile(`^(\w+)(?:\.p([\d.]+))?(?:<=|=|<|:)([^@=]+)(@.*)?$`)
)

// Objectives reads a list such as ttft=500ms@99%,itl=50ms. Spaces or "and" can stand for the comma.
func (c *Catalog) Objectives(text string) ([]Objective, error) {
	text = strings.NewReplacer(`"`, "", "'", "").Replace(strings.Join(strings.Fields(text), " "))
	var all []Objective
	for term := range strings.FieldsSeq(strings.ReplaceAll(spacedSign.ReplaceAllString(text, "$1$2"), ",", " ")) {
		if strings.EqualFold(term, "and") {
			continue
		}
		o, err := c.objective(term)
		if err != nil {
			return nil, err
		}
		all = append(all, o)
	}
	return all, nil
}

func (c *Catalog) objective(term string) (Objective, error) {
	name, rest, hasLimit := strings.Cut(term, "=")
	limit, goal, _ := strings.Cut(rest, "@")
	if !hasLimit || strings.ContainsAny(name, ".<>") {
		return Objective{}, fmt.Errorf("%q is no objective%s; write a distribution, its limit and the share that must meet it, "+
			"as in ttft=500ms@99%%", term, nearestObjective(term))
	}
	if c.byName[name] == nil {
		return Objective{}, fmt.Errorf("no field is called %q%s; use a distribution such as ttft, itl or e2e", name, c.suggestField(name))
	}
	within, err := c.Column(name + ".within" + limit)
	if err == nil {
		err = vetUnit(limit, name, within.Field.Unit)
	}
	if err != nil {
		return Objective{}, err
	}
	share, err := parseQuantity(cmp.Or(goal, "95%"), Share)
	switch {
	case err == nil && share > 1 && share <= 100 && isNumber(goal):
		return Objective{}, fmt.Errorf("%s: the share after @ is from 0 to 1; write %s%%", term, term)
	case err != nil || share <= 0 || share > 1:
		return Objective{}, fmt.Errorf("%s: the share after @ must be above 0%% and at most 100%%, as in @99%% or @99.9%%", term)
	}
	return Objective{Within: within, Limit: within.limit, Goal: share}, nil
}

// nearestObjective reads ttft.p99<500ms, which is how people say it, as ttft=500ms@99%.
func nearestObjective(term string) string {
	match := percentileAsLimit.FindStringSubmatch(term)
	if match == nil {
		return ""
	}
	name, percent, limit, goal := match[1], match[2], match[3], match[4]
	if percent != "" {
		goal = "@" + percent + "%"
	}
	return fmt.Sprintf(" (did you mean %q?)", name+"="+limit+goal)
}

// String writes the objective for people: TTFT <= 500ms.
func (o Objective) String() string {
	return o.Within.Field.Header + " <= " + o.Within.Field.Unit.Tick(o.Limit)
}

// FormatGoal writes a share with the digits that a goal such as 99.9% needs.
func FormatGoal(share float64) string {
	return strconv.FormatFloat(math.Round(share*1e6)/1e4, 'f', -1, 64) + "%"
}

// FormatAttained writes a known share to set beside a goal. It rounds down, so that a miss never reads as met.
func (v Value) FormatAttained() string {
	const rounding = 1e-6 // so that a share of exactly 99% does not fall to 98.9%
	scale := 1e3
	if v.Number > 0.999 {
		scale = 1e5
	}
	text := FormatGoal(math.Floor(v.Number*scale+rounding) / scale)
	if v.Mark == Estimate {
		return "~" + text
	}
	return text
}

// Attained reads an objective from figures whose question asked for its field. It counts only the requests that got an answer.
func (o Objective) Attained(f Figures) (share Value, count float64) {
	return f.Value(o.Within), f.Value(Column{Field: o.Within.Field, statistic: observations}).Number
}
