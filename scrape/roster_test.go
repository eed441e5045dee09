package scrape

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/llmtop/llmtop/model"
)

func TestAFinderThatFailsAgainAndAgainFailsOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := testPool(t, Options{})
		p.Find("finder", func(_ context.Context, update func([]Target, error)) {
			for range 6 {
				update([]Target{Target{}.WithAbout(model.Target{ID: "a"}).Gone("it was evicted")}, Despite(errors.New("no watch")))
			}
		})
		var mu sync.Mutex
		var got []string
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		p.Run(ctx, func(s model.Sample) {
			mu.Lock()
			defer mu.Unlock()
			got = append(got, s.Target.ID+" "+string(s.State)+": "+s.Cause)
		})
		slices.Sort(got)
		if want := []string{"a removed: it was evicted", "finder down: no watch"}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
