package batch

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/llmtop/llmtop/internal/verdict/diagnose"
	"github.com/llmtop/llmtop/model"
)

// Verdict is a monitoring plugin's exit code.
type Verdict int

// The verdicts.
const (
	Fine Verdict = iota
	Warning
	Critical
	Unknown
)

func (v Verdict) String() string { return [...]string{"OK", "WARNING", "CRITICAL", "UNKNOWN"}[v] }

// Check sums up a spell of watching in the form of a monitoring plugin's output.
type Check struct {
	Catalog *model.Catalog
	JSON    bool
	Span    time.Duration
	Rules   []diagnose.Alert
	cleared []model.Finding
}

// Note keeps the findings that clear before the end.
func (c *Check) Note(change diagnose.Change) {
	if f := change.Finding; !change.Firing {
		f.Title += " (since cleared)"
		c.cleared = append(c.cleared, f)
	}
}

// Write takes a snapshot of every field from the end of the spell.
func (c *Check) Write(out io.Writer, snap model.Snapshot, interrupted bool) (Verdict, error) {
	snap.SetFindings(slices.Concat(snap.Findings, c.cleared, diagnose.Unconfirmed(&snap)), true)
	verdict, headline := judge(&snap, interrupted)
	w := NewWriter(out, Options{Format: JSON, Catalog: c.Catalog})
	if c.JSON {
		return verdict, w.Write(snap)
	}
	if verdict == Fine {
		headline += c.caveats()
	}
	// To a monitoring system, | starts the figures.
	text := strings.NewReplacer("|", "/").Replace
	w.write(fmt.Sprintf("LLMTOP %s: %s%s\n", verdict, text(headline), w.performanceData(snap.Fleet)))
	for _, alike := range byAdvice(snap.Findings) {
		for _, f := range alike {
			w.write(text(findingLine(f, snap.Time) + "\n"))
		}
		w.write(text("  " + alike[0].Advice + "\n"))
	}
	w.write(objectiveLines(snap.Fleet.Objectives))
	return verdict, w.out.Flush()
}

// caveats names what could not have been found in the time.
func (c *Check) caveats() (text string) {
	const mostFindingsNeed = 15 * time.Second
	if c.Span < mostFindingsNeed {
		text = "; most findings need a --duration of " + model.FormatSpan(mostFindingsNeed)
	}
	for _, rule := range c.Rules {
		if rule.Outlasts(c.Span) {
			text += fmt.Sprintf("; '%s' needs a longer --duration", rule)
		}
	}
	return text
}

// byAdvice gathers the findings that share their advice, in the order of the first of each.
func byAdvice(findings []model.Finding) (groups [][]model.Finding) {
	places := map[string]int{}
	for _, f := range findings {
		if _, seen := places[f.Advice]; !seen {
			places[f.Advice] = len(groups)
			groups = append(groups, nil)
		}
		groups[places[f.Advice]] = append(groups[places[f.Advice]], f)
	}
	return groups
}

func judge(snap *model.Snapshot, interrupted bool) (Verdict, string) {
	var worst model.Finding
	if len(snap.Findings) > 0 {
		worst = snap.Findings[0]
	}
	headline := cmp.Or(worst.Instance, "fleet") + ": " + worst.Summary()
	if more := len(snap.Findings) - 1; more > 0 {
		headline += fmt.Sprintf(" (+%d more)", more)
	}
	switch {
	case worst.Severity == model.SeverityCritical:
		return Critical, headline
	case snap.Saved:
		return Unknown, "a saved page has no past to judge; name the server"
	case !gaveMetrics(snap):
		return Unknown, noMetrics(snap).Error()
	case worst.Severity == model.SeverityWarning:
		return Warning, headline
	case interrupted:
		return Unknown, "stopped before the time was up"
	}
	return Fine, fmt.Sprintf("%d of %d instances up, no finding of concern", snap.Fleet.States[model.Up], snap.Fleet.Instances)
}

func (w *Writer) performanceData(fleet model.Fleet) string {
	text := fmt.Sprintf(" | instances=%d up=%d", fleet.Instances, fleet.States[model.Up])
	for _, c := range w.named(summaryColumns) {
		if v := fleet.Value(c); v.Status == model.Known {
			text += " " + c.Name() + "=" + strconv.FormatFloat(v.Number, 'f', 3, 64)
			if c.Unit() == model.Seconds {
				text += "s"
			}
		}
	}
	return text
}
