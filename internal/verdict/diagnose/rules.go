package diagnose

import (
	"cmp"
	"math"
	"strings"
	"time"

	"github.com/llmtop/llmtop/model"
)

// rule looks for one cause in one instance. It asks less of a finding that is open, so that none flickers.
type rule struct {
	id       string
	severity model.Severity // unless the finding has its own
	timing
	replaces []string
	look     func(p *patient, open bool) *model.Finding
}

const (
	warning, critical = model.SeverityWarning, model.SeverityCritical
	second            = time.Second
)

var queueCauses = []string{"kv-exhausted", "concurrency-limit", "prefill-bound", "overloaded"}

// stateRules apply in every state, and loadRules only while there are figures.
var (
	stateRules = []rule{
		{"down", critical, timing{4 * second, 2 * second}, append([]string{"restarted", "stalled", "slow-replica", "imbalance"}, queueCauses...), down},
		{"unreadable", warning, timing{4 * second, 2 * second}, []string{"restarted"}, unreadable},
		{"restarted", warning, timing{2 * second, 0}, nil, restarted},
	}
	loadRules = []rule{
		{"stalled", critical, timing{0, 8 * second}, append([]string{"slow-replica", "imbalance"}, queueCauses...), stalled},
		{"errors", warning, timing{4 * second, 16 * second}, nil, failing},
		{"slow-replica", warning, timing{4 * second, 10 * second}, append([]string{"imbalance"}, queueCauses...), slowReplica},
		{"imbalance", warning, timing{0, 10 * second}, queueCauses, imbalance},
		{"prefix-cache-drop", warning, timing{2 * second, 10 * second}, queueCauses[2:], prefixCacheDrop},
		{"kv-exhausted", warning, timing{0, 10 * second}, queueCauses[1:], kvExhausted},
		{"concurrency-limit", warning, timing{2 * second, 10 * second}, queueCauses[2:], concurrencyLimit},
		{"prefill-bound", warning, timing{2 * second, 10 * second}, queueCauses[3:], prefillBound},
		{"overloaded", warning, timing{8 * second, 10 * second}, nil, overloaded},
	}
)

func (r rule) find(p *patient, open bool) *model.Finding {
	f := r.look(p, open)
	if f != nil {
		f.ID, f.Instance, f.Severity = r.id, p.ID, cmp.Or(f.Severity, r.severity)
	}
	return f
}

func (p *patient) signs(t *tracker) (signs []sign) {
	apply := func(rules []rule, seen time.Time) {
		for _, r := range rules {
			if f := r.find(p, t.isOpen(key{id: r.id, instance: p.ID})); f != nil {
				signs = append(signs, sign{*f, r.timing, seen, r.replaces})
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

// text writes one of the patient's figures.
func (p *patient) text(m measure) string { return p.columns.of[m].Unit().Format(p.now[m]) }

func add(f *model.Finding, name string, v float64, unit model.Unit) {
	if known(v) && !math.IsInf(v, 0) {
		f.Evidence = append(f.Evidence, model.Evidence{Name: name, Number: v, Unit: unit})
	}
}

func (p *patient) citeAs(f *model.Finding, prefix string, value func(measure) float64, cited []measure) {
	for _, m := range cited {
		add(f, prefix+columnOf[m], value(m), p.columns.of[m].Unit())
	}
}

func (p *patient) cite(f *model.Finding, cited ...measure) { p.citeAs(f, "", p.figure, cited) }
func (p *patient) citeUsual(f *model.Finding, cited ...measure) {
	p.citeAs(f, "usual_", p.usual, cited)
}
func (p *patient) citeOthers(f *model.Finding, cited ...measure) {
	p.citeAs(f, "peers_", p.others, cited)
}

// advice gives the remedy that suits any engine, and then this one's own settings.
func (p *patient) advice(id, general string) string {
	if own := p.engine.Advice[id]; own != "" {
		return general + " In " + p.engine.Title + ", " + own + "."
	}
	return general
}

// sentence turns a remedy into one.
func sentence(text string) string {
	if text = strings.TrimSpace(text); text == "" {
		return ""
	}
	return strings.ToUpper(text[:1]) + text[1:] + "."
}
