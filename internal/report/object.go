package report

import (
	"bytes"
	"encoding/json"
	"math"
	"strconv"
)

// object is a JSON object being written. Unlike a map it keeps its keys in order.
type object struct{ text []byte }

func (o *object) raw(key string, value []byte) *object {
	separator := byte(',')
	if len(o.text) == 0 {
		separator = '{'
	}
	o.text = append(append(append(append(o.text, separator), quote(key)...), ':'), value...)
	return o
}

func (o *object) close() []byte {
	if len(o.text) == 0 {
		return []byte("{}")
	}
	return append(o.text, '}')
}

var null = []byte("null")

// string writes null for an empty text.
func (o *object) string(key, value string) *object {
	if value == "" {
		return o.raw(key, null)
	}
	return o.raw(key, quote(value))
}

func (o *object) number(key string, value float64) *object {
	return o.raw(key, number(value))
}

func (o *object) count(key string, value int) *object { return o.number(key, float64(value)) }

func quote(text string) []byte {
	quoted, _ := json.Marshal(text) // a string always can be
	return quoted
}

// list writes an array, which is never null.
func list[T any](items []T, write func(T) []byte) []byte {
	written := make([][]byte, len(items))
	for i, item := range items {
		written[i] = write(item)
	}
	return append(append([]byte("["), bytes.Join(written, []byte(","))...), ']')
}

// number writes whole numbers in full and others to 12 digits, which hides the noise of arithmetic.
func number(v float64) []byte {
	switch {
	case math.IsNaN(v) || math.IsInf(v, 0):
		return null
	case v == math.Trunc(v) && math.Abs(v) < 1e18:
		return strconv.AppendInt(nil, int64(v), 10)
	}
	return strconv.AppendFloat(nil, v, 'g', 12, 64)
}
