package diagnose

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/llmtop/llmtop/internal/text/quantity"
	"github.com/llmtop/llmtop/internal/verdict/findingid"
	"github.com/llmtop/llmtop/model"
)

// Alert is a rule of the user's.
type Alert struct {
	text    string
	filter  model.Filter
	ofFleet bool
	rule    *rule
}

const (
	// A rule of the user's clears once it has been false for this long.
	alertClearing = 10 * time.Second
	// One that hovers at its threshold must be false for this long, and for this many scrapes, so that it does not flap.
	waveringClearing = time.Minute
	waveringScrapes  = 5
	// One that fires again within so many of those times hovers too.
	relapseMemory = 3
)

var alertParts = regexp.MustCompile(`(?is)^(?:(fleet)(?:\s*:\s*|\s+\b))?(.*?)(\s+for(?:\s+([^"']*))?)?$`)

// ParseAlert reads a rule such as "ttft.p95 > 2s for 1m", or "fleet: waiting > 100" for the fleet's totals.
// It refuses one that could never fire.
func ParseAlert(catalog *model.Catalog, text string) (Alert, error) {
	return parseAlert(text, catalog.Condition)
}

// ParseRecordedAlert also takes the rules that only earlier releases accepted, so that their recordings keep their findings.
func ParseRecordedAlert(catalog *model.Catalog, text string) (Alert, error) {
	return parseAlert(text, func(comparisons string, _ bool) (model.Filter, error) {
		filter, err := catalog.UnvettedFilter(comparisons)
		if err == nil && !filter.OnlyCompares() {
			err = errors.New("it is no list of comparisons")
		}
		return filter, err
	})
}

func parseAlert(text string, readCondition func(comparisons string, ofFleet bool) (model.Filter, error)) (Alert, error) {
	text = strings.Join(strings.Fields(text), " ")
	parts := alertParts.FindStringSubmatch(text)
	ofFleet, comparisons, hasHold, holdText := parts[1] != "", parts[2], parts[3] != "", parts[4]
	filter, err := readCondition(comparisons, ofFleet)
	if err != nil {
		return Alert{}, err
	}
	var hold time.Duration
	if hasHold {
		if hold, err = quantity.ParseDuration(holdText); err != nil {
			return Alert{}, fmt.Errorf("%q is no duration; end the rule with one such as 30s or 5m", holdText)
		}
	}
	a := Alert{text: model.Printable(text), filter: filter, ofFleet: ofFleet}
	a.rule = &rule{
		id:          findingid.OfAlert(a.text),
		severity:    warning,
		firesAfter:  hold,
		clearsAfter: alertClearing,
		worstBy:     furthestPastLimit(filter),
	}
	return a, nil
}

// furthestPastLimit goes by a rule's first inequality. It is nil for a rule that has none.
func furthestPastLimit(filter model.Filter) badness {
	switch column, end := filter.Inequality(); end {
	case model.Lowest:
		return lowest(column.Name())
	case model.Highest:
		return highest(column.Name())
	}
	return nil
}

// String is the rule as it was written.
func (a Alert) String() string { return a.text }

// Outlasts reports whether the rule must hold for too long to fire within a span.
func (a Alert) Outlasts(span time.Duration) bool { return a.rule.firesAfter >= span }

// FiresAtOnce reports whether the rule has no time for which it must hold.
func (a Alert) FiresAtOnce() bool { return a.rule.firesAfter == 0 }

// Unconfirmed tells where the rule holds in a snapshot, and has not fired.
func (a Alert) Unconfirmed(snap *model.Snapshot) (findings []model.Finding) {
	for instance, subject := range a.subjects(snap) {
		hasFired := func(f model.Finding) bool { return f.ID == a.rule.id && f.Instance == instance }
		if a.filter.Passes(subject) && !slices.ContainsFunc(snap.Findings, hasFired) {
			f := a.finding(subject)
			f.Since = snap.Time
			findings = append(findings, a.rule.sign(f, instance, snap.Time).Finding)
		}
	}
	return findings
}

// subjects yields what the rule applies to, by the id of its instance.
func (a Alert) subjects(snap *model.Snapshot) iter.Seq2[string, model.Entry] {
	return func(yield func(string, model.Entry) bool) {
		if a.ofFleet {
			yield("", totalsOf(snap))
			return
		}
		for i := range snap.Instances {
			in := &snap.Instances[i]
			if awaitsFirstScrape(*in) {
				continue // or state!=up would fire at every start
			}
			if !yield(in.ID, in) {
				return
			}
		}
	}
}

// Columns lists what the rule compares.
func (a Alert) Columns() []model.Column { return a.filter.Columns() }

// Inert says why a rule cannot fire on a fleet, if that is so. The snapshot must have the rule's columns.
// A rule that is for other instances than these is no fault: one config can serve several fleets.
func (a Alert) Inert(catalog *model.Catalog, snap *model.Snapshot) (why string, isForOthers bool) {
	if snap.Fleet.Available == 0 || slices.ContainsFunc(snap.Instances, awaitsFirstScrape) {
		return "", false
	}
	for _, column := range a.Columns() {
		if typo := catalog.Typo(column, snap.Instances); typo != "" {
			return typo, false
		}
	}
	// One that has never answered may be the one that it is for.
	isUnknown := func(in model.Instance) bool { return in.Engine == "" }
	if unmatched := a.filter.Unmatched(snap.Instances); unmatched != "" && !slices.ContainsFunc(snap.Instances, isUnknown) {
		return unmatched, true
	}
	for _, column := range a.Columns() {
		exports := func(in model.Instance) bool { return in.Value(column).Status != model.Absent }
		isExported := slices.ContainsFunc(snap.Instances, exports) || (a.ofFleet && snap.Fleet.Value(column).Status != model.Absent)
		if column.Field != nil && !isExported {
			return "no instance exports " + column.Name(), false
		}
	}
	return "", false
}

