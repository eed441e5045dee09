package record

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/llmtop/llmtop/model"
)

// FuzzFile checks that however a file is damaged, what it plays was recorded, and comes in order.
func FuzzFile(f *testing.F) {
	recorded := steady(0, 100*time.Second, 20*time.Second, "a")
	data, err := os.ReadFile(save(f, recorded))
	check(f, err)
	f.Add(data)
	name := filepath.Join(f.TempDir(), "fuzz.llmtop")
	f.Fuzz(func(t *testing.T, data []byte) {
		source, err := openBytes(t, name, data)
		if err != nil {
			return
		}
		played := readAll(source, false)
		for _, s := range played {
			s.Interval = recorded[0].Interval // a thinned sample, which stands in for damaged ones, has a longer one
			if s.Scrapes == 0 && !slices.ContainsFunc(recorded, func(was model.Sample) bool { return sameSample(was, s) }) {
				t.Errorf("%+v was never recorded", s)
			}
		}
		if !slices.IsSortedFunc(played, byEnd) {
			t.Errorf("out of order: %+v", played)
		}
	})
}
