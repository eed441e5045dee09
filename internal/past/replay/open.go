package replay

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"strings"

	"github.com/llmtop/llmtop/internal/past/record"
	"github.com/llmtop/llmtop/model"
)

// Open reads a recording, a folder of recordings, or a folder of saved pages. Its stores take budget bytes at most.
func Open(ctx context.Context, path string, catalog *model.Catalog, budget int) (*Player, error) {
	source, err := record.Open(path, catalog)
	if errors.Is(err, record.ErrNoRecordings) {
		pages, err := listPages(ctx, path, catalog)
		if err != nil {
			return nil, err
		}
		p, err := Import(ctx, path, samplesOf(ctx, pages), catalog, budget)
		if n := untimed(pages); err == nil && n > 0 {
			p.notes = []string{fmt.Sprintf("%d of the saved pages have the same time as the one before, and are left out; put a Unix time in each name, or list them in %s", n, indexName)}
		}
		return p, err
	}
	if err != nil {
		return nil, err
	}
	p := &Player{source: source, path: path, catalog: catalog, budget: budget, cleanUp: func() {}}
	if pages, _ := listPages(ctx, path, catalog); len(pages) > 0 { // a file, or a folder with none, gives an error
		p.notes = []string{fmt.Sprintf("%s holds a recording, so its %d saved pages are not read; move the recording out to read them", path, len(pages))}
	}
	return newPlayer(path, p)
}

// Import writes samples to a temporary recording and opens that, so that there is one kind of source.
func Import(ctx context.Context, name string, samples iter.Seq[model.Sample], catalog *model.Catalog, budget int) (*Player, error) {
	temporary, err := os.MkdirTemp("", "llmtop-")
	if err != nil {
		return nil, fmt.Errorf("%s is read through a temporary file: %w; set TMPDIR to a folder that can be written", name, err)
	}
	p := &Player{catalog: catalog, budget: budget, cleanUp: func() { _ = os.RemoveAll(temporary) }}
	path := filepath.Join(temporary, "imported.llmtop")
	if err = errors.Join(record.WriteFile(path, catalog, samples), ctx.Err()); err == nil {
		p.source, err = record.Open(path, catalog)
	}
	if err != nil {
		p.cleanUp()
		return nil, err
	}
	return newPlayer(name, p)
}

func newPlayer(name string, p *Player) (*Player, error) {
	if from, _ := p.source.Span(); from.IsZero() {
		defer p.Close()
		return nil, errors.New(strings.Join(append([]string{name + " holds no samples"}, p.source.Problems()...), "; "))
	}
	return p, nil
}
