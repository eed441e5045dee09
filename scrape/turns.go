package scrape

import (
	"bytes"
	"context"

	"github.com/llmtop/llmtop/internal/text/decode"
)

// Taking a page apart can need a hundred times its size, and a document can spell out more still. So those
// that are not small take turns, and many bad servers fill neither memory nor the cores that the good ones need.
const (
	smallTextBytes     = 128 << 10
	smallDocumentBytes = 16 << 10
)

var parsingTurns = make(chan struct{}, 2)

// inTurn runs a function that takes a page apart, unless ctx ends first.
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
	return !looksLikeJSON(bytes.TrimLeft(decode.Text(page), whitespace))
}
