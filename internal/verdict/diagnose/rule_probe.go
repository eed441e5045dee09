package diagnose

import (
	"fmt"
	"math"
	"time"

	"github.com/llmtop/llmtop/internal/verdict/findingid"
	"github.com/llmtop/llmtop/model"
)

var probeFailsRule = rule{
	id:          findingid.ProbeFails,
	severity:    warning,
	firesAfter:  4 * time.Second, // a probe that has waited in a queue outlasts it by a moment
	clearsAfter: 4 * time.Second,
	worstBy:     highest("probe_silence_seconds"),
	detect:      probeFails,
}

const (
	// A server that shows no request has no reason to keep a short one waiting for this long.
	idleProbePatience = 15 * time.Second
	fewestProbeFaults = 2 // in a row
)

type probeColumns struct{ silence, faults model.Column }

func newProbeColumns(column func(name string) model.Column) probeColumns {
	return probeColumns{silence: column("probe_silence_seconds"), faults: column("probe_faults")}
}

func (p *patient) probed(c model.Column) float64 {
	if c.Field == nil {
		return math.NaN()
	}
	return number(p.Figures, c)
}

func probeFails(p *patient, open bool) *model.Finding {
	f := p.unansweredProbe(open)
	faults := p.probed(p.columns.probe.faults)
	if f == nil && faults >= fewestProbeFaults {
		f = &model.Finding{
			Title:  "Probes fail",
			Detail: fmt.Sprintf("the last %.0f ended in a server error or a broken connection", faults),
			Advice: "Run llmtop probe on it to see the error, and read the server's log.",
		}
	}
	if f != nil {
		add(f, "probe_silence_seconds", p.probed(p.columns.probe.silence), model.Seconds)
		add(f, "probe_faults", faults, model.Count)
		p.cite(f, running, waiting, output)
	}
	return f
}

func (p *patient) unansweredProbe(open bool) *model.Finding {
	seconds := p.probed(p.columns.probe.silence)
	works := p.now[output] > 0
	isQueued := works && p.now[waiting] > 0 // a queue has findings of its own
	if !known(seconds) || isQueued {
		return nil
	}
	silence := time.Duration(min(seconds, math.MaxInt32) * float64(time.Second))
	showsNoRequest := p.now[running] == 0 && firstKnown(p.now[waiting], 0) == 0
	patience := longestPrefill
	if showsNoRequest || open {
		patience = idleProbePatience
	}
	if silence < patience {
		return nil
	}
	f := &model.Finding{
		Title:  "Probe gets no answer",
		Detail: "it waits for a token",
		Since:  p.Sampled.Add(-silence),
		Advice: "Its clients probably hang too. Take a stack dump of the engine (py-spy dump, or gdb), then restart it.",
	}
	switch {
	case works:
		f.Detail += ", though the server serves others"
		f.Advice = "See whether it takes new requests, and check any proxy on the way: one that holds streams back looks the same."
	case showsNoRequest:
		f.Detail += ", and the server shows no request"
	}
	// An engine that counts tokens only as a request ends may be working all the same.
	makesNoToken := p.now[output] == 0 && (showsNoRequest || p.Live(p.columns.of[output].Field))
	if makesNoToken && firstKnown(p.now[input], 0) == 0 && silence >= longestPrefill {
		f.Severity = critical
	}
	return f
}
