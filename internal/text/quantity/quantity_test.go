package quantity

import (
	"testing"
	"time"
)

func TestDurations(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"0": 0, "500ms": 500 * time.Millisecond, "1h30m": 90 * time.Minute, " 2s ": 2 * time.Second, "+1s": time.Second,
		"1d": Day, "1d12h": 36 * time.Hour, "0.5d": 12 * time.Hour, "2d0.5s": 2*Day + 500*time.Millisecond,
	} {
		if got, err := ParseDuration(text); got != want || err != nil {
			t.Errorf("%q gives %v, %v; want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"", "30", "d", "1dd", "1d2", "-1s", "1d-2h", "1M", "1h1d", "200000d", "106751d24h", "soon"} {
		if got, err := ParseDuration(text); err == nil {
			t.Errorf("%q gives %v, want an error", text, got)
		}
	}
}

func TestABareNumberIsSecondsInAFlag(t *testing.T) {
	for text, want := range map[string]time.Duration{"30": 30 * time.Second, "0.5": 500 * time.Millisecond, "1d12h": 36 * time.Hour} {
		if got, err := ParseSeconds(text); got != want || err != nil {
			t.Errorf("%q gives %v, %v; want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"NaN", "Inf", "-1", "1e300"} {
		if got, err := ParseSeconds(text); err == nil {
			t.Errorf("%q gives %v, want an error", text, got)
		}
	}
}

func TestSizes(t *testing.T) {
	for text, want := range map[string]float64{"512": 512, "64MiB": 64 << 20, "1.5 GB": 1.5e9, "2k": 2000, "1gib": 1 << 30} {
		if got, err := ParseSize(text); got != want || err != nil {
			t.Errorf("%q gives %v, %v; want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"", "big", "1.2.3M", "-1M"} {
		if got, err := ParseSize(text); err == nil {
			t.Errorf("%q gives %v, want an error", text, got)
		}
	}
}
