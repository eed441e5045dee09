package record

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"sort"
	"strings"
	"sync"
	"time"

	"github.com/llmtop/llmtop/model"
)

// view is all that is known of a source's files together. It is made anew only when they change, so
// that a question costs the same in a month's folder as in a day's. It never changes itself.
type view struct {
	chunks          []placed // in order of their first sample
	longestChunk    int64
	from, to        int64 // leaving out a clip's lead-in; both 0 while there is no sample
	interval        time.Duration
	targetRanks     map[string]int // in the order in which they were first seen
	events          []model.Event
	episodes        []model.Episode
	pauses          []Pause
	marks           []model.TimeMark
	checksThatFired func() checkTexts
	simulated       []*file // left out, since others are real
}

// placed is a chunk and its file.
type placed struct {
	*chunk
	file *file
}

func (s *Source) current() *view {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.view == nil {
		s.view = newView(s.files, s.catalog)
	}
	return s.view
}

func newView(files []*file, catalog *model.Catalog) *view {
	v := &view{targetRanks: map[string]int{}}
	files, v.simulated = withoutSimulated(files)
	files = slices.DeleteFunc(slices.Clone(files), func(f *file) bool { return len(f.chunks) == 0 })
	slices.SortStableFunc(files, func(a, b *file) int { return cmp.Compare(a.chunks[0].from, b.chunks[0].from) })
	for _, f := range files {
		for _, c := range f.chunks {
			v.chunks = append(v.chunks, placed{c, f})
			v.marks = append(v.marks, c.marks...)
		}
		for _, t := range f.targets {
			if _, known := v.targetRanks[t.ID]; !known {
				v.targetRanks[t.ID] = len(v.targetRanks)
			}
		}
	}
	byStart := func(a, b placed) int { return cmp.Compare(a.from, b.from) }
	if !slices.IsSortedFunc(v.chunks, byStart) {
		slices.SortStableFunc(v.chunks, byStart)
	}
	v.chunks = withoutLaterLeadIns(v.chunks)
	v.measure()
	v.pauses = pausesOf(v.chunks)
	v.events = eventsOf(v.chunks)
	v.checksThatFired = sync.OnceValue(func() checkTexts { return checksThatFired(v.chunks, catalog) })
	v.episodes = episodesOf(v.chunks)
	return v
}

// withoutLaterLeadIns keeps only the lead-in of the earliest clip. Another's would fill a gap, or repeat what is there.
func withoutLaterLeadIns(chunks []placed) []placed {
	i := slices.IndexFunc(chunks, func(c placed) bool { return !c.leadsIn() })
	if i < 0 {
		return nil
	}
	earliest := chunks[i].file
	return slices.DeleteFunc(chunks, func(c placed) bool { return c.leadsIn() && c.file != earliest })
}

// measure finds the span and the usual interval.
func (v *view) measure() {
	weights := map[time.Duration]int{}
	for _, c := range v.chunks {
		v.longestChunk = max(v.longestChunk, c.to-c.from)
		if c.leadsIn() {
			continue
		}
		weights[c.interval] += 1 + int(min(c.to-c.from, time.Minute.Milliseconds()))
		from, to := c.span()
		v.from = min(cmp.Or(v.from, from), from)
		v.to = max(v.to, to)
	}
	v.interval = usual(weights)
}

