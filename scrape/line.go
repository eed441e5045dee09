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
	r := lineReader{rest: line}
	series.Name = r.name()
	if r.skip('{') && !r.labels(&series) {
		return series, "", false
	}
	r.skipBlanks()
	return series, r.rest, series.Name != ""
}

const mostLabels = 256

// labels reads up to the closing brace, and reports whether all was well formed.
func (r *lineReader) labels(series *model.Series) bool {
	for !r.skip('}') {
		name := r.name()
		switch {
		case name == "":
			return false
		case r.skip('='):
			value, ok := r.quoted()
			if !ok || hasLabel(series.Labels, name) || len(series.Labels) == mostLabels {
				return false
			}
			series.Labels = append(series.Labels, model.Label{Name: name, Value: value})
		case series.Name == "":
			series.Name = name // a name with unusual characters stands inside the braces
		default:
			return false
		}
		if !r.skip(',') && !strings.HasPrefix(r.rest, "}") {
			return false
		}
	}
	return true
}

func hasLabel(labels []model.Label, name string) bool {
	return slices.ContainsFunc(labels, func(l model.Label) bool { return l.Name == name })
}

func (r *lineReader) skipBlanks() {
	for r.rest != "" && (r.rest[0] == ' ' || r.rest[0] == '\t') {
		r.rest = r.rest[1:]
	}
}

// skip passes over blanks, and then over c if it comes next.
func (r *lineReader) skip(c byte) bool {
	r.skipBlanks()
	if r.rest == "" || r.rest[0] != c {
		return false
	}
	r.rest = r.rest[1:]
	return true
}

func (r *lineReader) name() string {
	r.skipBlanks()
	if strings.HasPrefix(r.rest, `"`) {
		name, _ := r.quoted()
		return name
	}
	if r.rest == "" || isDigit(r.rest[0]) {
		return ""
	}
	end := 0
	for end < len(r.rest) && isInName(r.rest[end]) {
		end++
	}
	name := r.rest[:end]
	r.rest = r.rest[end:]
	return name
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isInName(c byte) bool {
	isLetter := ('a' <= c && c <= 'z') || ('A' <= c && c <= 'Z')
	return isLetter || isDigit(c) || c == '_' || c == ':'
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
			text = r.rest[:i]
			r.rest = r.rest[i+1:]
			if escaped {
				text = unescaper.Replace(text)
			}
			return text, true
		}
	}
	return "", false
}

// parseValue reads the end of a line: a number, then perhaps a timestamp, and an exemplar, which is not used.
func parseValue(text []byte) (value, milliseconds float64, ok bool) {
	if alone, ok := parseNumber(text); ok {
		return alone, 0, true
	}
	text, _, _ = bytes.Cut(text, []byte(" # "))
	text = bytes.TrimRight(text, " \t\r")
	if blank := bytes.IndexAny(text, " \t"); blank >= 0 {
		milliseconds, ok = parseTimestamp(bytes.TrimLeft(text[blank:], " \t"))
		if !ok {
			return 0, 0, false
		}
		text = text[:blank]
	}
	value, ok = parseNumber(text)
	return value, milliseconds, ok
}

// parseTimestamp reads Prometheus's milliseconds or OpenMetrics' seconds, and tells them apart by their size.
func parseTimestamp(text []byte) (milliseconds float64, ok bool) {
	const leastMilliseconds = 1e11 // the year 1973; as seconds, the year 5138
	number, ok := parseNumber(text)
	if number < leastMilliseconds {
		return number * 1e3, ok
	}
	return number, ok
}

// parseWhole reads a 123 or 123.0 that ends its line, which most values are, faster than ParseFloat does.
func parseWhole(text []byte) (value float64, end int, ok bool) {
	const exactDigits = 15
	var whole int64
	for end < len(text) && isDigit(text[end]) {
		whole = whole*10 + int64(text[end]-'0')
		end++
	}
	isExact := 0 < end && end <= exactDigits
	if end+1 < len(text) && text[end] == '.' && text[end+1] == '0' {
		end += 2
	}
	endsLine := end < len(text) && text[end] == '\n'
	return float64(whole), end, isExact && endsLine
}

func parseNumber(text []byte) (float64, bool) {
	for _, c := range text {
		// Go's own forms (1_000, 0x1p4) are not the format's. Blanks are refused here because ParseFloat's error allocates.
		if c == '_' || c == 'p' || c == 'P' || c <= ' ' {
			return 0, false
		}
	}
	v, err := strconv.ParseFloat(string(text), 64)
	return v, err == nil
}
