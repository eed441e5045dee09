package record

import (
	"weak"

	"github.com/llmtop/llmtop/model"
)

const (
	largeLayout       = 1 << 20 // a smaller one is always recorded
	mostReplacedBytes = 32 << 20
	tooChangeable     = "its labels change faster than they can be recorded; look on the server for a label with endless values"
)

// backlog limits the memory of layouts that only the queue still holds, because their targets have gone on to others.
type backlog struct {
	latest map[string]weak.Pointer[model.Layout] // by target
	bytes  int                                   // since the writer last took the queue
}

// admit returns the sample to be queued: itself, or one that says why it is left out.
// Counters carry on, so the next page that is recorded makes up its totals.
func (b *backlog) admit(s model.Sample) model.Sample {
	id := s.Target.ID
	if s.State == model.Removed {
		delete(b.latest, id)
	}
	if s.Layout == nil {
		return s
	}
	layout := weak.Make(s.Layout)
	before, isKnown := b.latest[id]
	if isKnown && layout != before && s.Layout.Size() > largeLayout {
		if b.bytes > mostReplacedBytes {
			return model.Sample{Target: s.Target, Start: s.Start, End: s.End, Interval: s.Interval, State: model.Down, Cause: tooChangeable}
		}
		b.bytes += s.Layout.Size()
	}
	b.latest[id] = layout
	return s
}
