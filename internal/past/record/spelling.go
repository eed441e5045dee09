package record

import (
	"encoding/binary"
	"strings"
	"weak"

	"github.com/llmtop/llmtop/model"
)

// spelling is a layout as a chunk holds it. The layout itself takes many times the memory, and a page
// whose labels keep changing has a new one for each sample, so neither writer nor reader keeps those of a chunk.
type spelling struct {
	body   string
	series int
	memory int // that a reader needs to build it
}

// newSpelling copies the words only once, since they can take tens of megabytes.
func newSpelling(words []string, count int, series []byte) *spelling {
	var number []byte
	wordBytes := 0
	for _, word := range words {
		number = appendCount(number[:0], len(word))
		wordBytes += len(number) + len(word)
	}
	var body strings.Builder
	body.Grow(wordBytes + len(series) + 2*binary.MaxVarintLen64)
	body.Write(appendCount(number[:0], wordBytes))
	for _, word := range words {
		body.Write(appendCount(number[:0], len(word)))
		body.WriteString(word)
	}
	body.Write(appendCount(number[:0], count))
	body.Write(series)
	return &spelling{body: body.String(), series: count, memory: memoryOfLayout(body.Len(), wordBytes)}
}

// spelled is a sample that has a spelling in place of its Layout.
type spelled struct {
	model.Sample
	layout *spelling // nil if it had none
}

// speller spells each layout once.
type speller map[weak.Pointer[model.Layout]]*spelling

func (known speller) spell(s model.Sample) spelled {
	l := s.Layout
	if l == nil {
		return spelled{Sample: s}
	}
	key := weak.Make(l)
	if known[key] == nil {
		known[key] = encodeLayout(l)
	}
	s.Layout = nil
	return spelled{Sample: s, layout: known[key]}
}

func (known speller) bytes() (sum int) {
	for _, s := range known {
		sum += len(s.body)
	}
	return sum
}

func memoryOfLayout(bytes, wordBytes int) int {
	return memoryARecord + memoryAWordByte*wordBytes + memoryALayoutByte*(bytes-wordBytes)
}

// layoutRecord is a layout that a reader has come across.
type layoutRecord struct {
	body  []byte
	built weak.Pointer[model.Layout]
}

// build returns nil if the record is damaged.
func (r *layoutRecord) build(cache *layoutCache) *model.Layout {
	l := r.built.Value()
	if l == nil {
		l = cache.read(&fields{data: r.body})
		r.built = weak.Make(l)
	}
	return l
}
