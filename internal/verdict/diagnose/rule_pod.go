package diagnose

import (
	"time"

	"github.com/llmtop/llmtop/internal/text/podcause"
	"github.com/llmtop/llmtop/internal/verdict/findingid"
	"github.com/llmtop/llmtop/model"
)

var crashLoopRule = rule{
	id:          findingid.CrashLoop,
	severity:    critical,
	clearsAfter: 10 * time.Second,
	replaces:    outagesAnd(findingid.OOMKilled),
	detect:      crashLoop,
}

var oomKilledRule = rule{
	id:          findingid.OOMKilled,
	severity:    critical,
	clearsAfter: 2 * time.Second,
	replaces:    outagesAnd(),
	detect:      oomKilled,
}

// evictedRule is only a warning, because the pod's owner makes another.
var evictedRule = rule{
	id:       findingid.Evicted,
	severity: warning,
	replaces: outagesAnd(),
}

// outagesAnd lists the findings that say only that a server is or was out, and some more.
func outagesAnd(more ...string) []string {
	return append(more, findingid.Down, findingid.NotReady, findingid.Intermittent, findingid.Restarted)
}

const oomAdvice = "Raise the container's memory limit, or lower what the engine keeps in main memory; the GPU's memory is not the cause."

// isOut reports whether it neither serves nor has chosen not to.
func (p *patient) isOut() bool {
	return p.State == model.Pending || p.State == model.Starting || p.State == model.Down
}

// crashLoop stays open through the part of each round in which the server loads, and Kubernetes says nothing is wrong.
func crashLoop(p *patient, open bool) *model.Finding {
	if !p.isOut() {
		return nil
	}
	cause := podcause.Read(p.Cause)
	if !cause.IsCrashLoop() && !open {
		return nil
	}
	f := &model.Finding{
		Title:  "Crash loop",
		Detail: whatHappened(p.Cause),
		Since:  p.Since,
		Advice: "Read why it ended with kubectl logs --previous. If it is killed while it loads, give its startup probe more time.",
	}
	if cause.IsOOMKill() {
		f.Advice = oomAdvice
	}
	return f
}

func oomKilled(p *patient, open bool) *model.Finding {
	if !p.isOut() || (!open && !podcause.Read(p.Cause).IsOOMKill()) {
		return nil
	}
	return outOfMemory(p.Cause, p.Since)
}

func outOfMemory(cause string, since time.Time) *model.Finding {
	return &model.Finding{Title: "Killed for memory", Detail: whatHappened(cause), Since: since, Advice: oomAdvice}
}

// departures are the targets that have left for a cause, by id. No snapshot shows them.
type departures map[string]departure

type departure struct {
	cause        string
	since, until time.Time
}

func (all departures) note(sample model.Sample) {
	if sample.State != model.Removed || sample.Cause == "" {
		return
	}
	// It is said again at every interval while the pod is listed. But a StatefulSet replaces its pod at once.
	const worthKnowing = time.Minute
	d, isKnown := all[sample.Target.ID]
	if !isKnown {
		d.since = time.UnixMilli(sample.End.UnixMilli())
	}
	d.cause = model.Printable(sample.Cause)
	d.until = sample.End.Add(sample.Interval + worthKnowing)
	all[sample.Target.ID] = d
}

// signs also forgets those that are no longer news.
func (all departures) signs(at time.Time, patients map[string]*patient) (signs []sign) {
	for id, d := range all {
		successor := patients[id]
		isSucceeded := successor != nil && successor.Sampled.After(d.since)
		switch cause := podcause.Read(d.cause); {
		case at.After(d.until), isSucceeded:
			delete(all, id)
		case cause.IsEviction():
			f := &model.Finding{
				Title:  "Evicted",
				Detail: cause.Words,
				Since:  d.since,
				Advice: "See what its node ran short of with kubectl describe node, and have the pod request as much as it uses.",
			}
			signs = append(signs, evictedRule.sign(f, id, at))
		case cause.IsOOMKill():
			signs = append(signs, oomKilledRule.sign(outOfMemory(d.cause, d.since), id, at))
		}
	}
	return signs
}
