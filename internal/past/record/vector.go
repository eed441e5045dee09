package record

import (
	"encoding/binary"
	"math"
)

// A vector is written as changes to an earlier one. Each begins with how many values to pass over, and one of these.
const (
	endOfVector = iota
	addToOne
	addToRun // a histogram's buckets are cumulative, so neighbours mostly rise alike
	flipBits

	changeBits = 2
)

// appendChanges writes what turns was into now.
func appendChanges(out []byte, was, now []float64) []byte {
	for i, done := 0, 0; i < len(now); {
		flipped := math.Float64bits(was[i]) ^ math.Float64bits(now[i])
		if flipped == 0 {
			i++
			continue
		}
		skipped, run := (i-done)<<changeBits, 1
		rise := wholeRise(was[i], now[i])
		for rise != 0 && i+run < len(now) && wholeRise(was[i+run], now[i+run]) == rise {
			run++
		}
		switch {
		case rise == 0:
			out = binary.AppendUvarint(appendCount(out, skipped|flipBits), flipped)
		case run == 1:
			out = binary.AppendVarint(appendCount(out, skipped|addToOne), rise)
		default:
			out = binary.AppendVarint(appendCount(appendCount(out, skipped|addToRun), run), rise)
		}
		i += run
		done = i
	}
	return append(out, endOfVector)
}

// wholeRise is the difference of two whole numbers. It is 0 where adding would not give now bit for bit.
func wholeRise(was, now float64) int64 {
	if !isWhole(was) || !isWhole(now) {
		return 0
	}
	return int64(now) - int64(was)
}

func isWhole(v float64) bool {
	return math.Abs(v) <= 1<<52 && math.Float64bits(float64(int64(v))) == math.Float64bits(v)
}

func (f *fields) applyChanges(values []float64) {
	for {
		head := f.unsigned()
		change, skipped := head&(1<<changeBits-1), head>>changeBits
		if change == endOfVector {
			return
		}
		if skipped >= uint64(len(values)) {
			f.fail()
			return
		}
		values = values[skipped:]
		run := 1
		switch change {
		case flipBits:
			values[0] = math.Float64frombits(math.Float64bits(values[0]) ^ f.unsigned())
		case addToOne:
			values[0] += float64(f.signed())
		case addToRun:
			run = f.upTo(len(values))
			rise := float64(f.signed())
			for i := range run {
				values[i] += rise
			}
		}
		values = values[run:]
	}
}
