package scrape

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/llmtop/llmtop/model"
)

// lineReader holds what is still to be read of a line of the text format.
type lineReader struct{ rest string }

// parseSeries reads name{label="value",...} and returns what follows it, without leading blanks.
func parseSeries(line string) (series model.Series, rest string, ok bool) {
	r := lineReader{line}
	series.Name = r.name()
	if r.skip('{') {
		for !r.skip('}') {
			name := r.name()
			switch {
			case name == "":
				return series, "", false
			case r.skip('='):
				value, ok := r.quoted()
				if !ok || slices.ContainsFunc(series.Labels, func(l model.Label) bool { return l.Name == name }) || len(series.Labels) == mostLabels {
					return series, "", false
				}
				series.Labels = append(series.Labels, model.Label{Name: name, Value: value})
			case series.Name == "":
				series.Name = name // a name with unusual characters stands inside the braces
			default:
				return series, "", false
			}
			if !r.skip(',') && !strings.HasPrefix(r.rest, "}") {
				return series, "", false
			}
		}
	}
	r.skipBlanks()
	return series, r.rest, series.Name != ""
}

const mostLabels = 256

func (r *lineReader) skipBlanks() {
	for r.rest != "" && (r.rest[0] == ' ' || r.rest[0] == '\t') {
		r.rest = r.rest[1:]
	}
}

func (r *lineReader) skip(c byte) bool {
	if r.skipBlanks(); r.rest == "" || r.rest[0] != c {
		return false
	}
	r.rest = r.rest[1:]
	return true
}

func (r *lineReader) name() string {
	if r.skipBlanks(); strings.HasPrefix(r.rest, `"`) {
		name, _ := r.quoted()
		return name
	}
	end := 0
	for ; end < len(r.rest); end++ {
		c := r.rest[end]
		if letter := 'a' <= c|0x20 && c|0x20 <= 'z'; !letter && c != '_' && c != ':' && (end == 0 || c < '0' || c > '9') {
			break
		}
	}
	name := r.rest[:end]
	r.rest = r.rest[end:]
	return name
}

var unescaper = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\n`, "\n")

func (r *lineReader) quoted() (text string, ok bool) {
	if !r.skip('"') {
		return "", false
	}
	escaped := false
	for i := 0; i < len(r.rest); i++ {
		switch r.rest[i] {
		case '\\':
			escaped = true
			i++
		case '"':
			if text, r.rest = r.rest[:i], r.rest[i+1:]; escaped {
				text = unescaper.Replace(text)
			}
			return text, true
		}
	}
	return "", false
}

// parseValue reads the end of a line: a number, then perhaps a timestamp, and an exemplar, which is not used.
func parseValue(text []byte) (value, milliseconds float64, ok bool) {
	if value, ok = parseNumber(text); ok {
		return value, 0, true
	}
	text, _, _ = bytes.Cut(text, []byte(" # "))
	text = bytes.TrimRight(text, " \t\r")
	if i := bytes.IndexAny(text, " \t"); i >= 0 {
		if milliseconds, ok = parseNumber(bytes.TrimLeft(text[i:], " \t")); !ok {
			return 0, 0, false
		}
		if text = text[:i]; milliseconds < 1e11 {
			milliseconds *= 1e3 // OpenMetrics writes seconds
		}
	}
	value, ok = parseNumber(text)
	return value, milliseconds, ok
}

// parseWhole reads a 123 or 123.0 that ends its line, which most values are, faster than ParseFloat does.
func parseWhole(text []byte) (value float64, end int, ok bool) {
	const exactDigits = 15
	var whole int64
	for ; end < len(text) && text[end]-'0' <= 9; end++ {
		whole = whole*10 + int64(text[end]-'0')
	}
	ok = 0 < end && end <= exactDigits
	if end+1 < len(text) && text[end] == '.' && text[end+1] == '0' {
		end += 2
	}
	return float64(whole), end, ok && end < len(text) && text[end] == '\n'
}

func parseNumber(text []byte) (float64, bool) {
	for _, c := range text {
		// Go's own forms (1_000, 0x1p4) are not the format's. Blanks are refused here because ParseFloat's error allocates.
		if c == '_' || c|0x20 == 'p' || c <= ' ' {
			return 0, false
		}
	}
	v, err := strconv.ParseFloat(string(text), 64)
	return v, err == nil
}
