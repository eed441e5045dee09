package model

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

// boardPeaks is the most that a GPU board can do, in FLOPS or bytes a second, by the name of the activity field that measures it.
type boardPeaks map[string]float64

// peakKeys are the keys of a board in an engine file, which gives TFLOPS and GB/s.
var peakKeys = map[string]struct {
	activity string
	scale    float64
}{
	"fp32":   {activity: "gpu_fp32_activity", scale: 1e12},
	"fp16":   {activity: "gpu_fp16_activity", scale: 1e12},
	"tensor": {activity: "gpu_tensor_activity", scale: 1e12},
	"memory": {activity: "gpu_dram_activity", scale: 1e9},
}

// boardKey drops a name's case, hyphens and maker. Whole keys are compared, since A10 is a prefix of A100 and H20 of H200.
func boardKey(name string) string {
	words := strings.Fields(strings.ReplaceAll(strings.ToLower(name), "-", " "))
	if len(words) > 1 && (words[0] == "nvidia" || words[0] == "amd") {
		words = words[1:]
	}
	return strings.TrimPrefix(strings.Join(words, " "), "tesla ")
}

// board reads one entry under `boards:`.
func (l *engineLoader) board(name, n *yaml.Node) {
	peaks := boardPeaks{}
	read := keyReaders{}
	for key, peak := range peakKeys {
		read[key] = func(n *yaml.Node) { peaks[peak.activity] = l.positive(n) * peak.scale }
	}
	read[migKey] = func(n *yaml.Node) { peaks[migKey] = l.positive(n) }
	l.mapping(n, read)
	l.catalog.boards[boardKey(name.Value)] = peaks
}

// boardPeak returns what a field would be on a board at an activity of 100%, or 0 if that is not known.
func (c *Catalog) boardPeak(board string, field *Field) float64 {
	return c.boards[boardKey(board)][field.ofActivity]
}

// migKey gives the size of a board's largest MIG profile: the 7 of 7g.80gb.
const migKey = "mig"

// boardMIGSize is 0 if that is not known.
func (c *Catalog) boardMIGSize(board string) float64 { return c.boards[boardKey(board)][migKey] }
