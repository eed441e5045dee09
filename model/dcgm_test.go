package model_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
)

// counterLine matches a series of a counters file, even one that is commented out.
var counterLine = regexp.MustCompile(`(?m)^(?:# )?(DCGM_\w+), (?:gauge|counter), [^,]+$`)

func TestEachCountersFileTurnsOnEveryRowThatDCGMCanGive(t *testing.T) {
	for _, file := range []string{"counters-4.8.csv", "counters-4.9.csv"} {
		text, err := os.ReadFile("../deploy/dcgm/" + file)
		if err != nil {
			t.Fatal(err)
		}
		var page strings.Builder
		for _, match := range counterLine.FindAllStringSubmatch(string(text), -1) {
			fmt.Fprintf(&page, "%s{UUID=\"GPU-a\",modelName=\"NVIDIA H200\"} 1\n", match[1])
		}
		r := newRig(t, []string{"a"})
		r.servePage("a", page.String())
		r.scrapeAt(origin)
		gpu := r.snapshot().GPUs[0]
		checked := 0
		for _, field := range r.catalog.Fields() {
			given, _ := r.catalog.Gives(r.catalog.Engine("dcgm"), field)
			needsServer := field.Name == "gpu_tokens_per_joule"
			if !given || needsServer {
				continue
			}
			checked++
			if gpu.Value(r.catalog.MustColumn(field.Name)).Format(field.Unit) == "" {
				t.Errorf("%s does not turn on %s", file, field.Name)
			}
		}
		if checked == 0 {
			t.Error("DCGM gives no field")
		}
	}
}
