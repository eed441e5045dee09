package demo

import (
	"slices"
	"testing"

	"github.com/llmtop/llmtop/internal/sim"
)

func TestExportersComeAfterTheServers(t *testing.T) {
	fleet, err := Serve(t.Context(), sim.Options{Instances: 2, Seed: 1})
	if err != nil {
		t.Fatal(err)
	}
	if len(fleet.URLs) != 2 || len(fleet.ExporterURLs) != 2 {
		t.Errorf("servers %v, exporters %v", fleet.URLs, fleet.ExporterURLs)
	}
	targets, err := fleet.Targets()
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, target := range targets {
		names = append(names, target.ID())
	}
	if want := []string{"qwen-0", "qwen-1", "node-0-dcgm", "node-0-host"}; !slices.Equal(names, want) {
		t.Errorf("targets %v, want %v", names, want)
	}
}
