package record

import (
	"io"
	"slices"
	"time"

	"github.com/llmtop/llmtop/internal/verdict/diagnose"
	"github.com/llmtop/llmtop/model"
)

// rebuild works out the summary of a chunk that has none, block by block.
type rebuild struct {
	number     uint32
	start, end int64 // in the file
	parts      uint32
	thinned    []byte // its own, if they were found
	follows    bool   // another chunk
	lost       bool   // a detail block is missing, so those after it cannot be read

	decoder    decoder
	observer   *diagnose.Store
	summariser *summariser
	shown      bool // it is the last of the file's chunks
	changed    bool // since then
}

func newRebuild(f *file, number uint32, start int64) *rebuild {
	return &rebuild{
		number:     number,
		start:      start,
		decoder:    decoder{cache: f.layouts},
		observer:   newObserver(f.catalog),
		summariser: newSummariser(nil),
	}
}

func (f *file) isRebuilding(chunk uint32) bool { return f.tail != nil && f.tail.number == chunk }

// beginTail starts from the thinned samples of the chunk before, so that events and rates carry on from it.
func (f *file) beginTail(handle io.ReaderAt, first block) {
	r := newRebuild(f, first.chunk, first.offset)
	r.follows = len(f.chunks) > 0
	if r.follows {
		if payload, ok := f.chunks[len(f.chunks)-1].thinnedPayload(handle); ok {
			r.feed(&decoder{cache: f.layouts}, payload, nil)
			r.summariser.nextChunk(time.Time{})
		}
	}
	f.tail = r
}

// feed summarises a payload's samples, but for those that end no later than their targets have been seen.
func (r *rebuild) feed(d *decoder, payload []byte, seen map[string]time.Time) (tookAny bool) {
	d.feed(payload)
	for s, ok := d.next(); ok; s, ok = d.next() {
		if r.summariser.memory > mostMemory {
			d.records.fail()
		} else if s.End.After(seen[s.Target.ID]) || seen == nil {
			r.summariser.add(r.observer.Observe(s))
			tookAny = true
		}
	}
	return tookAny
}

func (r *rebuild) add(b block) {
	r.end, r.changed = b.end(), true
	switch {
	case b.kind == thinnedBlock:
		seen := map[string]time.Time{}
		for id, run := range r.summariser.thinner.byID {
			seen[id] = run.last.End
		}
		beyondDetail := r.feed(&decoder{cache: r.decoder.cache}, b.payload, seen)
		r.thinned, r.lost = b.payload, r.lost || beyondDetail && r.parts > 0
	case b.part == r.parts && !r.lost:
		r.feed(&r.decoder, b.payload, nil)
		r.parts, r.lost = r.parts+1, r.decoder.records.broken
	default:
		r.lost = true
	}
}

// showTail brings the chunk being rebuilt into the index, or up to date there.
func (f *file) showTail() {
	r := f.tail
	if r == nil || !r.changed || r.summariser.isEmpty() {
		return
	}
	c := &chunk{
		summary: r.summariser.summary(), number: r.number, parts: r.parts,
		blocks: region{r.start, r.end}, thinned: r.thinned, lost: r.lost,
	}
	c.checks = r.decoder.checks
	// It has too little of the past to know that a finding from before it had fired already.
	isOlder := func(began time.Time) bool {
		return r.follows && began.Before(time.UnixMilli(c.from).Add(diagnose.Tick))
	}
	c.events = slices.DeleteFunc(slices.Clone(c.events), func(e model.Event) bool { return e.Kind == model.Found && isOlder(e.Began()) })
	c.episodes = slices.DeleteFunc(c.episodes, func(e model.Episode) bool { return isOlder(e.Since) })
	if c.thinned == nil {
		c.thinned = r.summariser.thinned(time.Time{})
	}
	if r.shown {
		f.chunks = f.chunks[:len(f.chunks)-1]
	}
	f.expect(c.number, c.from)
	f.append(c)
	r.shown, r.changed = true, false
}

// dropTail forgets the chunk being rebuilt, because its own summary has come.
func (f *file) dropTail() {
	if f.tail.shown {
		f.chunks = f.chunks[:len(f.chunks)-1]
	}
	f.tail = nil
}

// endTail settles for the rebuilt summary, because another chunk has begun.
func (f *file) endTail() {
	f.showTail()
	if f.tail != nil && f.tail.shown {
		c := f.chunks[len(f.chunks)-1]
		f.admit(&c.summary, len(c.targets))
		if f.tail.thinned == nil {
			f.reportAt(c.to, "any samples after %s in that minute are lost to damage in %s", clock(c.to), f.name())
		} else {
			f.reportAt(c.from, "%s is damaged between %s and %s, where some detail may be missing", f.name(), clock(c.from), clock(c.to))
		}
	}
	f.tail = nil
}
