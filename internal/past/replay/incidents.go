package replay

import (
	"slices"

	"github.com/llmtop/llmtop/internal/verdict/incident"
	"github.com/llmtop/llmtop/model"
)

// Incidents returns those of the whole recording, oldest first. The caller must not change the list.
func (p *Player) Incidents() []model.Incident {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.pools == nil {
		p.pools = incident.NewPools(func(q model.Question) model.Snapshot { return p.stretchFor(q, "").store.Snapshot(q) })
	}
	a := p.known()
	if !a.hasIncidents {
		a.incidents, a.hasIncidents = incident.Group(p.episodes(), p.pools), true
	}
	return a.incidents
}

// episodes are the recorded ones, unless the rules would find others and the recording is short enough to play.
func (p *Player) episodes() []model.Episode {
	first, last := p.source.Span()
	isOfFirstRelease := !p.source.ListsEpisodes(first) && p.source.Cost(first, last, quickSamples) < quickSamples
	if p.retold != nil || isOfFirstRelease || p.canRetell(first, last) {
		p.retell(first, last)
		return p.retold.episodes(first, last, p.retold.fed)
	}
	return slices.DeleteFunc(slices.Clone(p.source.Episodes()), func(e model.Episode) bool {
		return endOf(e).Before(first) || !p.wouldFind(e.ID, e.Fired)
	})
}
