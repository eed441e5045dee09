package model

import (
	"cmp"
	"fmt"
	"strings"
)

// compareNatural orders texts with their numbers by value, so that gpu2 precedes gpu10.
func compareNatural(a, b string) int {
	alike := 0 // up to the start of the number in which they may differ
	for i := 0; i < min(len(a), len(b)) && a[i] == b[i]; i++ {
		if leadingDigits(a[i:i+1]) == 0 {
			alike = i + 1
		}
	}
	for a, b = a[alike:], b[alike:]; a != "" && b != ""; {
		i, j := leadingDigits(a), leadingDigits(b)
		if i == 0 || j == 0 {
			i, j = 1, 1
		}
		x, y := strings.TrimLeft(a[:i-1], "0")+a[i-1:i], strings.TrimLeft(b[:j-1], "0")+b[j-1:j]
		if order := cmp.Or(cmp.Compare(len(x), len(y)), strings.Compare(x, y)); order != 0 {
			return order
		}
		a, b = a[i:], b[j:]
	}
	return cmp.Compare(len(a), len(b))
}

func leadingDigits(text string) int {
	n := 0
	for n < len(text) && '0' <= text[n] && text[n] <= '9' {
		n++
	}
	return n
}

// Suggest returns ` (did you mean "x"?)` for the known word nearest to a mistyped one, or nothing.
func Suggest(typed string, known []string) string {
	best, least := "", len(typed)/3+2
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

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
