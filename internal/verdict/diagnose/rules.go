package diagnose

import (
	"cmp"
	"time"

	"github.com/llmtop/llmtop/internal/verdict/findingid"
	"github.com/llmtop/llmtop/model"
)

// rule declares one finding. Each stands in a rule_*.go file, beside its detector and its thresholds.
type rule struct {
	id          string
	severity    model.Severity // unless the finding has its own
	firesAfter  time.Duration  // how long its sign must last
	clearsAfter time.Duration  // how long its sign must be gone
	replaces    []string       // the findings of the same instance that it explains
	worstBy     badness        // picks the reading that an episode keeps; nil keeps the first
	ageEvidence string         // the evidence that gives its age in seconds, if any

	// detect looks at one instance. It asks less of a finding that is open, so that none flickers.
	// It is nil for the rules about cards and the user's own checks.
	detect func(p *patient, open bool) *model.Finding
}

const (
	warning  = model.SeverityWarning
	critical = model.SeverityCritical
)

var (
	// stateRules apply to an instance in any state.
	stateRules = []*rule{&downRule, &unreadableRule, &restartedRule}

	// loadRules apply while an instance has figures.
	loadRules = []*rule{
		&stalledRule,
		&errorsRule,
		&slowReplicaRule,
		&imbalanceRule,
		&prefixCacheDropRule,
		&kvExhaustedRule,
		&concurrencyLimitRule,
		&prefillBoundRule,
		&overloadedRule,
	}
)

// queueCausesAnd lists the findings that explain a queue, and some more.
func queueCausesAnd(more ...string) []string {
	return append(more, findingid.KVExhausted, findingid.ConcurrencyLimit, findingid.PrefillBound, findingid.Overloaded)
}

// sign gives a finding the rule's id and severity. Seen is the time of the sample that shows it.
func (r *rule) sign(f *model.Finding, instance string, seen time.Time) sign {
	f.ID, f.Instance = r.id, instance
	f.Severity = cmp.Or(f.Severity, r.severity)
	return sign{Finding: *f, rule: r, seen: seen}
}

// signs applies the built-in rules to an instance.
func (p *patient) signs(t *tracker) (signs []sign) {
	apply := func(rules []*rule, seen time.Time) {
		for _, r := range rules {
			open := t.isOpen(key{id: r.id, instance: p.ID})
			if f := r.detect(p, open); f != nil {
				signs = append(signs, r.sign(f, p.ID, seen))
			}
		}
	}
	apply(stateRules, p.at)
	ofState := len(signs)
	if len(p.recent) > 0 {
		apply(loadRules, p.Sampled)
	}
	p.troubled = len(signs) > ofState
	return signs
}
