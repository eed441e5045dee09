package monitor

import (
	"cmp"
	"fmt"
	"time"

	"github.com/llmtop/llmtop/model"
)

// stateLog tells when a target stops or starts answering, for a run that has no screen.
type stateLog struct {
	write  func(line string)
	states map[string]model.State
}

func (l *stateLog) note(sample model.Sample) {
	id := sample.Target.ID
	was := cmp.Or(l.states[id], model.Up)
	l.states[id] = sample.State
	if sample.State == model.Removed && sample.Cause == "" {
		delete(l.states, id)
	}
	fails := sample.Cause != ""
	recovers := sample.State == model.Up && was != model.Starting
	if was == sample.State || (!fails && !recovers) {
		return
	}
	line := fmt.Sprintf("%s %s: %s", sample.End.Format(time.DateTime), id, sample.State)
	if fails {
		line += ": " + model.Printable(sample.Cause)
	}
	l.write(line)
}
