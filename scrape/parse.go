package scrape

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"github.com/llmtop/llmtop/internal/text/decode"
	"github.com/llmtop/llmtop/model"
)

// asText returns a page in the text format, whichever form it came in.
func asText(p *page, catalog *model.Catalog) (text []byte, wasDocument bool, err error) {
	text = decode.Text(p.bytes)
	start := bytes.TrimLeft(text, whitespace)
	switch {
	case bytes.HasPrefix(start, []byte("<")):
		return nil, false, errHTML
	case !looksLikeJSON(start):
		return text, false, nil
	case isProm2JSON(start):
		text, err = fromProm2JSON(start)
		return text, false, err
	}
	text, err = flatten(start, catalog)
	if p.path != "" || p.saved {
		text = appendLine(text, "llmtop_document", 1, model.Label{Name: "path", Value: p.path})
	}
	return text, true, err
}

const whitespace = " \t\r\n"

// looksLikeJSON tells a document from a page that starts with {"a.quoted.name"} 1.
func looksLikeJSON(start []byte) bool {
	if !bytes.HasPrefix(start, []byte("{")) {
		return bytes.HasPrefix(start, []byte("["))
	}
	line, _, _ := bytes.Cut(start[:min(len(start), 4096)], []byte("\n"))
	_, _, isSeries := parseSeries(string(line))
	return !isSeries
}

// parse reads a page into the scanner.
func (s *scraper) parse(ctx context.Context, p *page) error {
	if s.engine != nil && s.scanner.refill(p.bytes) {
		s.doubted = nil
		return nil
	}
	return inTurn(ctx, p.bytes, func() error { return s.parseAnew(p) })
}

// parseAnew reads a page that does not fit the template as it stands.
func (s *scraper) parseAnew(p *page) error {
	catalog := s.pool.options.Catalog
	text, wasDocument, err := asText(p, catalog)
	if err != nil {
		return err
	}
	if len(s.server.info) > 0 && len(text) > 0 {
		text = slices.Concat(s.server.info, text)
	}
	before := s.scanner
	if err := s.scanner.scan(text); err != nil {
		return err
	}
	now, doubted := s.scanner.template, s.doubted
	s.doubted = nil
	if now == before.template && s.engine != nil && len(now.cuts) > 0 {
		return nil
	}
	if !wasDocument && before.template != nil && looksCut(now, before.template, p.unframed, now == doubted) {
		s.scanner, s.doubted = before, now
		return errCutShort
	}
	switch engine := catalog.Recognise(now.layout); {
	case engine != nil:
		s.engine, s.server.triedFirst = engine, true
		s.server.notLlama = s.server.notLlama || engine.Name != llamaEngine
	case wasDocument:
		s.scanner = scanner{} // its keys could be anything, so they are not kept
		return s.server.unknownDocument(p)
	case len(now.cuts) == 0 && now.skipped > 0 && p.saved:
		return errSavedNoise
	case len(now.cuts) == 0 && now.skipped > 0:
		return errNoise
	}
	return nil
}

// looksCut spots a page that stops early although HTTP reported no fault, as when the connection's
// end is all that marks the body's. A last value that has lost digits would look like a reset.
// A page that comes again is believed, unless it stops within a line of the one before.
func looksCut(now, before *template, unframed, again bool) bool {
	if len(now.cuts) == 0 || len(now.cuts) > len(before.cuts) || now == before {
		return false
	}
	endsInLine := !strings.HasSuffix(now.text, "\n")
	if strings.HasPrefix(before.text, now.text) {
		return endsInLine && (unframed || !again) || unframed && !again
	}
	return unframed && endsInLine && !again && strings.HasSuffix(before.text, "\n")
}
