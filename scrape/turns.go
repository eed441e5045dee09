package scrape

import "context"

// Taking a page apart can need a hundred times its size, and a document can spell out more still. So those
// that are not small take turns, and many bad servers fill neither memory nor the cores that the good ones need.
const smallTextBytes, smallDocumentBytes = 128 << 10, 16 << 10

var parsingTurns = make(chan struct{}, 2)

// inTurn runs a function that takes a page apart, unless ctx ends first.
func inTurn(ctx context.Context, page []byte, parse func() error) error {
	if len(page) <= smallDocumentBytes || len(page) <= smallTextBytes && !looksLikeJSON(pageStart(page)) {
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
