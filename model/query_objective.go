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
	Within Column // the share of observations that lie within Limit
	Limit  float64
	Goal   float64
}

// Attainment is how well a scope meets an objective.
type Attainment struct {
	Objective
	Now, OverRange    Value   // the share attained in the window, and over the range
	Count, RangeCount float64 // the observations behind each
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
			return nil, fmt.Errorf("%q is no objective; write a distribution, its limit and the share that must meet it, "+
				"as in ttft=500ms@99%%", term)
		}
		within, err := c.Column(name + ".within" + limit)
		if err != nil {
			return nil, err
		}
		share, err := parseQuantity(cmp.Or(goal, "95%"), Share)
		if err != nil || share <= 0 || share > 1 {
			return nil, fmt.Errorf("%s: the share after @ must be above 0%% and at most 100%%, as in @99%% or @99.9%%", term)
		}
		all = append(all, Objective{Within: within, Limit: within.limit, Goal: share})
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

// Attained reads an objective from figures whose question asked for its field.
func (o Objective) Attained(f Figures) (share Value, count float64) {
	return f.Value(o.Within), f.Value(Column{Field: o.Within.Field, statistic: observations}).Number
}

// addObjectives asks two more questions, for the window and for the range. Only the objectives' fields are read for them.
func (s *Store) addObjectives(snap *Snapshot, q Question) {
	objectives := q.Objectives
	q.Objectives = nil
	q.Detail = false
	q.Columns = nil
	for _, o := range objectives {
		q.Columns = append(q.Columns, o.Within)
	}
	ofWindow := s.Snapshot(q)
	if q.From.IsZero() && !ofWindow.Saved {
		q.From = q.At.Add(-cmp.Or(q.Range, DefaultRange))
	}
	ofRange := s.Snapshot(q)

	// The range also has the instances that have left, so its lists are matched by id and not by index.
	instancesOfRange, groupsOfRange := map[string]Figures{}, map[string]Figures{}
	for _, in := range ofRange.Instances {
		instancesOfRange[in.ID] = in.Figures
	}
	for _, g := range ofRange.Groups {
		groupsOfRange[g.Value] = g.Figures
	}
	snap.Fleet.Objectives = attainments(objectives, ofWindow.Fleet.Figures, ofRange.Fleet.Figures)
	for i, in := range ofWindow.Instances {
		snap.Instances[i].Objectives = attainments(objectives, in.Figures, instancesOfRange[in.ID])
	}
	for i, g := range ofWindow.Groups {
		snap.Groups[i].Objectives = attainments(objectives, g.Figures, groupsOfRange[g.Value])
	}
}

func attainments(objectives []Objective, ofWindow, ofRange Figures) (all []Attainment) {
	for _, o := range objectives {
		a := Attainment{Objective: o}
		a.Now, a.Count = o.Attained(ofWindow)
		a.OverRange, a.RangeCount = o.Attained(ofRange)
		all = append(all, a)
	}
	return all
}
