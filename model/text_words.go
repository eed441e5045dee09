package model

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
)

// compareNatural orders texts with their numbers by value, so that gpu2 precedes gpu10.
func compareNatural(a, b string) int {
	// Skip the common prefix, but not into the number in which they may differ.
	skip := 0
	for i := 0; i < min(len(a), len(b)) && a[i] == b[i]; i++ {
		if !isDigit(a[i]) {
			skip = i + 1
		}
	}
	a, b = a[skip:], b[skip:]
	for a != "" && b != "" {
		// Compare two whole numbers, or else two characters.
		i, j := leadingDigits(a), leadingDigits(b)
		if i == 0 || j == 0 {
			i, j = 1, 1
		}
		x, y := withoutLeadingZeros(a[:i]), withoutLeadingZeros(b[:j])
		if order := cmp.Or(cmp.Compare(len(x), len(y)), strings.Compare(x, y)); order != 0 {
			return order
		}
		a, b = a[i:], b[j:]
	}
	return cmp.Compare(len(a), len(b))
}

func withoutLeadingZeros(number string) string {
	for len(number) > 1 && number[0] == '0' {
		number = number[1:]
	}
	return number
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func leadingDigits(text string) int {
	n := 0
	for n < len(text) && isDigit(text[n]) {
		n++
	}
	return n
}

// Suggest returns ` (did you mean "x"?)` for the known word nearest to a mistyped one, or nothing.
func Suggest(typed string, known []string) string {
	best := ""
	least := len(typed)/3 + 2 // a word this far away is no longer a likely typo
	for _, word := range known {
		distance := editDistance(strings.ToLower(typed), word)
		if len(typed) > 1 && strings.HasPrefix(word, typed) {
			distance = 1
		}
		if distance < least {
			best, least = word, distance
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf(" (did you mean %q?)", best)
}

// editDistance is the Levenshtein distance, worked out one row of its table at a time.
func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			replace := diagonal
			if a[i] != b[j] {
				replace++
			}
			diagonal = row[j+1]
			row[j+1] = min(replace, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}

const longestText = 400

// Printable makes a server's text safe to show: it is cut to a sane length, and
// control characters, direction overrides and broken UTF-8 become '?'.
func Printable(text string) string {
	if len(text) > longestText {
		text = strings.ToValidUTF8(text[:longestText], "") + "..."
	}
	return strings.Map(func(r rune) rune {
		if r == unicode.ReplacementChar || !unicode.IsGraphic(r) {
			return '?'
		}
		return r
	}, text)
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
