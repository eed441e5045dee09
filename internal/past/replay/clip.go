package replay

import (
	"errors"
	"slices"
	"time"

	"github.com/llmtop/llmtop/internal/past/record"
	"github.com/llmtop/llmtop/model"
)

// SaveClip writes a range to a new recording, with a lead-in, so that it tells of that range what this one does.
func (p *Player) SaveClip(path string, from, to time.Time) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.hasSamples(from, to) {
		return errors.New("that range holds no sample; choose a wider one")
	}
	s := p.openingOf(from)
	defer s.stop()
	s.advance(to)

	lead := p.reachOf(model.Question{At: from})
	leadFrom, detailFrom := lead.from.Truncate(time.Minute), lead.detailFrom.Truncate(time.Minute)
	clip := record.Clip{
		From:     from,
		Pauses:   append([]record.Pause{}, p.source.Pauses()...),
		Checks:   p.checks,
		Interval: p.source.Interval(),
		Samples: chain(
			slices.Values(p.recall(leadFrom, true, p.source.Targets(leadFrom, to))),
			p.samples(leadFrom, detailFrom, true),
			p.samples(detailFrom, to, false),
		),
		Episodes: append([]model.Episode{}, s.episodes(from, to, s.fed)...),
	}
	return clip.Write(path, p.catalog)
}

func (p *Player) hasSamples(from, to time.Time) bool {
	for range p.samples(from.Add(-time.Millisecond), to, false) {
		return true
	}
	return false
}
