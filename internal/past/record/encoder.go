package record

import (
	"encoding/binary"
	"slices"
	"time"

	"github.com/llmtop/llmtop/model"
)

// What a sample's record holds.
const (
	hasStart = 1 << iota
	hasStatus
	hasValues
	hasTimes
	hasMeans
	hasPeaks
	isSaved
)

// A few packed bytes can unpack to much memory, so writer and reader both estimate what a chunk takes to decode.
// A reader gives up at mostMemory, and a writer starts a new chunk long before.
const (
	mostMemory        = 1 << 30
	memoryARecord     = 512
	memoryASeries     = 16
	memoryAWordByte   = 4  // in the texts of a layout
	memoryALayoutByte = 32 // in the rest of it
)

// status is the part of a sample that seldom differs from its target's last.
type status struct {
	state            model.State
	cause            string
	interval         time.Duration
	skipped, scrapes int
}

// track is what a target's next sample in a chunk is written against.
type track struct {
	number        int
	target        model.Target
	status        status
	bytes         int
	layout        int           // counted from 1
	built         *model.Layout // only a reader has it
	values, times []float64
}

// use starts the track's vectors from zero if the layout is another. It returns the memory that this takes.
func (t *track) use(layout, series int) (memory int) {
	if layout == t.layout {
		return 0
	}
	memory = memoryASeries * (series - len(t.values))
	t.layout, t.values, t.times = layout, make([]float64, series), make([]float64, series)
	return memory
}

// wellFormed reports whether a store can take the sample.
func wellFormed(s model.Sample) bool {
	series := 0
	if s.Layout != nil {
		series = len(s.Layout.Series())
	}
	fits := func(vector []float64, needed bool) bool { return len(vector) == series || vector == nil && !needed }
	up := s.State == model.Up
	thinned := up && s.Scrapes > 1
	if up && s.Layout == nil {
		return false
	}
	return fits(s.Values, up) && fits(s.Times, false) && fits(s.Means, thinned) && fits(s.Peaks, thinned)
}

// copyInto returns a copy of s that reuses the slices of spare.
func copyInto(spare, s model.Sample) model.Sample {
	reuse := func(buffer, vector []float64) []float64 {
		if len(vector) == 0 {
			return slices.Clone(vector)
		}
		return append(buffer[:0], vector...)
	}
	s.Values, s.Times = reuse(spare.Values, s.Values), reuse(spare.Times, s.Times)
	s.Means, s.Peaks = reuse(spare.Means, s.Means), reuse(spare.Peaks, s.Peaks)
	return s
}

// Clone copies a sample, whose slices are otherwise good only until the next.
func Clone(s model.Sample) model.Sample { return copyInto(model.Sample{}, s) }

func byEnd(a, b model.Sample) int { return a.End.Compare(b.End) }

// encoder turns the samples of one chunk into records.
type encoder struct {
	records      []byte
	memory       int
	firstLayouts int // bytes of the layouts that the targets began with, which any other chunk would need too

	tracks        map[model.Target]*track
	layouts       map[*spelling]int
	layoutsByBody map[string]int
	end           int64
	body          []byte
}

func newEncoder() *encoder {
	return &encoder{tracks: map[model.Target]*track{}, layouts: map[*spelling]int{}, layoutsByBody: map[string]int{}}
}

func (e *encoder) add(s spelled) {
	t := e.track(s.Target)
	before := len(e.records)
	layout := e.layout(s.layout)
	if t.layout == 0 {
		e.firstLayouts += len(e.records) - before
	}
	if layout > 0 {
		e.memory += t.use(layout, s.layout.series)
	}
	now := status{state: s.State, cause: s.Cause, interval: s.Interval, skipped: s.Skipped, scrapes: s.Scrapes}
	flags := flagIf(!s.Start.IsZero(), hasStart) | flagIf(now != t.status, hasStatus) | flagIf(s.Saved, isSaved)
	if layout > 0 {
		flags |= flagIf(s.Values != nil, hasValues) | flagIf(s.Times != nil, hasTimes) |
			flagIf(s.Means != nil, hasMeans) | flagIf(s.Peaks != nil, hasPeaks)
	}

	out := appendCount(binary.AppendUvarint(appendCount(e.body[:0], t.number), flags), layout)
	out = binary.AppendVarint(out, s.End.UnixMilli()-e.end)
	out = binary.AppendVarint(out, int64(s.Transfer))
	out = binary.AppendVarint(out, int64(s.Bytes-t.bytes))
	if flags&hasStart != 0 {
		out = binary.AppendVarint(out, int64(s.End.Sub(s.Start)))
	}
	if flags&hasStatus != 0 {
		out = appendText(appendText(out, string(s.State)), s.Cause)
		for _, n := range []int64{int64(s.Interval), int64(s.Skipped), int64(s.Scrapes)} {
			out = binary.AppendVarint(out, n)
		}
	}
	if flags&hasValues != 0 {
		out = appendChanges(out, t.values, s.Values)
		copy(t.values, s.Values)
	}
	if flags&hasTimes != 0 {
		out = appendChanges(out, t.times, s.Times)
		copy(t.times, s.Times)
	}
	if flags&hasMeans != 0 {
		out = appendChanges(out, t.values, s.Means)
	}
	if flags&hasPeaks != 0 {
		out = appendChanges(out, t.values, s.Peaks)
	}
	e.end, t.bytes, t.status = s.End.UnixMilli(), s.Bytes, now
	e.records, e.body = appendRecord(e.records, sampleTag, out), out
}

func (e *encoder) track(target model.Target) *track {
	t := e.tracks[target]
	if t == nil {
		t = &track{number: len(e.tracks)}
		e.tracks[target], e.records = t, appendTarget(e.records, target)
		e.memory += memoryARecord
	}
	return t
}

func (e *encoder) layout(l *spelling) int {
	if l == nil || e.layouts[l] > 0 {
		return e.layouts[l]
	}
	n := e.layoutsByBody[l.body]
	if n == 0 {
		n = len(e.layoutsByBody) + 1
		e.layoutsByBody[l.body] = n
		e.records = appendText(binary.AppendUvarint(e.records, uint64(layoutTag)), l.body)
		e.memory += l.memory
	}
	e.layouts[l] = n
	return n
}
