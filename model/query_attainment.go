package model

import (
	"cmp"
	"fmt"
	"math"
	"time"
)

// Outcome says whether an objective is met.
type Outcome uint8

// The outcomes.
const (
	Undecided Outcome = iota
	Met
	Missed
)

func (o Outcome) String() string { return [...]string{"unknown", "met", "missed"}[o] }

// Attainment is how well a scope meets an objective.
type Attainment struct {
	Objective
	Now, OverRange        Value   // the share attained in the window, and over the range
	Count, RangeCount     float64 // the observations behind each; 0 if the share is Absent, which makes them unknown
	Held, RangeHeld       float64 // an estimate of the requests that silent instances never answered, which each share counts as misses
	Outcome, RangeOutcome Outcome
	NotExportedBy         int    // the servers that are up and have no such histogram, where others do
	Doubt                 string // why Outcome is Undecided
}

// Summary tells the outcome in words, with what it rests on.
func (a Attainment) Summary() string {
	if a.Outcome == Undecided {
		return "unknown: " + a.Doubt
	}
	text := a.Outcome.String()
	if a.Held > 0 {
		text += ", counting about " + Count.Format(a.Held) + " unanswered"
	}
	if a.NotExportedBy > 0 {
		text += fmt.Sprintf(" (not exported by %d of the instances)", a.NotExportedBy)
	}
	return text
}

// addObjectives asks two more questions, for the window and for the range. Only the objectives' fields are read for them.
func (s *Store) addObjectives(snap *Snapshot, q Question) {
	judged := func(q Question) Snapshot {
		plain := q
		plain.Objectives, plain.Columns, plain.Detail = nil, nil, false
		for _, o := range q.Objectives {
			plain.Columns = append(plain.Columns, o.Within)
		}
		answer := s.Snapshot(plain)
		s.Judge(&answer, q)
		return answer
	}
	ofWindow := judged(q)
	ofRange := ofWindow
	if q.From.IsZero() && !ofWindow.Saved && !q.WindowOnly && !q.SkipRange {
		q.From = q.At.Add(-cmp.Or(q.Range, DefaultRange))
		ofRange = judged(q)
	}

	// The range also has the instances that have left, so its lists are matched by id and not by index.
	instancesOfRange, groupsOfRange := map[string][]Attainment{}, map[string][]Attainment{}
	for _, in := range ofRange.Instances {
		instancesOfRange[in.ID] = in.Objectives
	}
	for _, g := range ofRange.Groups {
		groupsOfRange[g.Value] = g.Objectives
	}
	snap.Fleet.Objectives = withRange(ofWindow.Fleet.Objectives, ofRange.Fleet.Objectives)
	for i, in := range ofWindow.Instances {
		snap.Instances[i].Objectives = withRange(in.Objectives, instancesOfRange[in.ID])
	}
	for i, g := range ofWindow.Groups {
		snap.Groups[i].Objectives = withRange(g.Objectives, groupsOfRange[g.Value])
	}
}

func withRange(ofWindow, ofRange []Attainment) []Attainment {
	for i := range ofWindow {
		var r Attainment
		if i < len(ofRange) {
			r = ofRange[i]
		}
		a := &ofWindow[i]
		a.OverRange, a.RangeCount, a.RangeHeld, a.RangeOutcome = r.Now, r.Count, r.Held, r.Outcome
	}
	return ofWindow
}

// Judge gives a snapshot its attainments of a question's objectives, in the window or the period alone.
// The snapshot must answer that question without its objectives, and have their fields.
func (s *Store) Judge(snap *Snapshot, q Question) {
	silences, from := silencesByInstance(q.Silences), q.windowStart(snap)
	silent := map[string]Omission{}
	if q.From.IsZero() && len(q.Objectives) > 0 {
		for _, o := range s.stillInstances(snap) {
			silent[o.ID] = o
		}
	}
	for _, o := range snap.Fleet.LeftOut {
		if !o.Over {
			silent[o.ID] = o
		}
	}
	for _, o := range q.Objectives {
		var ofFleet unseen
		byInstance := map[string]unseen{} // only those that have any
		for i := range snap.Instances {
			in := &snap.Instances[i]
			var u unseen
			if mayExport := in.Engine == "" || in.Value(o.Within).Status != Absent; mayExport {
				u.held = s.heldSince(from, silences[in.ID], o, q)
				if omission, isSilent := silent[in.ID]; isSilent {
					u.silent = Omissions{omission}
				}
			}
			in.Objectives = append(in.Objectives, o.judge(in.Figures, u))
			if in.State == Up && in.Role == "" && in.Value(o.Within).Status == Absent {
				u.notExportedBy = 1
			}
			if u.held > 0 || u.silent != nil || u.notExportedBy > 0 {
				byInstance[in.ID] = u
				ofFleet.add(u)
			}
		}
		snap.Fleet.Objectives = append(snap.Fleet.Objectives, o.judge(snap.Fleet.Figures, ofFleet))
		for i := range snap.Groups {
			g := &snap.Groups[i]
			var ofGroup unseen
			for _, id := range g.IDs {
				ofGroup.add(byInstance[id])
			}
			g.Objectives = append(g.Objectives, o.judge(g.Figures, ofGroup))
		}
	}
}

