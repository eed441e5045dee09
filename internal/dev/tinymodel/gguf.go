package tinymodel

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
)

const (
	ggufVersion   = 3
	alignment     = 32
	float32Tensor = 0
	float32Bytes  = 4
)

// Types of metadata values.
const (
	uint32Type  = 4
	int32Type   = 5
	float32Type = 6
	stringType  = 8
	arrayType   = 9
)

type key struct {
	name  string
	value any
}

type tensor struct {
	name       string
	dimensions []int
	weight     func(index int) float32
}

func (t tensor) weights() int {
	count := 1
	for _, d := range t.dimensions {
		count *= d
	}
	return count
}

// writeGGUF holds one tensor in memory at a time.
func writeGGUF(w io.Writer, keys []key, tensors []tensor) error {
	e := &encoder{bytes: []byte("GGUF")}
	e.uint32(ggufVersion)
	e.uint64(len(tensors))
	e.uint64(len(keys))
	for _, k := range keys {
		e.string(k.name)
		e.value(k.value)
	}
	offset := 0
	for _, t := range tensors {
		e.string(t.name)
		e.uint32(uint32(len(t.dimensions)))
		for _, d := range t.dimensions {
			e.uint64(d)
		}
		e.uint32(float32Tensor)
		e.uint64(offset)
		offset += aligned(t.weights() * float32Bytes)
	}
	if err := e.flush(w); err != nil {
		return err
	}
	for _, t := range tensors {
		for i := range t.weights() {
			e.float32(t.weight(i))
		}
		if err := e.flush(w); err != nil {
			return err
		}
	}
	return nil
}

func aligned(size int) int { return (size + alignment - 1) / alignment * alignment }

// encoder collects one section of the file.
type encoder struct{ bytes []byte }

func (e *encoder) uint32(v uint32)   { e.bytes = binary.LittleEndian.AppendUint32(e.bytes, v) }
func (e *encoder) uint64(v int)      { e.bytes = binary.LittleEndian.AppendUint64(e.bytes, uint64(v)) }
func (e *encoder) int32(v int32)     { e.uint32(uint32(v)) }
func (e *encoder) float32(v float32) { e.uint32(math.Float32bits(v)) }

func (e *encoder) string(text string) {
	e.uint64(len(text))
	e.bytes = append(e.bytes, text...)
}

func (e *encoder) value(value any) {
	switch v := value.(type) {
	case uint32:
		e.uint32(uint32Type)
		e.uint32(v)
	case float32:
		e.uint32(float32Type)
		e.float32(v)
	case string:
		e.uint32(stringType)
		e.string(v)
	case []int32:
		encodeArray(e, int32Type, v, e.int32)
	case []float32:
		encodeArray(e, float32Type, v, e.float32)
	case []string:
		encodeArray(e, stringType, v, e.string)
	default:
		panic(fmt.Sprintf("no GGUF type for %T", value))
	}
}

func encodeArray[T any](e *encoder, elementType uint32, elements []T, encode func(T)) {
	e.uint32(arrayType)
	e.uint32(elementType)
	e.uint64(len(elements))
	for _, element := range elements {
		encode(element)
	}
}

// flush pads the section and writes it.
func (e *encoder) flush(w io.Writer) error {
	padding := make([]byte, aligned(len(e.bytes))-len(e.bytes))
	_, err := w.Write(append(e.bytes, padding...))
	e.bytes = e.bytes[:0]
	return err
}
