package diagnose

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/llmtop/llmtop/model"
)

// part is a data-parallel rank. While its siblings make tokens, the instance's own figures hide that it hangs.
type part struct {
	name         string
	running, kv  float64
	sampled      time.Time
	stillSince   time.Time // it has had requests, and the same KV usage, since then
	quietSince   time.Time // and it has made no token either; zero otherwise
	mayBePrefill bool
}

type partColumns struct {
	running, kv, input, output, outputTotal model.Column
	all                                     []model.Column
}

func newPartColumns(catalog *model.Catalog) partColumns {
	c := partColumns{
		running:     catalog.MustColumn(columnOf[running]),
		kv:          catalog.MustColumn("kv_usage"),
		input:       catalog.MustColumn(columnOf[input]),
		output:      catalog.MustColumn(columnOf[output]),
		outputTotal: catalog.MustColumn("output_tokens_total"),
	}
	c.all = []model.Column{c.running, c.kv, c.input, c.output, c.outputTotal}
	return c
}

// readParts asks for the few figures that it takes, and only of the instances that have parts.
func (s *Store) readParts(patients []*patient, at time.Time) {
	var ids []string
	for _, p := range patients {
		isRead := len(p.parts) > 0 && p.parts[0].sampled.Equal(p.Sampled)
		switch {
		case !p.HasParts() || len(p.recent) == 0:
			p.parts = nil
		case !isRead:
			ids = append(ids, p.ID)
		}
	}
	if len(ids) == 0 {
		return
	}
	q := model.Question{At: at, Scope: scopeOf(ids...), Window: window, RateWindow: window, Columns: s.columns.ofParts.all, Detail: true}
	for _, in := range s.Store.Snapshot(q).Instances {
		if p := s.patients[in.ID]; p != nil {
			p.noteParts(in.Parts)
		}
	}
}

func (p *patient) noteParts(parts []model.Part) {
	if len(p.parts) != len(parts) {
		p.parts = make([]part, len(parts))
	}
	c := &p.columns.ofParts
	for i, read := range parts {
		figure := func(column model.Column) float64 { return number(read.Figures, column) }
		before := p.parts[i]
		now := part{name: read.Name, running: figure(c.running), kv: figure(c.kv), sampled: p.Sampled, stillSince: p.Sampled}
		now.mayBePrefill = !known(now.kv) || (now.running == 1 && now.kv > longPromptKV)

		sameKV := now.kv == before.kv || !known(now.kv)
		if now.name == before.name && now.running > 0 && before.running > 0 && sameKV {
			now.stillSince = before.stillSince
		}
		// A stage that makes sound or pictures never makes a token.
		hasMadeTokens := firstKnown(figure(c.outputTotal), 1) > 0
		hasStopped := hasMadeTokens && figure(c.output) == 0 && firstKnown(figure(c.input), 0) == 0
		switch {
		case !hasStopped || p.Sampled.Sub(now.stillSince) < window-Tick-Tick/4:
		case before.quietSince.IsZero():
			now.quietSince = p.Sampled.Add(-max(window, p.gap()))
		default:
			now.quietSince = before.quietSince
		}
		p.parts[i] = now
	}
}

func (p *patient) quietParts() (quiet []part) {
	for _, pt := range p.parts {
		if !pt.quietSince.IsZero() {
			quiet = append(quiet, pt)
		}
	}
	return quiet
}

// frozenParts names the ranks that have requests and make no token, while others do.
func (p *patient) frozenParts() *model.Finding {
	if p.makesNoTokens() || !p.Live(p.columns.of[output].Field) {
		return nil
	}
	frozen := slices.DeleteFunc(p.quietParts(), func(pt part) bool {
		quiet := p.Sampled.Sub(pt.quietSince)
		return p.gaugesMayBeStale(quiet) || (pt.mayBePrefill && quiet < longestPrefill)
	})
	if len(frozen) == 0 {
		return nil
	}
	since, held := p.Sampled, 0.0
	names := make([]string, len(frozen))
	for i, pt := range frozen {
		names[i] = pt.name
		held += pt.running
		if pt.quietSince.Before(since) {
			since = pt.quietSince
		}
	}
	const mostNames = 4
	if len(names) > mostNames {
		names = append(names[:mostNames], fmt.Sprintf("%d more", len(names)-mostNames))
	}
	f := p.noProgress(since, fmt.Sprintf("%s made no token for %s with %.0f running (%d of %d ranks)",
		strings.Join(names, ", "), ageText(p.Sampled.Sub(since)), held, len(frozen), len(p.parts)))
	if !slices.ContainsFunc(frozen, func(pt part) bool { return !pt.mayBePrefill }) {
		f.Severity = warning
		f.Detail += "; one very long prompt would look the same"
	}
	add(f, "stalled_running", held, model.Count)
	p.cite(f, running, output)
	return f
}
