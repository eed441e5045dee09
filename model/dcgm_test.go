package model_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestEachCountersFileTurnsOnEveryRowThatDCGMCanGive(t *testing.T) {
	for _, file := range []string{"counters-4.8.csv", "counters-4.9.csv"} {
		text, err := os.ReadFile("../deploy/dcgm/" + file)
		if err != nil {
			t.Fatal(err)
		}
		var page strings.Builder
		for _, match := range regexp.MustCompile(`(?m)^(?:# )?(DCGM_\w+), (?:gauge|counter), [^,]+$`).FindAllStringSubmatch(string(text), -1) {
			fmt.Fprintf(&page, "%s{UUID=\"GPU-a\",modelName=\"NVIDIA H200\"} 1\n", match[1])
		}
		r := newRig(t, []string{"a"})
		r.servePage("a", page.String())
		r.scrapeAt(origin)
		gpu := r.snapshot().GPUs[0]
		for _, field := range r.catalog.Fields() {
			given, _ := r.catalog.Gives(r.catalog.Engine("dcgm"), field)
			if given && field.Name != "gpu_tokens_per_joule" && gpu.Value(r.catalog.MustColumn(field.Name)).Format(field.Unit) == "" {
				t.Errorf("%s does not turn on %s", file, field.Name)
			}
		}
	}
}
