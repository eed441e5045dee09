package record

import (
	"iter"
	"time"

	"github.com/llmtop/llmtop/internal/verdict/diagnose"
	"github.com/llmtop/llmtop/model"
)

// WriteFile saves samples, which should be in order of End, as a new file. If it fails, it leaves none.
func WriteFile(path string, catalog *model.Catalog, samples iter.Seq[model.Sample]) error {
	observer := newObserver(catalog)
	return writeWhole(path, func(w *writer) error {
		for s := range samples {
			if err := validate(s); err != nil {
				return err
			}
			if err := w.add(observer.Observe(s)); err != nil {
				return err
			}
		}
		return nil
	})
}

func writeWhole(path string, fill func(*writer) error) error {
	w, err := createFile(path, diagnose.Checks{})
	if err != nil {
		return explain(path, err)
	}
	if err = fill(w); err == nil {
		err = w.close()
	}
	if err != nil {
		w.discard()
	}
	return explain(path, err)
}

// Clip is a range of another recording, with what that one knows of it. The samples alone would not tell as much.
type Clip struct {
	Range model.Stretch
	// Samples begins with a lead-in: those before the range that its first figures and findings need.
	Samples  iter.Seq[model.Sample]
	Breaks   []Pause         // the gaps and the restarts of the recorder, oldest first
	Events   []model.Event   // oldest first
	Episodes []model.Episode // whole, so they can end after the range
	Marks    []model.TimeMark
	// SettingsAt tells how the source was being recorded at a time.
	SettingsAt func(time.Time) (interval time.Duration, checks diagnose.Checks)
}

// Write saves the clip as a new file. If it fails, it leaves none.
func (c Clip) Write(path string, catalog *model.Catalog) error {
	observer := newObserver(catalog)
	return writeWhole(path, func(w *writer) error {
		rest := &clipRest{Clip: c}
		w.amend = rest.amend
		for s := range c.Samples {
			if w.startsChunk(s.End.UnixMilli()) || rest.hasBorder(w.summariser.open.to, s.End) {
				if err := w.closeChunk(s.End); err != nil {
					return err
				}
				interval, checks := c.SettingsAt(s.End)
				rest.interval = interval
				w.summariser.checks = new(textsOf(checks))
			}
			if err := w.add(observer.Observe(s)); err != nil {
				return err
			}
		}
		return nil
	})
}

// clipRest is what has yet to go into a clip's summaries.
type clipRest struct {
	Clip
	interval time.Duration // of the open chunk
}

// hasBorder reports whether the range, or a run of the recorder, begins between two samples. No chunk spans that.
func (r *clipRest) hasBorder(previous int64, next time.Time) bool {
	isBetween := func(at time.Time) bool { return previous < at.UnixMilli() && !next.Before(at) }
	for _, pause := range r.Breaks {
		if pause.To.UnixMilli() > previous {
			return isBetween(pause.To) || isBetween(r.Range.From)
		}
	}
	return isBetween(r.Range.From)
}

// amend gives a chunk's summary its share. Next is when the next sample ends, or zero.
func (r *clipRest) amend(s *summary, next time.Time) {
	hasCome := func(at time.Time) bool { return next.IsZero() || at.UnixMilli() <= s.to }
	s.clip = r.Range
	s.interval = r.interval
	s.pauses, r.Breaks = cut(r.Breaks, func(p Pause) bool { return hasCome(p.To) })
	s.events, r.Events = cut(r.Events, func(e model.Event) bool { return hasCome(e.Time) })
	if next.IsZero() {
		s.marks = r.Marks
	}
	s.episodes = nil
	var unfinished []model.Episode
	for _, e := range r.Episodes {
		if hasCome(e.Fired) {
			s.episodes = append(s.episodes, e)
		}
		if e.Until.IsZero() || !hasCome(e.Until) {
			unfinished = append(unfinished, e)
		}
	}
	r.Episodes = unfinished
}

// cut splits a list before its first item that is not wanted.
func cut[T any](list []T, isWanted func(T) bool) (wanted, rest []T) {
	n := 0
	for n < len(list) && isWanted(list[n]) {
		n++
	}
	return list[:n], list[n:]
}

func (s *summary) isOfClip() bool { return !s.clip.To.IsZero() }

// leadsIn reports whether the chunk comes before a clip's range, and only sets its scene.
func (s *summary) leadsIn() bool { return s.isOfClip() && s.to < s.clip.From.UnixMilli() }

// span is the chunk's share of its recording's. A clip's is its range, wherever its samples fall.
func (s *summary) span() (from, to int64) {
	if s.isOfClip() {
		return s.clip.From.UnixMilli(), s.clip.To.UnixMilli()
	}
	return s.from, s.to
}