// InertRules tells of each rule that cannot fire on a fleet.
func InertRules(rules []Alert, catalog *model.Catalog, snap *model.Snapshot) (warnings []string) {
	for _, rule := range rules {
		if why, _ := rule.Inert(catalog, snap); why != "" {
			warnings = append(warnings, fmt.Sprintf("the rule '%s' cannot fire: %s", rule, why))
		}
	}
	return warnings
}

func awaitsFirstScrape(in model.Instance) bool { return in.State == model.Starting && in.Cause == "" }

// wavering is what a rule has done since it fired. It outlives the finding for a while.
type wavering struct {
	lastTrue time.Time
	isFalse  bool
	relapsed bool // it has been false, and then true again
}

func (w *wavering) note(holds bool, at time.Time) {
	if holds {
		w.lastTrue, w.relapsed = at, w.relapsed || w.isFalse
	}
	w.isFalse = !holds
}

func (s *Store) waveringTime() time.Duration {
	return max(waveringClearing, waveringScrapes*s.interval)
}

func (s *Store) forgetWavering(at time.Time) {
	maps.DeleteFunc(s.wavering, func(_ key, w *wavering) bool { return at.Sub(w.lastTrue) > relapseMemory*s.waveringTime() })
}

func (s *Store) alertSigns(a Alert, view *ownView) (signs []sign) {
	if a.ofFleet && s.hasPartialTotals(view.Time) {
		return nil
	}
	for instance, subject := range a.subjects(&view.Snapshot) {
		k := key{id: a.rule.id, instance: instance}
		fit := a.filter.Fit(subject)
		lingers := s.lingers(k, fit, a.isBlind(instance, fit, view), view.Time)
		switch {
		case fit == model.Fits:
			signs = append(signs, a.rule.sign(a.finding(subject), instance, view.Time))
		case lingers:
			signs = append(signs, s.tracker.repeated(k, view.Time))
		}
	}
	return signs
}

// hasPartialTotals reports whether llmtop has only just started, and some instances have no rates yet.
func (s *Store) hasPartialTotals(at time.Time) bool {
	return at.Sub(s.Oldest()) < max(window, 3*s.interval) && !s.Settled()
}

// isBlind reports whether the rule may be false only because some requests get no answer.
func (a Alert) isBlind(instance string, fit model.Fit, view *ownView) bool {
	isLatency := func(c model.Column) bool { return c.Field != nil && c.Field.Kind == model.Distribution }
	lacksRequests := a.ofFleet && slices.ContainsFunc(a.Columns(), isLatency)
	return view.isBlind(instance) && (fit == model.LacksFigure || lacksRequests)
}

// lingers notes how a rule stands, and reports whether it is open and too soon to start clearing.
func (s *Store) lingers(k key, fit model.Fit, isBlind bool, at time.Time) bool {
	w, isOpen := s.wavering[k], s.tracker.isOpen(k)
	if w == nil && !isOpen {
		return false
	}
	if w == nil {
		w = &wavering{lastTrue: s.tracker.watches[k].last}
		s.wavering[k] = w
	}
	w.note(fit == model.Fits || (isOpen && isBlind), at)
	hovers := w.relapsed || fit == model.NearlyFits
	return isOpen && (!w.isFalse || (hovers && at.Sub(w.lastTrue) <= s.waveringTime()-alertClearing))
}

// totals is the fleet as a rule sees it.
type totals struct {
	*model.Instance
	servesNothing bool
}

func totalsOf(snap *model.Snapshot) totals {
	noneAnswers := snap.Fleet.Instances > 0 && snap.Fleet.Available == 0
	return totals{
		Instance:      &model.Instance{State: model.Up, Figures: snap.Fleet.Figures},
		servesNothing: noneAnswers && !slices.ContainsFunc(snap.Instances, awaitsFirstScrape),
	}
}

// Value takes a sum over no servers as 0, so that a rule on a low throughput fires when all of them are down.
func (t totals) Value(c model.Column) model.Value {
	isSum := c.IsOf(model.OfInstance) && (c.Field.Combine == model.Sum || c.Name() == c.Field.Name+".count")
	if t.servesNothing && isSum {
		return model.Value{Status: model.Known}
	}
	return t.Instance.Value(c)
}

func (t totals) Text(c model.Column) string {
	if t.servesNothing && c.IsOf(model.OfInstance) {
		return cmp.Or(t.Value(c).Format(c.Unit()), "-") + " (no instance answers)"
	}
	return t.Instance.Text(c)
}

func (a Alert) finding(subject model.Entry) *model.Finding {
	f := &model.Finding{Title: a.text, Advice: "This is a rule of your own."}
	var figures []string
	for _, column := range a.filter.Columns() {
		figures = append(figures, column.Name()+" is "+subject.Text(column))
		if column.Field != nil {
			add(f, column.Name(), subject.Value(column).Number, column.Unit())
		}
	}
	f.Detail = strings.Join(figures, ", ")
	return f
}
