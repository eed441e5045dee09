package record

import (
	"slices"
	"time"

	"github.com/llmtop/llmtop/internal/verdict/diagnose"
	"github.com/llmtop/llmtop/model"
)

const memoryAKeptSeries = 64 // in a sample that is not thinned, and in the span before it

// summariser works out each chunk's summary and thinned samples, for the writer, and for a reader that finds none.
type summariser struct {
	store     *diagnose.Store
	columns   []model.Column
	nextEvent int
	thinner   thinner

	open      summary
	listed    map[model.Target]bool
	intervals map[time.Duration]int
	memory    int
}

func newSummariser(o Options) *summariser {
	store := diagnose.New(model.NewBriefStore(o.Catalog), o.Catalog, diagnose.Options{Objectives: o.Objectives, Alerts: o.Alerts})
	s := &summariser{store: store, thinner: thinner{byID: map[string]*run{}}}
	for _, name := range []string{"running", "waiting", "output_tokens_per_second"} {
		s.columns = append(s.columns, o.Catalog.MustColumn(name))
	}
	s.nextChunk(time.Time{})
	return s
}

func (s *summariser) add(sample model.Sample) {
	end := sample.End.UnixMilli()
	sample.Start, sample.End = sample.Start.Add(-sample.End.Sub(time.UnixMilli(end))), time.UnixMilli(end) // as a reader will see it
	if s.isEmpty() {
		s.open.from, s.open.to = end, end
	}
	s.open.to = max(s.open.to, end)
	s.intervals[sample.Interval]++
	if !s.listed[sample.Target] {
		s.listed[sample.Target], s.open.targets = true, append(s.open.targets, sample.Target)
	}
	s.store.Add(sample)
	var events []model.Event
	events, s.nextEvent = s.store.Events(s.nextEvent)
	s.open.events = append(s.open.events, events...)
	s.memory += memoryARecord * len(events)
	// A finding comes from whichever sample begins a tick, and is no reason to keep that one.
	if s.thinner.add(sample, slices.DeleteFunc(events, func(e model.Event) bool { return e.Finding != "" })) {
		s.memory += memoryARecord + memoryAKeptSeries*len(sample.Values)
	}
}

func (s *summariser) isEmpty() bool { return len(s.open.targets) == 0 }

// summary describes the chunk so far.
func (s *summariser) summary() summary {
	out := s.open
	out.interval = usual(s.intervals)
	question := model.Question{At: time.UnixMilli(out.to), Range: time.Minute, Columns: s.columns}
	for i, line := range s.store.Chart(model.ChartQuestion{Question: question, Points: 1}).Lines {
		out.load[i] = line.Points[0]
	}
	return out
}

// thinned returns the payload of the chunk's thinned samples so far. Next is when the next sample ends, or zero.
func (s *summariser) thinned(next time.Time) []byte {
	e := newEncoder()
	for _, sample := range s.thinner.samples(next) {
		e.add(sample)
	}
	return pack(e.records)
}

func (s *summariser) nextChunk(next time.Time) {
	s.open, s.listed, s.intervals = summary{}, map[model.Target]bool{}, map[time.Duration]int{}
	s.memory = 0
	s.thinner.nextChunk(next)
}
