package main

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/llmtop/llmtop/model"
)

func TestLightTrafficGivesTheSaturatedRate(t *testing.T) {
	catalog, err := model.NewCatalog()
	if err != nil {
		t.Fatal(err)
	}
	for _, folder := range []string{"testdata/shaping", "testdata/held-out"} {
		trials, err := readTrials(catalog, folder)
		if err != nil {
			t.Fatal(err)
		}
		var errors []float64
		for _, trial := range trials {
			r := trial.run(catalog, time.Second)
			errors = append(errors, math.Abs(r.rateError()))
			isRight := r.holds() && r.width() <= 1.7 && string(r.capacity.LimitedBy) == r.limitedBy
			if !isRight || math.Abs(r.rateError()) > 0.2 || math.Abs(r.objectiveError) > 0.2 {
				t.Error(r)
			}
			if coarse := trial.run(catalog, 15*time.Second); !coarse.holds() || coarse.width() < r.width() {
				t.Error("every 15 s:", coarse)
			}
		}
		slices.Sort(errors)
		if median := errors[len(errors)/2]; median > 0.07 {
			t.Errorf("%s: the median error is %.0f%%", folder, 100*median)
		}
	}
}
