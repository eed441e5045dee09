package monitor

import (
	"context"
	"slices"
	"time"

	"github.com/llmtop/llmtop/internal/verdict/alert"
	"github.com/llmtop/llmtop/internal/verdict/diagnose"
)

// ClearLeftovers sends a clearing for each alert that an earlier run left firing, once this run has seen that its
// finding is over. One that fires again is this run's to clear. It returns when none is left, or ctx ends.
func (m *Monitor) ClearLeftovers(ctx context.Context, left []alert.Alert, send func(alert.Alert)) {
	began := m.Now()
	for ticks := time.Tick(time.Second); len(left) > 0; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		interval := m.Interval()
		m.mu.Lock() // so that a clearing cannot overtake the same finding's next firing
		left = slices.DeleteFunc(left, func(a alert.Alert) bool {
			outlook := m.store.Outlook(a.Finding, m.Now().Sub(began), interval)
			if outlook == diagnose.Over {
				a.Firing, a.At = false, m.Now()
				send(a)
			}
			return outlook != diagnose.Undecided
		})
		m.mu.Unlock()
	}
}