// unseen is what the histograms of a scope lack.
type unseen struct {
	held          float64
	silent        Omissions
	notExportedBy int
}

func (u *unseen) add(other unseen) {
	u.held += other.held
	u.notExportedBy += other.notExportedBy
	u.silent = append(u.silent, other.silent...)
}

func (o Objective) judge(f Figures, u unseen) Attainment {
	share, count := o.Attained(f)
	a := Attainment{Objective: o, Held: u.held}
	if share.Status == Known || share.Status == Empty {
		a.Count, a.NotExportedBy = count, u.notExportedBy
	}
	if u.held > 0 {
		answered := a.Count / (a.Count + u.held)
		share = Value{Status: Known, Mark: Estimate, Number: share.Number * answered, Low: share.Low * answered, High: share.High}
	}
	a.Now = share
	const rounding = 1e-9 // so that 99 of 100 meet 99%
	switch {
	case share.Status == Known && share.Number < o.Goal-rounding:
		a.Outcome = Missed
	case len(u.silent) > 0:
		a.Doubt = "it leaves out " + u.silent.String()
	case share.Status == Absent:
		a.Doubt = "no instance exports a histogram of " + o.Within.Field.Name
	case share.Status == Empty:
		a.Doubt = "no request was observed"
	default:
		a.Outcome = Met
	}
	a.OverRange, a.RangeCount, a.RangeHeld, a.RangeOutcome = a.Now, a.Count, a.Held, a.Outcome
	return a
}

// heldSince estimates how many requests of an instance have missed an objective since a time, and are in no histogram.
func (s *Store) heldSince(from time.Time, silences []Silence, o Objective, q Question) (held float64) {
	field := o.Within.Field
	if field.Unit != Seconds || field.Where == AtClient {
		return 0
	}
	for _, silence := range silences {
		// A request that waits has not missed until the limit has passed.
		firstMiss := silence.From.UnixMilli()
		if !silence.Unreachable {
			firstMiss += int64(o.Limit * 1e3)
		}
		counted := min(silence.Until.UnixMilli(), q.At.UnixMilli()) - max(firstMiss, from.UnixMilli())
		if counted <= 0 || silence.Held == 0 {
			continue
		}
		unanswered := max(silence.Held-s.answeredLate(silence, o, q), 0)
		held += unanswered * seconds(counted) / silence.Until.Sub(silence.From).Seconds()
	}
	return math.Round(held)
}

// answeredLate is how many of the requests held in a silence came through after it, and so are misses in the histogram already.
// They are those that ended in the next minute, beyond what arrived in that minute; and at least those that waited too long to be new.
func (s *Store) answeredLate(silence Silence, o Objective, q Question) float64 {
	end := min(silence.Until.Add(time.Minute).UnixMilli(), q.At.UnixMilli())
	e := s.entityByID[silence.Instance]
	if e == nil || end <= silence.Until.UnixMilli() {
		return 0
	}
	lastSilent, ok := e.history.moment(silence.Until.UnixMilli() - 1)
	if !ok || lastSilent.newest == noSegment {
		return 0
	}
	ended := s.catalog.MustColumn("requests_per_second.total")
	ttft := s.catalog.MustColumn("ttft")
	columns := []Column{o.Within, ended, ttft}
	r := s.newReader(Question{From: time.UnixMilli(lastSilent.sampled), Percentiles: q.Percentiles, Columns: columns})
	now, ok := r.moment(e, end)
	if !ok || !now.hasFigures() {
		return 0
	}
	figures := r.figures(e, now, whole)
	share, count := o.Attained(figures)
	if share.Status != Known {
		return 0
	}
	sinceThen := seconds(now.sampled - silence.Until.UnixMilli())
	arrived := silence.Held / silence.Until.Sub(silence.From).Seconds() * sinceThen
	late := max(figures.Value(ended).Number-arrived, 0)
	mayBeNew := Objective{Within: Column{Field: ttft.Field, statistic: within, limit: sinceThen}}
	if newShare, firstTokens := mayBeNew.Attained(figures); newShare.Status == Known && sinceThen > 0 {
		late = max(late, firstTokens*(1-newShare.Number))
	}
	return min(late, count*(1-share.Number))
}
