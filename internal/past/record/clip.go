package record

import (
	"iter"
	"time"

	"github.com/llmtop/llmtop/internal/verdict/diagnose"
	"github.com/llmtop/llmtop/model"
)

// WriteFile saves samples, which should be in order of End, as a new file. If it fails, it leaves none.
func WriteFile(path string, catalog *model.Catalog, samples iter.Seq[model.Sample]) error {
	return Clip{Samples: samples}.Write(path, catalog)
}

// Clip is a range of another recording.
type Clip struct {
	// Samples begins with a lead-in: those before From, which the first figures and findings of the range need.
	Samples iter.Seq[model.Sample]
	From    time.Time
	Checks  diagnose.Checks
	// Interval is that at which the samples were taken, which thinned ones do not tell. It may be 0.
	Interval time.Duration
	// Pauses are the source's. If they are not nil, the clip has no others.
	Pauses []Pause
	// Episodes are the range's, as its source knows them. With nil, they are found from the samples.
	Episodes []model.Episode
}

// Write saves the clip as a new file. If it fails, it leaves none.
func (c Clip) Write(path string, catalog *model.Catalog) error {
	w, err := createFile(path, c.Checks)
	if err != nil {
		return explain(path, err)
	}
	w.summariser.interval = c.Interval
	w.summariser.listsPauses = c.Pauses != nil
	if err = c.writeSamples(w, newObserver(catalog, c.Checks)); err == nil {
		err = w.close()
	}
	if err != nil {
		w.discard()
	}
	return explain(path, err)
}

func (c Clip) writeSamples(w *writer, observer *diagnose.Store) error {
	var examined time.Time
	pauses := c.Pauses
	for s := range c.Samples {
		if err := validate(s); err != nil {
			return err
		}
		leadsIn := s.End.Before(c.From)
		endsPause := len(pauses) > 0 && !pauses[0].To.After(s.End)
		// A new chunk has the episodes that a pause cut short end with the one before.
		if endsPause || (w.summariser.open.leadsIn && !leadsIn) {
			if err := w.closeChunk(s.End); err != nil {
				return err
			}
		}
		o := observer.Observe(s)
		if e := o.Examination; e != nil && c.Episodes != nil {
			e.Open, e.Closed = c.episodesBetween(examined, s.End)
			examined = s.End
		}
		if err := w.add(o); err != nil {
			return err
		}
		chunk := &w.summariser.open
		chunk.leadsIn = leadsIn
		for ; len(pauses) > 0 && !pauses[0].To.After(s.End); pauses = pauses[1:] {
			chunk.pauses = append(chunk.pauses, pauses[0])
		}
	}
	return nil
}

// episodesBetween returns those that are open at a time, and those that have closed since an earlier one.
func (c Clip) episodesBetween(since, at time.Time) (open, closed []model.Episode) {
	for _, e := range c.Episodes {
		switch {
		case e.IsOpenAt(at):
			e.Until = time.Time{}
			open = append(open, e)
		case e.Until.After(since) && !e.Until.After(at) && !e.CutShort: // a reader sees for itself where recording stopped
			closed = append(closed, e)
		}
	}
	return open, closed
}
