package model

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Objective asks that a share of a distribution's observations lie within a limit.
type Objective struct {
	Within Column // the share that do
	Limit  float64
	Goal   float64
}

// Attainment is how well a scope meets an objective.
type Attainment struct {
	Objective
	Now, OverRange    Value // shares
	Count, RangeCount float64
}

// Objectives reads a list such as ttft=500ms@99%,itl=50ms.
func (c *Catalog) Objectives(text string) ([]Objective, error) {
	var all []Objective
	for term := range strings.SplitSeq(strings.Join(strings.Fields(text), ""), ",") {
		if term == "" {
			continue
		}
		name, rest, hasLimit := strings.Cut(term, "=")
		limit, goal, _ := strings.Cut(rest, "@")
		if !hasLimit || strings.ContainsAny(name, ".<>") {
			return nil, fmt.Errorf("%q is no objective; write a distribution, its limit and the share that must meet it, as in ttft=500ms@99%%", term)
		}
		within, err := c.Column(name + ".within" + limit)
		if err != nil {
			return nil, err
		}
		share, err := parseQuantity(cmp.Or(goal, "95%"), Share)
		if err != nil || share <= 0 || share > 1 {
			return nil, fmt.Errorf("%s: the share after @ must be above 0%% and at most 100%%, as in @99%% or @99.9%%", term)
		}
		all = append(all, Objective{within, within.limit, share})
	}
	return all, nil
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
	steps := 1e3
	if v.Number > 0.999 {
		steps = 1e5
	}
	text := FormatGoal(math.Floor(v.Number*steps+1e-6) / steps)
	if v.Mark == Estimate {
		return "~" + text
	}
	return text
}

// Attained reads an objective from figures of one span, whose question asked for its field.
func (o Objective) Attained(f Figures) (share Value, count float64) {
	return f.Value(o.Within), f.Value(Column{Field: o.Within.Field, statistic: observations}).Number
}

// addObjectives puts the question again for each span, so that nothing else is read over the whole range.
func (s *Store) addObjectives(snap *Snapshot, q Question) {
	objectives := q.Objectives
	q.Objectives, q.Columns, q.Detail = nil, nil, false
	for _, o := range objectives {
		q.Columns = append(q.Columns, o.Within)
	}
	now := s.Snapshot(q)
	if q.From.IsZero() && !now.Saved {
		q.From = q.At.Add(-cmp.Or(q.Range, DefaultRange))
	}
	whole := s.Snapshot(q)
	attained := func(now, whole Figures) (all []Attainment) {
		for _, o := range objectives {
			a := Attainment{Objective: o}
			a.Now, a.Count = o.Attained(now)
			a.OverRange, a.RangeCount = o.Attained(whole)
			all = append(all, a)
		}
		return all
	}
	// A period also has the instances that have left, which can move a group.
	instances, groups := map[string]Figures{}, map[string]Figures{}
	for _, in := range whole.Instances {
		instances[in.ID] = in.Figures
	}
	for _, g := range whole.Groups {
		groups[g.Value] = g.Figures
	}
	snap.Fleet.Objectives = attained(now.Fleet.Figures, whole.Fleet.Figures)
	for i, in := range now.Instances {
		snap.Instances[i].Objectives = attained(in.Figures, instances[in.ID])
	}
	for i, g := range now.Groups {
		snap.Groups[i].Objectives = attained(g.Figures, groups[g.Value])
	}
}
