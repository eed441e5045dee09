package diagnose

import (
	"time"

	"github.com/llmtop/llmtop/model"
)

// rounds tells when the last scrape of a tick has come. Where scrapes are far apart, those that follow a tick's
// examination would otherwise go unseen for a whole interval.
type rounds struct {
	due     map[string]time.Time // the next scrape of each target whose interval is longer than a tick
	awaited map[string]bool      // those that are due in this tick
	extra   int                  // examinations in this tick, after its first
}

// Targets that come at other times than expected cannot set off more examinations than this in one tick.
const mostExtraExaminations = 3

func (r *rounds) startTick(at time.Time) {
	r.awaited, r.extra = map[string]bool{}, 0
	start := at.Truncate(Tick)
	for id, due := range r.due {
		if !due.Before(start) && due.Before(start.Add(Tick)) {
			r.awaited[id] = true
		}
	}
}

// note reports whether a sample is the last of its tick that is worth waiting for.
func (r *rounds) note(sample model.Sample) (isLast bool) {
	id := sample.Target.ID
	_, wasExpected := r.due[id]
	delete(r.awaited, id)
	if sample.Interval <= Tick || sample.State == model.Removed {
		delete(r.due, id)
		return false
	}
	r.due[id] = sample.End.Add(sample.Interval)
	if !wasExpected || len(r.awaited) > 0 || r.extra == mostExtraExaminations {
		return false
	}
	r.extra++
	return true
}
