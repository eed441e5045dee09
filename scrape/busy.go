package scrape

import (
	"context"
	"time"

	"github.com/llmtop/llmtop/internal/text/neterr"
)

// isBusy reports whether a server whose page has timed out is alive.
// A health path can wait for the engine, as SGLang's does, so a path that never does is asked beside it.
func (s *scraper) isBusy(ctx context.Context) bool {
	const patience = 2 * time.Second
	health, light := s.lifePaths()
	if light == "" {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, min(s.pool.options.Timeout, patience))
	defer cancel()
	if health == "" {
		return s.ask(ctx, light) == nil
	}
	lightErr := make(chan error, 1)
	go func() { lightErr <- s.ask(ctx, light) }()
	err := s.ask(ctx, health)
	if !neterr.IsTimeout(err) { // a health path that answers has the last word
		cancel()
		<-lightErr
		return err == nil
	}
	return <-lightErr == nil
}

// lifePaths returns the engine's health path, and one that its web server answers by itself. Either may be empty.
func (s *scraper) lifePaths() (health, light string) {
	const models = "/v1/models"
	switch {
	case s.target.url == nil:
		return "", ""
	case s.server.isLlama:
		return s.pool.options.Catalog.Engine(llamaEngine).Health, "/props"
	// It has answered for /props, so it may be alive. /health is not safe to guess: LiteLLM's sends a request to every model.
	case s.engine == nil && s.server.notLlama:
		return "", models
	case s.engine == nil || s.engine.Health == "":
		return "", ""
	}
	return s.engine.Health, models
}

func (s *scraper) ask(ctx context.Context, path string) error {
	p := new(page)
	defer p.release()
	return s.fetch(ctx, sibling(s.target.url, path), p, mostPropsBytes)
}
