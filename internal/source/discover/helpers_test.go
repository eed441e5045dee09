package discover

import (
	"slices"
	"strings"
	"testing"

	"github.com/llmtop/llmtop/scrape"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantURLs takes them without the usual scheme and path.
func wantURLs(t *testing.T, targets []scrape.Target, want ...string) {
	t.Helper()
	var got []string
	for _, target := range targets {
		got = append(got, strings.TrimSuffix(strings.TrimPrefix(target.About().URL, "http://"), "/metrics"))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// wantError also requires that it shows no password.
func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got error %v, want one with %q", err, words)
	}
}
