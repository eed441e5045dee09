package model

import (
	"reflect"
	"slices"
	"testing"
)

// FuzzExpression checks that an expression has the terms that its operator needs, whatever the blanks round it.
func FuzzExpression(f *testing.F) {
	for _, seed := range []string{`a:b{c="d",e!~'f|g'}@h? - i`, "(a + b) / (c - d?)", "a * b * c"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		e, err := parseExpression(text)
		if spaced, spacedErr := parseExpression(" " + text + "\n"); (err == nil) != (spacedErr == nil) || !reflect.DeepEqual(e, spaced) {
			t.Errorf("%+v (%v), but with blanks %+v (%v)", e, err, spaced, spacedErr)
		}
		broken := func(t term) bool { return t.name == "" || t.sign*t.sign != 1 }
		if err == nil && (len(e.left) == 0 || (e.operator == 0) != (len(e.right) == 0) || slices.ContainsFunc(slices.Concat(e.left, e.right), broken)) {
			t.Errorf("it is read as %+v", e)
		}
	})
}
