package diagnose

import (
	"slices"
	"strings"
	"testing"

	"github.com/llmtop/llmtop/model"
)

// FuzzAlert checks that a rule compares something, and that the text which a recording keeps of it is the same rule.
func FuzzAlert(f *testing.F) {
	for _, seed := range []string{"ttft.p95 > 2s for 1m", "fleet: waiting>100,kv_usage >= 90%", "state != up for 0"} {
		f.Add(seed)
	}
	catalog, err := model.NewCatalog()
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string) {
		a, err := ParseAlert(catalog, text)
		if err != nil || strings.HasSuffix(a.text, "...") {
			return
		}
		again, err := ParseAlert(catalog, a.text)
		if err != nil {
			t.Fatalf("%+v cannot be read again: %v", a, err)
		}
		isSound := a.rule.firesAfter >= 0 && len(a.filter.Columns()) > 0
		sameColumns := slices.Equal(again.filter.Columns(), a.filter.Columns())
		isSame := again.rule.firesAfter == a.rule.firesAfter && again.ofFleet == a.ofFleet && sameColumns
		if !isSound || !isSame {
			t.Errorf("%+v is read again as %+v", a, again)
		}
	})
}
