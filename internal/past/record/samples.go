package record

import (
	"iter"
	"slices"
	"time"

	"github.com/llmtop/llmtop/model"
)

// Chunks overlap where a sample came late, or where a folder holds several recordings of the same time.
const mostOverlappingChunks = 200

// Samples yields those that end in (after, until], in order of End. A sample's slices hold only until the next.
// It gives thinned samples if asked to, and wherever the detail has been thinned away or is damaged.
func (s *Source) Samples(after, until time.Time, thinned bool) iter.Seq[model.Sample] {
	return func(yield func(model.Sample) bool) {
		v := s.current()
		first := v.begunBy(after.UnixMilli() - v.longestChunk)
		m := merge{waiting: v.chunks[first:max(v.begunBy(until.UnixMilli()), first)], after: after.UnixMilli(), thinned: thinned}
		defer m.close()
		for {
			s.mu.Lock()
			sample, ok := m.next()
			s.mu.Unlock()
			if !ok || sample.End.After(until) {
				return
			}
			if sample.End.After(after) && !yield(sample) {
				return
			}
		}
	}
}

// merge interleaves chunks, and opens each only when its time has come.
type merge struct {
	waiting []placed
	after   int64 // chunks that had ended by then are passed over
	thinned bool
	open    []*cursor
	latest  *cursor // it gave the last sample, and has yet to move on
	end     time.Time
}

func (m *merge) next() (model.Sample, bool) {
	for {
		if c := m.latest; c != nil && !c.advance() {
			c.close()
			m.open = slices.DeleteFunc(m.open, func(o *cursor) bool { return o == c })
		}
		m.latest = m.earliest()
		if m.latest == nil {
			return model.Sample{}, false
		}
		if s := m.latest.sample; !s.End.Before(m.end) {
			m.end = s.End
			return s, true
		}
		c := m.latest
		c.file.reportAt(c.chunk.from, "samples near %s in %s are too far out of order to play", clock(c.chunk.from), c.file.name())
	}
}

func (m *merge) earliest() (first *cursor) {
	for {
		for _, c := range m.open {
			if first == nil || c.sample.End.Before(first.sample.End) {
				first = c
			}
		}
		if len(m.waiting) == 0 || len(m.open) == mostOverlappingChunks {
			return first
		}
		if first != nil && first.sample.End.UnixMilli() <= m.waiting[0].from {
			return first
		}
		next := m.waiting[0]
		m.waiting = m.waiting[1:]
		if next.to <= m.after {
			continue
		}
		c := next.file.openCursor(next.chunk, m.thinned)
		if c != nil && c.advance() {
			m.open = append(m.open, c)
		} else if c != nil {
			c.close()
		}
	}
}

func (m *merge) close() {
	for _, c := range m.open {
		c.close()
	}
}
