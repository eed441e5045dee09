package record

import (
	"math"
	"slices"
	"time"

	"github.com/llmtop/llmtop/internal/verdict/diagnose"
	"github.com/llmtop/llmtop/model"
)

const memoryAKeptSeries = 64 // in a sample that is not thinned, and in the span before it

// summariser works out each chunk's summary and thinned samples, for the writer, and for a reader that finds none.
type summariser struct {
	checks       *checkTexts
	latest       model.Sample // only its End, State and Interval
	thinner      thinner
	openEpisodes []model.Episode // as of the latest examination

	// These are of the open chunk.
	open      summary
	listed    map[model.Target]bool
	intervals map[time.Duration]int
	load      [3]mean
	memory    int
}

// mean leaves out what is not known.
type mean struct{ sum, count float64 }

func (m *mean) add(v float64) {
	if !math.IsNaN(v) {
		m.sum += v
		m.count++
	}
}

func newSummariser(checks *checkTexts) *summariser {
	s := &summariser{checks: checks, thinner: thinner{byID: map[string]*run{}}}
	s.nextChunk(time.Time{})
	return s
}

// newObserver diagnoses samples that come from no monitor.
func newObserver(catalog *model.Catalog) *diagnose.Store {
	return diagnose.New(model.NewBriefStore(catalog), catalog, diagnose.Options{})
}

func (s *summariser) add(o diagnose.Observation) {
	sample := asRead(o.Sample)
	end := sample.End.UnixMilli()
	if s.isEmpty() {
		s.open.from, s.open.to = end, end
	}
	s.notePause(sample)
	s.open.to = max(s.open.to, end)
	s.open.origin |= originOf(sample)
	s.intervals[sample.Interval]++
	if !s.listed[sample.Target] {
		s.listed[sample.Target] = true
		s.open.targets = append(s.open.targets, sample.Target)
	}
	s.open.events = append(s.open.events, o.Events...)
	s.memory += memoryARecord * len(o.Events)
	if e := o.Examination; e != nil {
		s.openEpisodes = e.Open
		s.open.episodes = append(s.open.episodes, e.Closed...)
		for i, v := range []float64{e.Running, e.Waiting, e.OutputRate} {
			s.load[i].add(v)
		}
	}
	// A finding comes from whichever sample begins a tick, and is no reason to keep that one.
	ownEvents := slices.DeleteFunc(slices.Clone(o.Events), func(e model.Event) bool { return e.Finding != "" })
	if s.thinner.add(sample, ownEvents) {
		s.memory += memoryARecord + memoryAKeptSeries*len(sample.Values)
	}
}

func (s *summariser) notePause(sample model.Sample) {
	before := s.latest
	if sample.End.Before(before.End) {
		return
	}
	s.latest = model.Sample{End: sample.End, State: sample.State, Interval: sample.Interval}
	pause := Pause{From: before.End, To: sample.End, IsLong: true}
	isLong := !before.End.IsZero() && pause.To.Sub(pause.From) > longestPause(max(sample.Interval, before.Interval))
	if isLong && (IsAnnouncement(sample) || !pause.IsWait(before.State, sample)) {
		s.open.pauses = append(s.open.pauses, pause)
	}
}

// asRead gives a sample the times that a reader will see: its end is a whole millisecond.
func asRead(s model.Sample) model.Sample {
	end := time.UnixMilli(s.End.UnixMilli())
	s.Start = s.Start.Add(end.Sub(s.End))
	s.End = end
	return s
}

func (s *summariser) isEmpty() bool { return len(s.open.targets) == 0 }

// summary describes the chunk so far.
func (s *summariser) summary() summary {
	out := s.open
	out.checks = s.checks
	out.interval = usual(s.intervals)
	out.episodes = slices.Concat(s.open.episodes, s.openEpisodes)
	out.listsEpisodes = true
	for i, m := range s.load {
		out.load[i] = m.sum / m.count
	}
	return out
}

// thinned returns the payload of the chunk's thinned samples so far. Next is when the next sample ends, or zero.
func (s *summariser) thinned(next time.Time) []byte {
	e := newEncoder()
	e.records = make([]byte, 0, s.thinner.speller.bytes()*9/8) // growing would copy large layouts again and again
	for _, sample := range s.thinner.samples(next) {
		e.add(sample)
	}
	return pack(e.records)
}

func (s *summariser) nextChunk(next time.Time) {
	s.open = summary{}
	s.listed = map[model.Target]bool{}
	s.intervals = map[time.Duration]int{}
	s.load = [3]mean{}
	s.memory = 0
	s.thinner.nextChunk(next)
}
