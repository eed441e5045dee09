package replay

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/llmtop/llmtop/internal/record"
	"github.com/llmtop/llmtop/model"
)

// Open reads a recording, a folder of recordings, or a folder of saved pages. Its stores take budget bytes at most.
func Open(ctx context.Context, path string, catalog *model.Catalog, budget int) (*Player, error) {
	p := &Player{catalog: catalog, budget: budget, cleanUp: func() {}}
	var err error
	if p.source, err = record.Open(path, catalog); errors.Is(err, record.ErrNoRecordings) {
		err = p.importPages(ctx, path)
	}
	if err != nil {
		p.cleanUp()
		return nil, err
	}
	if from, _ := p.source.Span(); from.IsZero() {
		problems := errors.New("record for a few seconds first")
		for _, problem := range p.source.Problems() {
			problems = errors.New(problem)
		}
		p.Close()
		return nil, fmt.Errorf("%s holds no samples: %w", path, problems)
	}
	return p, nil
}

// importPages turns saved pages into a temporary recording, so that from there on there is one kind of source.
func (p *Player) importPages(ctx context.Context, folder string) error {
	pages, err := listPages(ctx, folder, p.catalog)
	if err != nil {
		return err
	}
	temporary, err := os.MkdirTemp("", "llmtop-")
	if err != nil {
		return fmt.Errorf("saved pages are read through a temporary file: %w; set TMPDIR to a folder that can be written", err)
	}
	p.cleanUp = func() { _ = os.RemoveAll(temporary) }
	path := filepath.Join(temporary, "pages.llmtop")
	if err := errors.Join(record.WriteFile(path, p.catalog, samplesOf(ctx, pages)), ctx.Err()); err != nil {
		return err
	}
	p.source, err = record.Open(path, p.catalog)
	return err
}
