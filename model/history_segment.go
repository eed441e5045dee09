package model

import (
	"cmp"
	"math"
	"slices"
	"unsafe"
)

var unknown = math.NaN()

// isUnknown reports whether a number cannot be a reading. Every field is a
// finite amount of something, and servers write -1 or NaN for "off".
func isUnknown(v float64) bool { return math.IsNaN(v) || v < 0 || v > 1e30 }

// channel is one thing that steps keep a number for.
type channel struct {
	field     *Field
	part, row string
	low, high float64 // of a bucket
	quantile  float64 // of a percentile that the server reports
}

// channelTable gives each channel a small key, the same for every instance.
type channelTable struct {
	list   []channel
	keys   map[channel]uint32
	before int // how many there were before the page that is being planned
}

// Labels that keep changing must not fill memory. Rows and parts are refused first, and no one page may take all the room for buckets.
const mostChannels, mostDetailChannels, mostNewAPage = 200_000, 100_000, 20_000

func (t *channelTable) key(ch channel) (key uint32, ok bool) {
	if key, ok = t.keys[ch]; ok {
		return key, true
	}
	isDetail, isBucket := ch.part != "" || ch.row != "", ch.high > 0
	if isDetail && len(t.list) >= mostDetailChannels || isBucket && (len(t.list) >= mostChannels || len(t.list)-t.before >= mostNewAPage) {
		return 0, false
	}
	key = uint32(len(t.list))
	t.keys[ch], t.list = key, append(t.list, ch)
	return key, true
}

// status is what steps say of an instance besides its figures. They share one until it changes.
type status struct {
	state    State
	cause    string
	since    int64
	restarts int
	interval int64
	saved    bool
	shape    *shape // of the newest good sample; nil before the first
}

// step is what happened to an instance in a stretch of time: one scrape, or many merged.
// Times are Unix milliseconds. Cells are sorted by key, and an increase of 0 has no cell.
type step struct {
	*status
	start, end int64
	sampled    int64 // the end of the newest good sample
	covered    int64 // the time over which its increases were measured; 0 for a gap
	gauges     []gaugeCell
	sums       []sumCell
	buckets    []bucketCell
	// What was counted in a gap, since a restart or during a long silence. It is in no window, only in the totals of a period.
	inGap *step
}

type gaugeCell struct {
	key                 uint32
	samples, mean, peak float32
	last                float64
}

// sumCell is an increase, with a ratio's denominator or a distribution's count in over.
// For a rate, over is the time in which its counter could not be read.
type sumCell struct {
	key  uint32
	over float32
	sum  float64
}

type bucketCell struct {
	key                 uint32
	count, sum, squares float32
}

type cell[C any] interface {
	channelKey() uint32
	plus(later C) C
}

func (c gaugeCell) channelKey() uint32  { return c.key }
func (c sumCell) channelKey() uint32    { return c.key }
func (c bucketCell) channelKey() uint32 { return c.key }

func (c gaugeCell) plus(later gaugeCell) gaugeCell {
	if samples := c.samples + later.samples; samples > 0 {
		later.mean = (c.mean*c.samples + later.mean*later.samples) / samples
		later.samples, later.peak = samples, max(c.peak, later.peak)
	}
	return later
}

func (c sumCell) plus(later sumCell) sumCell {
	return sumCell{c.key, c.over + later.over, c.sum + later.sum}
}

func (c bucketCell) plus(later bucketCell) bucketCell {
	return bucketCell{c.key, c.count + later.count, c.sum + later.sum, c.squares + later.squares}
}

// packed returns a sorted copy of cells, with one for each key.
func packed[C cell[C]](cells []C) []C {
	slices.SortFunc(cells, func(a, b C) int { return cmp.Compare(a.channelKey(), b.channelKey()) })
	kept := cells[:0]
	for _, c := range cells {
		if n := len(kept); n > 0 && kept[n-1].channelKey() == c.channelKey() {
			kept[n-1] = kept[n-1].plus(c)
		} else {
			kept = append(kept, c)
		}
	}
	return append([]C(nil), kept...)
}

// mergeCells adds later to earlier, in place unless later has new keys.
func mergeCells[C cell[C]](earlier, later []C) []C {
	var added []C
	i := 0
	for _, c := range later {
		for i < len(earlier) && earlier[i].channelKey() < c.channelKey() {
			i++
		}
		if i < len(earlier) && earlier[i].channelKey() == c.channelKey() {
			earlier[i] = earlier[i].plus(c)
		} else {
			added = append(added, c)
		}
	}
	if len(added) == 0 {
		return earlier
	}
	return packed(append(added, earlier...))
}

// absorb extends the step by the one after it.
func (s *step) absorb(later *step) {
	if later.sampled > s.sampled {
		for i := range s.gauges {
			s.gauges[i].last = unknown // unless the later sample has it too
		}
	}
	s.status, s.end, s.sampled = later.status, later.end, later.sampled
	s.covered += later.covered
	if s.inGap == nil {
		s.inGap = later.inGap
	} else if later.inGap != nil {
		s.inGap.absorb(later.inGap)
	}
	s.gauges, s.sums, s.buckets = mergeCells(s.gauges, later.gauges), mergeCells(s.sums, later.sums), mergeCells(s.buckets, later.buckets)
}

// size is the memory that the step takes, with the spare room of the list that holds it.
func (s *step) size() int {
	if s == nil {
		return 0
	}
	return s.inGap.size() + int(unsafe.Sizeof(*s))*3/2 + cap(s.gauges)*int(unsafe.Sizeof(gaugeCell{})) +
		cap(s.sums)*int(unsafe.Sizeof(sumCell{})) + cap(s.buckets)*int(unsafe.Sizeof(bucketCell{}))
}
