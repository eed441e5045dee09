package inventory

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/llmtop/llmtop/scrape"
)

// Servers returns the targets that take requests. It waits for each finder's first list of them.
func (s *Inventory) Servers(ctx context.Context, patience time.Duration) ([]scrape.Target, error) {
	targets := slices.Clone(s.targets)
	for _, finder := range s.finders {
		found, err := firstFound(ctx, finder.find, patience)
		if err != nil {
			return nil, err
		}
		targets = append(targets, found...)
	}
	return slices.DeleteFunc(targets, func(t scrape.Target) bool { return !t.HasEndpoint() }), nil
}

// firstFound returns a finder's first list that has a server. The finder runs on until ctx ends, since its targets may rely on it.
func firstFound(ctx context.Context, find scrape.Finder, patience time.Duration) ([]scrape.Target, error) {
	type answer struct {
		targets []scrape.Target
		err     error
	}
	first := make(chan answer, 1)
	go find(ctx, func(targets []scrape.Target, err error) {
		if err == nil && !slices.ContainsFunc(targets, scrape.Target.HasEndpoint) {
			return
		}
		select {
		case first <- answer{targets, err}:
		default:
		}
	})
	select {
	case a := <-first:
		return a.targets, a.err
	case <-time.After(patience):
	case <-ctx.Done():
	}
	return nil, cmp.Or(ctx.Err(), errors.New("the target finds no running server; see what llmtop shows for it"))
}
