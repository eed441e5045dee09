package chart

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/llmtop/llmtop/internal/screen/canvas"
)

func TestHeatmapTellsGapsFromQuietAndFewFromMany(t *testing.T) {
	heatmap := Heatmap{Columns: [][]float64{nil, {0, 0}, {100, 1}, {30, 0}}, Edges: []string{"0", "1s", "more"}}
	want := " more   . \n   1s  _#*\n          "
	if got := draw(Gutter+4, 3, true, heatmap.Draw); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestHistogramAddsUpBinsThatShareABar(t *testing.T) {
	histogram := Histogram{
		Counts: []float64{3, 5, 0, 4}, Edges: strings.Fields("a b c d e"),
		Label: func(value float64) string { return fmt.Sprint(value) },
	}
	if got := draw(Gutter+2, 3, true, histogram.Draw); !strings.HasPrefix(got, "    8 # \n    0 ##\n") {
		t.Errorf("got\n%s", got)
	}
}

func TestBinsDrawAtAnySizeWithAnyCounts(t *testing.T) {
	counts, edges := []float64{nan, math.Inf(1), -1, 1e300}, strings.Fields("a b c d e")
	for width := range 14 {
		for height := range 7 {
			c := canvas.New(width, height, false, canvas.Style{})
			Histogram{Counts: counts, Edges: edges, Label: func(float64) string { return "" }}.Draw(c)
			Heatmap{Columns: [][]float64{counts, nil}, Edges: edges}.Draw(c)
			Heatmap{Edges: edges}.Draw(c)
		}
	}
}
