package main

import (
	"strings"
	"testing"
	"time"

	"github.com/llmtop/llmtop/model"
)

// allowance is the most that may go wrong in one view. Lower it when the rules get better.
type allowance struct {
	misses, falseAlarms int
	median, lingers     time.Duration
}

func TestTheRulesDoNoWorseOnTheRecordedIncidents(t *testing.T) {
	catalog, err := model.NewCatalog()
	if err != nil {
		t.Fatal(err)
	}
	all, err := load(catalog, "../../verdict/diagnose/testdata/incidents", "*")
	if err != nil {
		t.Fatal(err)
	}
	allowed := map[string]allowance{
		"1 s":  {misses: 1, median: 11 * time.Second, lingers: 20 * time.Second},
		"15 s": {misses: 5, falseAlarms: 3, median: 20 * time.Second, lingers: 45 * time.Second},
		"30 s": {misses: 40, falseAlarms: 8, median: 35 * time.Second, lingers: 75 * time.Second},
		"Late": {misses: 4, median: 8 * time.Second, lingers: 20 * time.Second},
	}
	for _, v := range views {
		t.Run(v.name, func(t *testing.T) {
			t.Parallel()
			var s score
			for _, in := range all {
				s.add(v.score(catalog, in, 3*time.Second))
			}
			got := allowance{misses: s.misses, falseAlarms: s.falseAlarms, median: s.median(), lingers: s.lingers}
			most := allowed[v.name]
			isWrong := got.misses > most.misses || got.falseAlarms > most.falseAlarms || s.repeats > 0
			isSlow := got.median > most.median || got.lingers > most.lingers || s.slow > 0
			if isWrong || isSlow {
				t.Errorf("got %+v, want at most %+v, with none slow or repeated:\n%s", got, most, strings.Join(s.notes, "\n"))
			}
			t.Logf("%+v", got)
		})
	}
}
