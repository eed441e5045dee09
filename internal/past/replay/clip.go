package replay

import (
	"errors"
	"slices"
	"time"

	"github.com/llmtop/llmtop/internal/past/record"
	"github.com/llmtop/llmtop/internal/verdict/diagnose"
	"github.com/llmtop/llmtop/model"
)

// SaveClip writes a range to a new recording, with a lead-in, so that it tells of that range what this one does.
func (p *Player) SaveClip(path string, from, to time.Time) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	first, last := p.source.Span()
	from = later(from, first).Truncate(time.Millisecond)
	to = earlier(to, last).Truncate(time.Millisecond)
	if !p.hasSamples(from, to) {
		return errors.New("that range holds no sample; choose a wider one")
	}
	s := p.openingOf(from)
	defer s.stop()
	s.advance(to)
	s.playOut(to)
	episodes := s.episodes(from, to, s.fed)

	lead := p.reachOf(model.Question{At: from})
	leadFrom := lead.from.Truncate(time.Minute)
	detailFrom := lead.detailFrom.Truncate(time.Minute)
	targets := p.source.Targets(leadFrom, to)
	clip := record.Clip{
		Range: model.Stretch{From: from, To: to},
		Samples: chain(
			slices.Values(p.recall(leadFrom, true, targets)),
			p.samples(leadFrom, detailFrom, true),
			p.samples(detailFrom, to, false),
		),
		Breaks:   p.breaksIn(leadFrom, to),
		Events:   p.eventsForClip(targets, leadFrom, to),
		Episodes: episodes,
		Marks:    p.marksIn(from, to),
		SettingsAt: func(at time.Time) (time.Duration, diagnose.Checks) {
			return p.source.IntervalAt(at), p.checksAt(at)
		},
	}
	return clip.Write(path, p.catalog)
}

func (p *Player) hasSamples(from, to time.Time) bool {
	for range p.samples(from.Add(-time.Millisecond), to, false) {
		return true
	}
	return false
}

// eventsForClip adds to the events of a range the earlier ones of its targets, which give their restarts and the age of their states.
func (p *Player) eventsForClip(targets []model.Target, from, to time.Time) []model.Event {
	isOfClip := map[string]bool{}
	for _, t := range targets {
		isOfClip[t.ID] = true
	}
	return slices.DeleteFunc(slices.Clone(until(p.events(), to)), func(e model.Event) bool {
		if e.Time.After(from) {
			return e.Kind == model.Gap // the clip's breaks tell of it
		}
		return e.Finding != "" || !isOfClip[p.source.TargetOf(e.Instance)]
	})
}
