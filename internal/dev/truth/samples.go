package truth

import (
	"fmt"
	"time"

	"github.com/llmtop/llmtop/internal/past/record"
	"github.com/llmtop/llmtop/model"
)

// Samples reads every scrape of a recording.
func Samples(catalog *model.Catalog, path string) (samples []model.Sample, err error) {
	source, err := record.Open(path, catalog)
	if err != nil {
		return nil, err
	}
	from, to := source.Span()
	for sample := range source.Samples(from.Add(-time.Second), to, false) {
		if !record.IsAnnouncement(sample) {
			samples = append(samples, record.Clone(sample))
		}
	}
	if len(samples) == 0 {
		return nil, fmt.Errorf("%s has no samples", path)
	}
	return samples, source.Close()
}
