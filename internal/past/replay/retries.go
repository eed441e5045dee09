package replay

import (
	"slices"
	"strings"
	"time"

	"github.com/llmtop/llmtop/model"
)

// withoutFalseRecoveries mends what the first release recorded of a Kubernetes API server's outage.
// At each retry its finder said that all was well, and in the same moment that it was not.
func (p *Player) withoutFalseRecoveries(events []model.Event) []model.Event {
	const sameMoment = 50 * time.Millisecond
	relapsed := map[string]time.Time{} // by finder
	return slices.DeleteFunc(events, func(e model.Event) bool {
		if !strings.HasPrefix(e.Instance, "k8s://") || p.source.ListsEpisodes(e.Time) {
			return false
		}
		if e.Kind != model.Recovery {
			return e.Kind == model.Outage && !e.Time.After(relapsed[e.Instance])
		}
		for sample := range p.source.Samples(e.Time.Add(-time.Millisecond), e.Time.Add(sameMoment), false) {
			if sample.Target.ID == e.Instance && sample.Cause != "" {
				relapsed[e.Instance] = sample.End
				return true
			}
		}
		return false
	})
}
