package scrape

import (
	"bytes"
	"context"
	"errors"
	"net"
	"strings"
	"time"

	"github.com/llmtop/llmtop/model"
)

// scraper takes the samples of one target, one at a time.
type scraper struct {
	pool    *Pool
	target  Target
	scanner scanner
	engine  *model.Engine // of the latest page that was recognised

	notLlama bool
	llama    llamaServer
	doubted  *template // of the last page, if it looked cut short; it is believed if it comes again
}

// scrape takes one sample. Its values hold until the next call. Rest is how long the server should be left alone.
func (s *scraper) scrape(ctx context.Context) (sample model.Sample, rest time.Duration) {
	o := &s.pool.options
	start := o.Now()
	limited, cancel := context.WithTimeout(ctx, o.Timeout)
	defer cancel()
	p := newPage()
	defer p.release()

	err := s.read(limited, p)
	sample = model.Sample{Target: s.target.about, Start: start, End: o.Now(), Interval: s.pool.Interval(), State: model.Up, Bytes: len(p.bytes)}
	if err == nil {
		err = s.parse(p)
	}
	if err == nil {
		t := s.scanner.template
		sample.Layout, sample.Values, sample.Skipped = t.layout, s.scanner.values, t.skipped
		return sample, 0
	}
	f := explain(err, o.Timeout)
	if isTimeout(err) && s.healthy(ctx) {
		f = &failure{state: model.Slow, cause: "its metrics timed out after " + model.FormatSpan(o.Timeout) + " but its health check answers, so it is busy; raise --timeout"}
	}
	if isDialError(err) && (s.engine == nil || s.engine.Name == llamaEngine) {
		s.notLlama, s.llama = false, llamaServer{} // what comes up next may have other flags
	}
	sample.State, sample.Cause = f.state, f.cause
	return sample, f.rest
}

func isDialError(err error) bool {
	operation, ok := errors.AsType[*net.OpError](err)
	return ok && operation.Op == "dial"
}

// read fetches the target's page, with whatever its engine keeps elsewhere.
func (s *scraper) read(ctx context.Context, p *page) error {
	u := s.target.url
	besideMetrics := strings.HasSuffix(strings.TrimSuffix(u.Path, "/"), metricsPath)
	var props *llamaProps
	var err error
	if besideMetrics && !s.notLlama {
		if props, err = s.askProps(ctx, u); err != nil {
			return err
		}
	}
	if props != nil && props.asleep() {
		p.bytes = props.appendSeries(p.bytes[:0])
		return nil
	}
	if err := s.pool.fetch(ctx, u, p, mostPageBytes); err != nil {
		return err
	}
	isLlama := props != nil || (s.engine == nil || s.engine.Name == llamaEngine) && lineValue(p.bytes, "llamacpp:requests_processing") != ""
	if !isLlama || !besideMetrics || lineValue(p.bytes, "llamacpp:requests_processing") == "" {
		return nil
	}
	if !bytes.HasSuffix(p.bytes, []byte("\n")) {
		if p.unframed {
			return errCutShort // llama.cpp ends every line
		}
		p.bytes = append(p.bytes, '\n')
	}
	if props != nil {
		p.bytes = props.appendSeries(p.bytes)
	}
	p.bytes, err = s.llama.appendSlots(ctx, s, u, p.bytes)
	return err
}

// parse reads a page into the scanner.
func (s *scraper) parse(p *page) error {
	text := bytes.TrimPrefix(p.bytes, []byte("\ufeff"))
	start := bytes.TrimLeft(text, " \t\r\n")
	isJSON := looksLikeJSON(start)
	if bytes.HasPrefix(start, []byte("<")) {
		return errHTML
	}
	if isJSON {
		var err error
		if text, err = flatten(nil, text, s.pool.options.Catalog); err != nil {
			return err
		}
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
	if !isJSON && before.template != nil && now != doubted && looksCut(now, before.template, p.unframed) {
		s.scanner, s.doubted = before, now
		return errCutShort
	}
	engine := s.pool.options.Catalog.Recognise(now.layout)
	switch {
	case engine != nil:
		s.engine, s.notLlama = engine, s.notLlama || engine.Name != llamaEngine
	case isJSON:
		s.scanner = scanner{}
		return errUnknownJSON
	case len(now.cuts) == 0 && now.skipped > 0:
		return errNoise
	}
	return nil
}

// looksLikeJSON tells a document from a page that starts with {"a.quoted.name"} 1.
func looksLikeJSON(start []byte) bool {
	if !bytes.HasPrefix(start, []byte("{")) {
		return bytes.HasPrefix(start, []byte("["))
	}
	line, _, _ := bytes.Cut(start[:min(len(start), 4096)], []byte("\n"))
	_, _, isSeries := parseSeries(string(line))
	return !isSeries
}

// looksCut spots a page that stops early although HTTP reported no fault, as when the connection's
// end is all that marks the body's. A last value that has lost digits would look like a reset.
func looksCut(now, before *template, unframed bool) bool {
	if len(now.cuts) == 0 || len(now.cuts) > len(before.cuts) || now == before {
		return false
	}
	endsInLine := !strings.HasSuffix(now.text, "\n")
	if unframed && endsInLine && strings.HasSuffix(before.text, "\n") {
		return true
	}
	return (unframed || endsInLine) && strings.HasPrefix(before.text, now.text)
}

// healthy reports whether the engine's health path answers.
func (s *scraper) healthy(ctx context.Context) bool {
	const patience = 2 * time.Second
	if s.engine == nil || s.engine.Health == "" {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, min(s.pool.options.Timeout, patience))
	defer cancel()
	return s.fetchJSON(ctx, sibling(s.target.url, s.engine.Health), mostPropsBytes, func([]byte) error { return nil }) == nil
}
