// Package record writes samples to recordings and reads them back. docs/recording-format.md describes the format.
package record

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"iter"
	"sync"

	"github.com/klauspost/compress/zstd"
)

type blockKind uint8

const (
	detailBlock blockKind = iota + 1
	thinnedBlock
	summaryBlock
	closingBlock
)

const (
	blockMark       = "\xf5LTb"
	blockHeaderSize = 25
	largestPayload  = 256 << 20 // packed or not
	searchWindow    = 64 << 10
)

var (
	le         = binary.LittleEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

func checksum(data []byte) uint32 { return crc32.Checksum(data, castagnoli) }

// block is the unit that is written at once, and that is either intact or lost.
type block struct {
	kind    blockKind
	chunk   uint32
	part    uint32 // a detail block's place in its chunk; in a summary, how many of those there are
	payload []byte
	offset  int64 // where it was read
}

func (b block) end() int64 { return b.offset + blockHeaderSize + int64(len(b.payload)) }

func (b block) appendTo(out []byte) []byte {
	start := len(out)
	out = append(append(out, blockMark...), byte(b.kind))
	for _, field := range []uint32{b.chunk, b.part, uint32(len(b.payload)), checksum(b.payload)} {
		out = le.AppendUint32(out, field)
	}
	return append(le.AppendUint32(out, checksum(out[start:])), b.payload...)
}

// region is a range of a file's bytes.
type region struct{ start, end int64 }

// first returns the intact block with which the region starts, if it does.
func (r region) first(file io.ReaderAt) (block, bool) {
	var head [blockHeaderSize]byte
	if r.start < 0 || r.end-r.start < blockHeaderSize {
		return block{}, false
	}
	if _, err := file.ReadAt(head[:], r.start); err != nil {
		return block{}, false
	}
	if string(head[:4]) != blockMark || checksum(head[:21]) != le.Uint32(head[21:]) {
		return block{}, false
	}
	length := int64(le.Uint32(head[13:]))
	if length > min(largestPayload, r.end-r.start-blockHeaderSize) {
		return block{}, false
	}
	b := block{
		kind:    blockKind(head[4]),
		chunk:   le.Uint32(head[5:]),
		part:    le.Uint32(head[9:]),
		payload: make([]byte, length),
		offset:  r.start,
	}
	_, err := file.ReadAt(b.payload, r.start+blockHeaderSize)
	return b, err == nil && checksum(b.payload) == le.Uint32(head[17:])
}

// next returns the region's next intact block, passing over damage, and moves the region's start behind it.
func (r *region) next(file io.ReaderAt) (block, bool) {
	b, ok := r.first(file)
	for at := r.start; !ok && at+blockHeaderSize <= r.end; at += searchWindow {
		for _, mark := range search(file, region{at, min(at+searchWindow, r.end)}, []byte(blockMark)) {
			b, ok = region{mark, r.end}.first(file)
			if ok {
				break
			}
		}
	}
	if ok {
		r.start = b.end()
	}
	return b, ok
}

func (r region) blocks(file io.ReaderAt) iter.Seq[block] {
	return func(yield func(block) bool) {
		for b, ok := r.next(file); ok && yield(b); {
			b, ok = r.next(file)
		}
	}
}

// lastSummary searches the region from its end.
func (r region) lastSummary(file io.ReaderAt) (block, bool) {
	for at := r.end; at > r.start; at -= searchWindow {
		found := search(file, region{max(at-searchWindow, r.start), at}, append([]byte(blockMark), byte(summaryBlock)))
		for i := len(found) - 1; i >= 0; i-- {
			if b, ok := (region{found[i], r.end}).first(file); ok {
				return b, true
			}
		}
	}
	return block{}, false
}

// search returns the offsets in a window at which mark begins.
func search(file io.ReaderAt, window region, mark []byte) (offsets []int64) {
	data := make([]byte, window.end-window.start+int64(len(mark))-1)
	n, _ := file.ReadAt(data, window.start) // what cannot be read is damage like any other
	for at := 0; ; at++ {
		i := bytes.Index(data[at:n], mark)
		if i < 0 {
			return offsets
		}
		at += i
		offsets = append(offsets, window.start+int64(at))
	}
}

// The constructors fail only on bad options.
var (
	packer = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderCRC(false), zstd.WithWindowSize(1<<20))
		return e
	})
	unpacker = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(largestPayload))
		return d
	})
)

func pack(records []byte) []byte { return packer().EncodeAll(records, nil) }

func unpack(payload []byte) fields {
	records, err := unpacker().DecodeAll(payload, nil)
	if err != nil {
		return fields{broken: true}
	}
	return fields{data: records}
}
