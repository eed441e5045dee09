package diagnose

import (
	"strings"
	"time"

	"github.com/llmtop/llmtop/internal/verdict/findingid"
	"github.com/llmtop/llmtop/model"
)

// overloadedRule is slow to fire, so that a rule which can name the queue's cause has time to.
var overloadedRule = rule{
	id:              findingid.Overloaded,
	severity:        warning,
	firesAfter:      8 * time.Second,
	clearsAfter:     10 * time.Second,
	misledByBacklog: true,
	worstBy:         longestQueue,
	detect:          overloaded,
}

func overloaded(p *patient, open bool) *model.Finding {
	if !p.queued(open) {
		return nil
	}
	f := p.queueFinding("Overloaded")
	f.Detail += "; the signals show no one cause"
	var missing []string
	for _, m := range []measure{kv, preemptions, computed, itl, limit} {
		if column := p.columns.of[m]; p.Value(column).Status == model.Absent {
			missing = append(missing, column.Field.Name)
		}
	}
	if len(missing) > 0 {
		f.Detail += ", and it does not export " + strings.Join(missing, ", ")
	}
	p.cite(f, kv, itl, ended)
	f.Advice = "Add replicas, or send it less."
	return f
}
