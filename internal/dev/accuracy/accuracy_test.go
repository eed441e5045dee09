package main

import (
	"math"
	"testing"
	"time"

	"github.com/llmtop/llmtop/model"
)

func newCatalog(t *testing.T) *model.Catalog {
	t.Helper()
	catalog, err := model.NewCatalog()
	if err != nil {
		t.Fatal(err)
	}
	return catalog
}

func TestSharpPercentilesAreNearerToTheClientsLog(t *testing.T) {
	catalog := newCatalog(t)
	for _, names := range [][]string{reference, heldOut} {
		var all []score
		for _, name := range names {
			s, err := scoreRecording(catalog, "testdata", name)
			if err != nil {
				t.Fatal(err)
			}
			all = append(all, s)
		}
		if ratio := meanOf(all).ratio(); math.IsNaN(ratio) || ratio > 0.4 {
			t.Errorf("on %v the error is %.2f of interpolation's, want at most 0.4", names, ratio)
		}
	}
}

func TestHeavyTrafficIsNoWorseThanInterpolation(t *testing.T) {
	catalog := newCatalog(t)
	for _, l := range latencies {
		s := simulation{latency: l, rate: 500, interval: time.Second}.score(catalog, 20, 2)
		sharp := s.sharp.over(s.windows).mean()
		limit := s.prometheus.over(s.windows).mean()
		if l.name == "Even" {
			limit = 0.02 // interpolation is exact here, but for chance
		}
		if math.IsNaN(sharp) || sharp > limit {
			t.Errorf("%s: the error is %.3f, want at most %.3f", l.name, sharp, limit)
		}
	}
}
