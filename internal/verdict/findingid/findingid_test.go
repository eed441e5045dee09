package findingid

import (
	"os"
	"regexp"
	"slices"
	"testing"
)

// A filter refuses a finding that All lacks.
func TestAllListsEveryID(t *testing.T) {
	source, err := os.ReadFile("findingid.go")
	if err != nil {
		t.Fatal(err)
	}
	var declared []string
	for _, match := range regexp.MustCompile(`(?m)^\t[A-Z]\w* += "(.*)"`).FindAllSubmatch(source, -1) {
		declared = append(declared, string(match[1]))
	}
	if !slices.Equal(slices.Sorted(slices.Values(declared)), slices.Sorted(slices.Values(All()))) {
		t.Errorf("All gives\n%q, want\n%q", All(), declared)
	}
}