// eventsOf lists once what several recordings in a folder all tell of.
func eventsOf(chunks []placed) (all []model.Event) {
	listed := map[model.Event]bool{}
	for _, c := range chunks {
		for _, e := range c.events {
			if !listed[e] {
				listed[e] = true
				all = append(all, e)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b model.Event) int { return a.Time.Compare(b.Time) })
	return all
}

// begunBy counts the chunks whose first sample had ended by a time.
func (v *view) begunBy(at int64) int {
	return sort.Search(len(v.chunks), func(i int) bool { return v.chunks[i].from > at })
}

// chunksIn yields the chunks that have samples in (after, until], in order of their first.
func (v *view) chunksIn(after, until int64) iter.Seq[placed] {
	return func(yield func(placed) bool) {
		for _, c := range v.chunks[v.begunBy(after-v.longestChunk):] {
			if c.from > until {
				return
			}
			if c.to > after && !yield(c) {
				return
			}
		}
	}
}

// Span returns the ends of the first and the last sample, or a clip's range. Both are zero while there is none.
func (s *Source) Span() (from, to time.Time) {
	v := s.current()
	if v.to == 0 {
		return time.Time{}, time.Time{}
	}
	return time.UnixMilli(v.from), time.UnixMilli(v.to)
}

// LeadsIn reports whether there are samples before the Span, as a clip has.
func (s *Source) LeadsIn() bool {
	v := s.current()
	return len(v.chunks) > 0 && v.chunks[0].leadsIn()
}

// Interval returns the interval at which most of the recording was made, or 0 while it has no sample.
func (s *Source) Interval() time.Duration { return s.current().interval }

// Targets returns those that have samples in a range, in the order in which the whole recording first saw them.
func (s *Source) Targets(after, until time.Time) []model.Target {
	v := s.current()
	byID := map[string]model.Target{}
	var before []model.Target
	for c := range v.chunksIn(after.UnixMilli(), until.UnixMilli()) {
		if slices.Equal(c.targets, before) {
			continue
		}
		before = c.targets
		for _, t := range c.targets {
			byID[t.ID] = cmp.Or(byID[t.ID], t)
		}
	}
	return slices.SortedFunc(maps.Values(byID), func(a, b model.Target) int { return v.targetRanks[a.ID] - v.targetRanks[b.ID] })
}

// chunkAt returns the last chunk that had begun by a time, or else the first, or else an empty one.
func (v *view) chunkAt(at time.Time) *chunk {
	if len(v.chunks) == 0 {
		return &chunk{}
	}
	return v.chunks[max(v.begunBy(at.UnixMilli())-1, 0)].chunk
}

// IntervalAt returns the interval at which the recording was being made at a time, or last before it.
func (s *Source) IntervalAt(at time.Time) time.Duration { return s.current().chunkAt(at).interval }

// HasDetailAt is false where only the thinned samples are left.
func (s *Source) HasDetailAt(at time.Time) bool { return s.current().chunkAt(at).parts > 0 }

// TargetsAt counts the targets that were being recorded at a time, or last before it.
func (s *Source) TargetsAt(at time.Time) int { return len(s.current().chunkAt(at).targets) }

// ListsEpisodes reports whether Episodes has all that the recorder found at a time.
// It may not where the first release recorded, or where a summary is missing, as that of the minute under way is.
func (s *Source) ListsEpisodes(at time.Time) bool {
	c := s.current().chunkAt(at)
	return c.listsEpisodes && !c.isRebuilt()
}

// TargetOf returns the id of an instance's target, or nothing.
func (s *Source) TargetOf(instance string) string {
	ranks := s.current().targetRanks
	for id := instance; id != ""; id = id[:max(strings.LastIndex(id, "#"), 0)] {
		if _, known := ranks[id]; known {
			return id
		}
	}
	return ""
}

// Events returns what happened, oldest first. The caller must not change the list.
func (s *Source) Events() []model.Event { return s.current().events }

// Episodes returns the findings that were made while recording, in the order in which they fired. The caller must not change the list.
func (s *Source) Episodes() []model.Episode { return s.current().episodes }

// LastBefore returns the end of the last chunk that had ended before a time, or zero.
func (s *Source) LastBefore(at time.Time) time.Time {
	v := s.current()
	for _, c := range slices.Backward(v.chunks[:v.begunBy(at.UnixMilli())]) {
		if c.to < at.UnixMilli() {
			return time.UnixMilli(c.to)
		}
	}
	return time.Time{}
}

// samplesAMilli estimates how densely a chunk's detail lies.
func (c *chunk) samplesAMilli() float64 {
	interval := max(c.interval, time.Millisecond)
	if c.parts == 0 {
		interval = max(interval, time.Minute)
	}
	return float64(len(c.targets)) / float64(interval.Milliseconds())
}

// Cost estimates how many samples a range holds in detail. It stops counting at most.
func (s *Source) Cost(after, until time.Time, most int) int {
	from, to, samples := after.UnixMilli(), until.UnixMilli(), 0.0
	for c := range s.current().chunksIn(from, to) {
		samples += c.samplesAMilli() * float64(min(c.to, to)-max(c.from, from))
		if samples >= float64(most) {
			return most
		}
	}
	return int(samples)
}

// Activity returns each chunk's, oldest first.
func (s *Source) Activity() (all []Activity) {
	for _, c := range s.current().chunks {
		if !c.leadsIn() {
			all = append(all, Activity{
				From: time.UnixMilli(c.from), To: time.UnixMilli(c.to),
				Running: c.load[0], Waiting: c.load[1], OutputRate: c.load[2],
			})
		}
	}
	return all
}
