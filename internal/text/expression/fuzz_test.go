package expression_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/llmtop/llmtop/internal/text/expression"
)

// FuzzExpression checks that an expression has the terms that its operator needs, whatever the blanks round it.
func FuzzExpression(f *testing.F) {
	for _, seed := range []string{`a:b{c="d",e!~'f|g'}@h? - i`, "(a + b) / (c - d?)", "a * b * c"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		e, err := expression.Parse(text)
		spaced, spacedErr := expression.Parse(" " + text + "\n")
		if (err == nil) != (spacedErr == nil) || !reflect.DeepEqual(e, spaced) {
			t.Errorf("%+v (%v), but with blanks %+v (%v)", e, err, spaced, spacedErr)
		}
		if err != nil {
			return
		}
		hasItsSides := len(e.Left) > 0 && (e.Operator == expression.None) == (len(e.Right) == 0)
		isBroken := func(t expression.Term) bool { return t.Name == "" || t.Sign*t.Sign != 1 }
		if !hasItsSides || slices.ContainsFunc(slices.Concat(e.Left, e.Right), isBroken) {
			t.Errorf("it is read as %+v", e)
		}
	})
}
