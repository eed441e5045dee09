package scrape

import (
	"bytes"
	"context"
)

// Parsing a page can take a hundred times its size in memory, and flattening JSON more still. So pages over
// these sizes take turns, and many bad servers fill neither memory nor the cores that the good ones need.
const (
	smallTextBytes     = 128 << 10
	smallDocumentBytes = 16 << 10
)

var parsingTurns = make(chan struct{}, 2)

// inTurn runs a function that parses a page, unless ctx ends first.
func inTurn(ctx context.Context, page []byte, parse func() error) error {
	if isSmall(page) {
		return parse()
	}
	select {
	case parsingTurns <- struct{}{}:
		defer func() { <-parsingTurns }()
		return parse()
	case <-ctx.Done():
		return ctx.Err()
	}
}

func isSmall(page []byte) bool {
	switch {
	case len(page) <= smallDocumentBytes:
		return true
	case len(page) > smallTextBytes:
		return false
	}
	return !looksLikeJSON(bytes.TrimLeft(inUTF8(page), whitespace))
}
