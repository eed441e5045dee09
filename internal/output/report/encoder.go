package report

import (
	"encoding/json"
	"math"
	"strconv"
)

// encoder writes JSON into one buffer. Unlike a map it keeps keys in order, and a frame of a big fleet stays cheap.
type encoder struct{ text []byte }

// next starts a member of an object, or with no key an item of an array.
func (e *encoder) next(key string) {
	if n := len(e.text); n > 0 && e.text[n-1] != '{' && e.text[n-1] != '[' {
		e.text = append(e.text, ',')
	}
	if key != "" {
		e.text = append(appendQuoted(e.text, key), ':')
	}
}

func (e *encoder) literal(key, text string) *encoder {
	e.next(key)
	e.text = append(e.text, text...)
	return e
}

func (e *encoder) null(key string) *encoder { return e.literal(key, "null") }

// string writes null for an empty text.
func (e *encoder) string(key, value string) *encoder {
	if value == "" {
		return e.null(key)
	}
	e.next(key)
	e.text = appendQuoted(e.text, value)
	return e
}

func (e *encoder) number(key string, value float64) *encoder {
	e.next(key)
	e.text = appendNumber(e.text, value)
	return e
}

func (e *encoder) count(key string, value int) *encoder { return e.number(key, float64(value)) }

func (e *encoder) object(key string, members func()) {
	e.literal(key, "{")
	members()
	e.text = append(e.text, '}')
}

func (e *encoder) array(key string, items func()) {
	e.literal(key, "[")
	items()
	e.text = append(e.text, ']')
}

func (e *encoder) strings(key string, values []string) {
	e.array(key, func() {
		for _, v := range values {
			e.string("", v)
		}
	})
}

func (e *encoder) numbers(key string, values ...float64) {
	e.array(key, func() {
		for _, v := range values {
			e.number("", v)
		}
	})
}

// objects writes an array with one object for each item.
func objects[T any](e *encoder, key string, items []T, members func(*T)) {
	e.array(key, func() {
		for i := range items {
			e.object("", func() { members(&items[i]) })
		}
	})
}

func appendQuoted(to []byte, text string) []byte {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			quoted, _ := json.Marshal(text) // a string always can be
			return append(to, quoted...)
		}
	}
	return append(append(append(to, '"'), text...), '"')
}

// appendNumber writes whole numbers in full and others to 12 digits, which hides the noise of arithmetic.
func appendNumber(to []byte, v float64) []byte {
	switch {
	case math.IsNaN(v) || math.IsInf(v, 0):
		return append(to, "null"...)
	case v == math.Trunc(v) && math.Abs(v) < 1e18:
		return strconv.AppendInt(to, int64(v), 10)
	}
	return strconv.AppendFloat(to, v, 'g', 12, 64)
}
