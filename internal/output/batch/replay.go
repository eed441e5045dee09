package batch

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/llmtop/llmtop/model"
)

// Recording is a source of the past.
type Recording interface {
	Interval() time.Duration
	Snapshot(model.Question) model.Snapshot
	NextSample() time.Time
}

// Replay writes a frame for each interval from one time to another, as fast as it can. The last is of the end itself.
// It fails if no frame had metrics from any target.
func (w *Writer) Replay(ctx context.Context, source Recording, s Schedule, from, to time.Time) error {
	const longestSilence = 5 * time.Minute // where nothing was recorded for longer, frames are left out
	q, interval := w.Complete(s.Question), source.Interval()
	anyMetrics := false
	for q.At = from; ctx.Err() == nil; q.At = q.At.Add(interval) {
		isLast := !q.At.Before(to)
		if isLast {
			q.At = to
		}
		snap := source.Snapshot(q)
		anyMetrics = anyMetrics || gaveMetrics(&snap)
		if err := w.Write(snap); err != nil {
			return fmt.Errorf("cannot write the output: %w", err)
		}
		if isLast || w.frames == s.Frames {
			break
		}
		if silence := source.NextSample().Sub(q.At); silence > longestSilence {
			q.At = q.At.Add((silence - 1).Truncate(interval))
		}
	}
	if !anyMetrics && ctx.Err() == nil {
		return errors.New("no target gave metrics in that range of the recording")
	}
	return nil
}
