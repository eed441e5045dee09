package diagnose

import (
	"errors"
	"fmt"
	"regexp"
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

// A rule of the user's clears after as long as it must hold, and this at most.
const slowestAlertClearing = 10 * time.Second

var (
	alertParts   = regexp.MustCompile(`(?s)^(?:(fleet)(?:\s*:\s*|\s+))?(.*?)(?:\s+for(?:\s+(.*))?)?$`)
	errAlertForm = errors.New("write a comparison and how long it must hold, as in 'ttft.p95 > 2s for 1m'")
)

// ParseAlert reads a rule such as "ttft.p95 > 2s for 1m", or "fleet: waiting > 100" for the fleet's totals.
func ParseAlert(catalog *model.Catalog, text string) (Alert, error) {
	text = strings.Join(strings.Fields(text), " ")
	parts := alertParts.FindStringSubmatch(text)
	scope, comparisons, holdText := parts[1], parts[2], parts[3]
	filter, err := catalog.Filter(comparisons)
	if err != nil {
		return Alert{}, err
	}
	// A stray word would be looked for in instances' names, and the rule would never fire.
	if !filter.OnlyCompares() {
		return Alert{}, errAlertForm
	}
	var hold time.Duration
	if holdText != "" || strings.HasSuffix(text, " for") {
		if hold, err = quantity.ParseDuration(holdText); err != nil {
			return Alert{}, fmt.Errorf("%q is no duration; write one such as 30s or 5m", holdText)
		}
	}
	a := Alert{text: model.Printable(text), filter: filter, ofFleet: scope != ""}
	a.rule = &rule{
		id:          findingid.OfAlert(a.text),
		severity:    warning,
		firesAfter:  hold,
		clearsAfter: min(hold, slowestAlertClearing),
		worstBy:     furthestPastLimit(comparisons),
	}
	return a, nil
}

var inequality = regexp.MustCompile(`([\w./-]+) ?([<>])`)

// furthestPastLimit goes by a rule's first inequality. It is nil for a rule that has none.
func furthestPastLimit(comparisons string) badness {
	match := inequality.FindStringSubmatch(comparisons)
	switch {
	case match == nil:
		return nil
	case match[2] == "<":
		return lowest(match[1])
	}
	return highest(match[1])
}

// String is the rule as it was written.
func (a Alert) String() string { return a.text }

// Outlasts reports whether the rule must hold for too long to fire within a span.
func (a Alert) Outlasts(span time.Duration) bool { return a.rule.firesAfter >= span }

func (a Alert) signs(snap *model.Snapshot) (signs []sign) {
	subjects := snap.Instances
	if a.ofFleet {
		subjects = []model.Instance{{State: model.Up, Figures: snap.Fleet.Figures}}
	}
	for _, in := range a.filter.Apply(subjects) {
		signs = append(signs, a.rule.sign(a.finding(&in), in.ID, snap.Time))
	}
	return signs
}

func (a Alert) finding(in *model.Instance) *model.Finding {
	f := &model.Finding{Title: a.text, Advice: "This is a rule of your own."}
	var figures []string
	for _, column := range a.filter.Columns() {
		figures = append(figures, column.Name()+" is "+column.Text(in))
		if column.Field != nil {
			add(f, column.Name(), in.Value(column).Number, column.Unit())
		}
	}
	f.Detail = strings.Join(figures, ", ")
	return f
}
