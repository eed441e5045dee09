package record

import (
	"bytes"
	"time"

	"github.com/llmtop/llmtop/model"
)

// decoder turns the records of one chunk back into samples.
type decoder struct {
	records fields
	cache   *layoutCache

	checks       *checkTexts
	tracks       []*track
	layouts      []layoutRecord
	end          int64
	memory       int
	means, peaks []float64
}

// feed gives the decoder its chunk's next payload, unless it is broken.
func (d *decoder) feed(payload []byte) {
	if !d.records.broken {
		d.records = unpack(payload)
	}
}

// next returns the payload's next sample, whose slices hold until the next call.
func (d *decoder) next() (model.Sample, bool) {
	for d.records.more() {
		t, body := d.records.record()
		switch t {
		case targetTag:
			d.memory += memoryARecord + len(body.data)
			d.tracks = append(d.tracks, &track{target: body.target()})
		case layoutTag:
			d.layouts = append(d.layouts, layoutRecord{body: bytes.Clone(body.data)})
			size := len(body.data)
			d.memory += memoryOfLayout(size, body.upTo(size))
		case checksTag:
			d.checks = body.checks()
		case sampleTag:
			if s := d.sample(&body); !body.broken {
				return s, true
			}
		}
		if body.broken || d.memory > mostMemory {
			d.records.fail()
		}
	}
	return model.Sample{}, false
}

func (d *decoder) sample(f *fields) model.Sample {
	number, flags, layout := f.upTo(len(d.tracks)-1), f.unsigned(), f.upTo(len(d.layouts))
	if f.broken {
		return model.Sample{}
	}
	t, step := d.tracks[number], f.signed()
	if d.end != 0 && d.end+step < d.end {
		f.fail()
	}
	d.end += step
	s := model.Sample{Target: t.target, End: time.UnixMilli(d.end), Transfer: time.Duration(f.signed()), Saved: flags&isSaved != 0}
	t.bytes += int(f.signed())
	if flags&hasStart != 0 {
		s.Start = s.End.Add(-time.Duration(f.signed()))
	}
	if flags&hasStatus != 0 {
		t.status = status{
			state:    model.State(f.name()),
			cause:    f.text(),
			interval: time.Duration(f.signed()),
			skipped:  int(f.signed()),
			scrapes:  int(f.signed()),
		}
	}
	s.State, s.Cause, s.Interval = t.status.state, t.status.cause, t.status.interval
	s.Bytes, s.Skipped, s.Scrapes = t.bytes, t.status.skipped, t.status.scrapes
	if layout > 0 {
		if layout != t.layout {
			t.built = d.layouts[layout-1].build(d.cache)
		}
		if t.built == nil {
			f.fail()
			return s
		}
		s.Layout = t.built
		d.memory += t.use(layout, len(s.Layout.Series()))
		d.vectors(f, flags, t, &s)
	}
	if !wellFormed(s) || d.memory > mostMemory {
		f.fail()
	}
	return s
}

func (d *decoder) vectors(f *fields, flags uint64, t *track, s *model.Sample) {
	changed := func(vector []float64) []float64 {
		f.applyChanges(vector)
		return vector
	}
	if flags&hasValues != 0 {
		s.Values = changed(t.values)
	}
	if flags&hasTimes != 0 {
		s.Times = changed(t.times)
	}
	if flags&hasMeans != 0 {
		d.means = changed(append(d.means[:0], t.values...))
		s.Means = d.means
	}
	if flags&hasPeaks != 0 {
		d.peaks = changed(append(d.peaks[:0], t.values...))
		s.Peaks = d.peaks
	}
}
