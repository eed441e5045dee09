package diagnose

import (
	"fmt"
	"strings"
	"time"

	"github.com/llmtop/llmtop/internal/verdict/findingid"
	"github.com/llmtop/llmtop/model"
)

// backendsOutRule is slow to clear, since a circuit breaker closes for a while each time that it tries again.
var backendsOutRule = rule{
	id:          findingid.BackendsOut,
	severity:    warning,
	firesAfter:  6 * time.Second,
	clearsAfter: 30 * time.Second,
	worstBy:     highest("backends_out"),
	detect:      backendsOut,
}

type backendColumns struct{ all, unhealthy, cutOff, errors model.Column }

func newBackendColumns(column func(name string) model.Column) backendColumns {
	return backendColumns{
		all:       column("backends"),
		unhealthy: column("backends_unhealthy"),
		cutOff:    column("backends_circuit_open"),
		errors:    column("backend_errors_per_second"),
	}
}

func backendsOut(p *patient, open bool) *model.Finding {
	c := &p.columns.backends
	all := number(p.Figures, c.all)
	unhealthy := firstKnown(number(p.Figures, c.unhealthy), 0)
	cutOff := firstKnown(number(p.Figures, c.cutOff), 0)
	// LiteLLM checks no health. It tells how a back end's last request went, which may be long ago or a client's mistake.
	isInferred := unhealthy > 0 && p.Estimated(c.unhealthy.Field)
	failsNow := number(p.Figures, c.errors) > 0
	out := max(unhealthy, cutOff) // one back end can be both
	if out == 0 || (isInferred && !failsNow && !open) {
		return nil
	}
	var details []string
	tell := func(count float64, state string) {
		if count == 0 {
			return
		}
		text := model.Count.Format(count)
		if all >= count {
			text += " of " + model.Count.Format(all)
		}
		details = append(details, fmt.Sprintf("%s %s", text, state))
	}
	tell(unhealthy, "unhealthy")
	tell(cutOff, "cut off by the circuit breaker")
	f := &model.Finding{
		Title:  "Back ends out",
		Detail: strings.Join(details, ", "),
		Advice: "Watch those servers themselves; the router's Engine view names them. If they answer, check the router's way to them.",
	}
	if out >= all && !isInferred {
		f.Severity = critical
	}
	add(f, "backends_out", out, model.Count)
	citeColumns(f, p.Figures, c.all, c.unhealthy, c.cutOff)
	return f
}
