// Package jsonout writes the JSON that batch frames and reports have in common.
package jsonout

import (
	"encoding/json"
	"math"
	"strconv"
	"time"
)

// Encoder writes JSON into one buffer. Unlike a map it keeps keys in order, and a frame of a big fleet stays cheap.
type Encoder struct{ text []byte }

// Schema is the version of llmtop's JSON.
const Schema = 1

// Line returns one object and a newline. The bytes are good until the next call.
func (e *Encoder) Line(members func()) []byte {
	e.text = e.text[:0]
	e.Object("", members)
	e.text = append(e.text, '\n')
	return e.text
}

// next starts a member of an object, or with no key an item of an array.
func (e *Encoder) next(key string) {
	if n := len(e.text); n > 0 && e.text[n-1] != '{' && e.text[n-1] != '[' {
		e.text = append(e.text, ',')
	}
	if key != "" {
		e.text = append(appendQuoted(e.text, key), ':')
	}
}

func (e *Encoder) literal(key, text string) *Encoder {
	e.next(key)
	e.text = append(e.text, text...)
	return e
}

func (e *Encoder) Null(key string) *Encoder { return e.literal(key, "null") }

// String writes null for an empty text.
func (e *Encoder) String(key, value string) *Encoder {
	if value == "" {
		return e.Null(key)
	}
	return e.Quoted(key, value)
}

// Quoted writes a text even if it is empty.
func (e *Encoder) Quoted(key, value string) *Encoder {
	e.next(key)
	e.text = appendQuoted(e.text, value)
	return e
}

// Given writes a text only if there is one.
func (e *Encoder) Given(key, value string) *Encoder {
	if value == "" {
		return e
	}
	return e.Quoted(key, value)
}

func (e *Encoder) Bool(key string, value bool) *Encoder {
	return e.literal(key, strconv.FormatBool(value))
}

// Time writes null for the zero time.
func (e *Encoder) Time(key string, t time.Time) *Encoder {
	if t.IsZero() {
		return e.Null(key)
	}
	return e.Quoted(key, Timestamp(t))
}

// Timestamp is how JSON and CSV write a time.
func Timestamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }

func (e *Encoder) Number(key string, value float64) *Encoder {
	e.next(key)
	e.text = AppendNumber(e.text, value)
	return e
}

func (e *Encoder) Count(key string, value int) *Encoder { return e.Number(key, float64(value)) }

func (e *Encoder) Object(key string, members func()) {
	e.literal(key, "{")
	members()
	e.text = append(e.text, '}')
}

func (e *Encoder) Array(key string, items func()) {
	e.literal(key, "[")
	items()
	e.text = append(e.text, ']')
}

func (e *Encoder) Strings(key string, values []string) {
	e.Array(key, func() {
		for _, v := range values {
			e.String("", v)
		}
	})
}

func (e *Encoder) Numbers(key string, values ...float64) {
	e.Array(key, func() {
		for _, v := range values {
			e.Number("", v)
		}
	})
}

// Objects writes an array with one object for each item.
func Objects[T any](e *Encoder, key string, items []T, members func(*T)) {
	e.Array(key, func() {
		for i := range items {
			e.Object("", func() { members(&items[i]) })
		}
	})
}

func appendQuoted(to []byte, text string) []byte {
	for i := range len(text) {
		c := text[i]
		isPrintableASCII := ' ' <= c && c <= '~'
		if !isPrintableASCII || c == '"' || c == '\\' {
			quoted, _ := json.Marshal(text) // a string always can be
			return append(to, quoted...)
		}
	}
	return append(append(append(to, '"'), text...), '"')
}

// AppendNumber writes whole numbers in full and others to 12 digits, which hides the noise of arithmetic.
func AppendNumber(to []byte, v float64) []byte {
	switch {
	case math.IsNaN(v) || math.IsInf(v, 0):
		return append(to, "null"...)
	case v == math.Trunc(v) && math.Abs(v) < 1e18:
		return strconv.AppendInt(to, int64(v), 10)
	}
	return strconv.AppendFloat(to, v, 'g', 12, 64)
}
