package model

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// peakKeys says which figure of a board, as files write it, goes with which activity.
var peakKeys = map[string]struct {
	activity string
	scale    float64
}{
	"fp32": {"gpu_fp32_activity", 1e12}, "fp16": {"gpu_fp16_activity", 1e12}, "tensor": {"gpu_tensor_activity", 1e12}, "memory": {"gpu_dram_activity", 1e9},
}

// boardKey makes names comparable. Whole names are matched, since A10 is in A100 and H20 in H200.
func boardKey(name string) string {
	words := strings.Fields(strings.ReplaceAll(strings.ToLower(name), "-", " "))
	if len(words) > 1 && (words[0] == "nvidia" || words[0] == "amd") {
		words = words[1:]
	}
	return strings.TrimPrefix(strings.Join(words, " "), "tesla ")
}

func (l *engineLoader) board(name, n *yaml.Node) {
	peaks, read := map[string]float64{}, readers{}
	for key, peak := range peakKeys {
		read[key] = func(n *yaml.Node) { peaks[peak.activity] = l.positive(n) * peak.scale }
	}
	l.mapping(n, read)
	l.catalog.boards[boardKey(name.Value)] = peaks
}

// applyPeaks estimates throughputs from activities. A card that is cut into slices has no one peak.
func (r *reader) applyPeaks(f Figures, d *device) {
	for slot, field := range r.asked.fields {
		if field.ofPeak == "" || d.isSliced() {
			continue
		}
		peak := r.store.catalog.boards[boardKey(d.fact(nameFact))][field.ofPeak]
		if activity := f.reading(r.field(field.ofPeak)); peak > 0 && activity.status != Absent {
			f.readings[slot] = reading{status: activity.status, number: activity.number * peak, estimated: true}
		}
	}
}

func (d *device) isSliced() bool {
	return slices.ContainsFunc(d.views, func(v entityAt) bool { return v.shape.engine.sliced && len(v.shape.parts) > 0 })
}
