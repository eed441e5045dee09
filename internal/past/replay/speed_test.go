package replay

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/llmtop/llmtop/internal/past/record"
	"github.com/llmtop/llmtop/model"
)

// BenchmarkFrame plays the last minutes of a day's folder and of a month's, with a scrape every ten seconds.
func BenchmarkFrame(b *testing.B) {
	catalog := builtinCatalog(b)
	for _, days := range []int{1, 30} {
		end := days * 24 * 3600
		folder := recordDays(b, catalog, end)
		b.Run(fmt.Sprint(days, "d"), func(b *testing.B) {
			p := open(b, folder, catalog)
			p.Snapshot(model.Question{At: second(end)})
			for i := 0; b.Loop(); i++ {
				p.Snapshot(model.Question{At: second(end - 60 + i%60)})
				p.Interval()
			}
		})
	}
}

// recordDays records a server that restarts every hour.
func recordDays(b *testing.B, catalog *model.Catalog, end int) (folder string) {
	folder = b.TempDir()
	layout := model.NewLayout([]model.Series{{Name: "vllm:num_requests_running"}, {Name: "vllm:generation_tokens_total"}})
	for hour := 0; hour < end; hour += 3600 {
		err := record.WriteFile(filepath.Join(folder, fmt.Sprint(hour, ".llmtop")), catalog, func(yield func(model.Sample) bool) {
			for now := hour + 10; now <= hour+3600; now += 10 {
				yield(model.Sample{
					Target: model.Target{ID: "a"}, Start: second(now), End: second(now), Interval: 10 * time.Second,
					State: model.Up, Layout: layout, Values: []float64{1, float64(100 * ((now + 1800) % 3600))},
				})
			}
		})
		if err != nil {
			b.Fatal(err)
		}
	}
	return folder
}
