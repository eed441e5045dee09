package scrape

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/llmtop/llmtop/internal/text/neterr"
	"github.com/llmtop/llmtop/model"
)

// scraper takes the samples of one target, one at a time.
type scraper struct {
	*fetcher
	general    *fetcher // may be shared, and used by many goroutines
	pool       *Pool
	target     Target
	scanner    scanner
	engine     *model.Engine // of the latest page that was recognised
	doubted    *template     // of the last page, if it looked cut short; it is believed if it comes again
	usualBytes int
	bare       bool // nothing is added to the page
	extend     Extender

	server serverFacts
}

// A body that takes longer than this to follow its header would skew a rate.
const noticeableTransfer = 50 * time.Millisecond

// serverFacts is what has been found out about the server, so that it is not asked again until it restarts.
type serverFacts struct {
	pathSearch
	info              []byte // the series of the engine's info document; nil until it has been asked for
	notLlama, isLlama bool
	llamas            map[string]*llamaServer // by model behind a router, else ""
}

// scrape takes one sample. Its values hold until the next call. Rest is how long the server should be left alone.
func (s *scraper) scrape(ctx context.Context) (sample model.Sample, rest time.Duration) {
	o := &s.pool.options
	start := o.Now()
	limited, cancel := context.WithTimeout(ctx, o.Timeout)
	defer cancel()
	p := new(page)
	defer p.release()
	p.usual = s.usualBytes

	err := s.read(limited, p)
	sample = model.Sample{
		Target: s.target.about, Start: start, End: o.Now(), Interval: s.pool.Interval(),
		State: model.Up, Bytes: len(p.bytes), Saved: s.target.file != "",
	}
	if s.server.found != nil && s.target.transport == nil {
		sample.Target.URL = shownURL(s.server.found)
	}
	if err == nil {
		err = s.parse(ctx, p)
	}
	if err == nil && s.engine != nil && s.engine.Info != "" && s.server.info == nil && s.target.url != nil {
		s.server.info, s.scanner = s.readInfo(limited), scanner{}
		err = s.parse(ctx, p)
	}
	if err == nil {
		t := s.scanner.template
		sample.Layout, sample.Values, sample.Skipped = t.layout, s.scanner.values, t.skipped
		sample.Times, s.usualBytes = s.scanner.times, len(p.bytes)
		if transfer := sample.End.Sub(p.answered); !p.answered.IsZero() && transfer > noticeableTransfer {
			sample.Transfer = transfer
		}
		if s.extend != nil {
			sample = s.extend(ctx, sample)
		}
		return sample, 0
	}
	f := explain(err, o.Timeout)
	if neterr.IsTimeout(err) && s.healthy(ctx) {
		f = &failure{state: model.Slow, cause: "its metrics timed out after " + model.FormatSpan(o.Timeout) + " but its health check answers, so it is busy; raise --timeout"}
	}
	gone := isUnreached(err) || f.status == http.StatusBadGateway || f.status == http.StatusNotFound && s.server.found != nil
	if gone && (s.engine == nil || s.engine.Name == llamaEngine || s.server.found != nil || s.server.info != nil) {
		s.server = serverFacts{} // what comes up next may have other flags
	}
	sample.State, sample.Cause = f.state, f.cause
	return sample, f.rest
}

// disconnect closes the connections that only this scraper uses.
func (s *scraper) disconnect() {
	for _, f := range []*fetcher{s.fetcher, s.general} {
		if f != s.pool.fetcher {
			f.client.CloseIdleConnections()
		}
	}
}

// isUnreached reports whether a request never got to the server: the dial failed, or a transport of ssh:// or k8s:// said why.
func isUnreached(err error) bool {
	_, ofClient := errors.AsType[*url.Error](err)
	ofTransport := ofClient && isFailure(err) && !errors.Is(err, errRedirectLoop)
	return neterr.IsDial(err) || ofTransport
}

// probing limits a request for a path that may not be there, so that one that hangs leaves time for the page.
func (s *scraper) probing(ctx context.Context) (context.Context, context.CancelFunc) {
	const share = 4
	if s.server.isLlama {
		return ctx, func() {}
	}
	return context.WithTimeout(ctx, s.pool.options.Timeout/share)
}

func hasStatus(err error, statuses ...int) bool { return slices.Contains(statuses, statusOf(err)) }

// read fetches the target's page, with whatever its engine keeps elsewhere.
func (s *scraper) read(ctx context.Context, p *page) error {
	if s.target.pending != "" {
		return Failure(model.Pending, s.target.pending)
	}
	if s.target.file != "" {
		return s.readSaved(ctx, p)
	}
	if s.target.read != nil {
		text, err := s.target.read(ctx)
		p.bytes = append(p.bytes[:0], text...)
		switch _, worded := errors.AsType[*failure](err); {
		case err != nil && !worded:
			return Failure(model.Down, err.Error())
		case err == nil && len(text) == 0:
			return Failure(model.Removed, "") // a machine with no GPU is no trouble
		}
		return err
	}
	u := s.target.url
	if !isMetricsPath(u) {
		return s.fetch(ctx, u, p, mostPageBytes)
	}
	// This goes first: /metrics would wake a sleeping llama.cpp, and /props does not.
	if !s.server.notLlama {
		probe, cancel := s.probing(ctx)
		props, err := s.askProps(probe, u)
		cancel()
		s.server.isLlama = s.server.isLlama || props != nil
		switch {
		case isUnreached(err), err != nil && s.server.isLlama && !hasStatus(err, http.StatusBadRequest) && !hasStatus(err, http.StatusNotFound):
			return err
		case props != nil && props.Role == "router":
			return s.readRouter(ctx, p)
		case props != nil:
			return s.readLlama(ctx, u, props, p)
		case u.Query().Has("model") && hasStatus(err, http.StatusBadRequest):
			return errNotLoaded
		}
		s.server.notLlama = !hasStatus(err, http.StatusServiceUnavailable) && !neterr.IsTimeout(err) // it may be one that is loading
		s.server.isLlama = false
	}
	if err := s.findPage(ctx, p); err != nil {
		return err
	}
	if s.engine == nil || s.engine.Name == llamaEngine {
		return s.addSlots(ctx, u, p) // a proxy may pass on /slots and not /props
	}
	return nil
}

// readInfo returns the series of the engine's info document: none if it cannot be read, since the page is of use without.
func (s *scraper) readInfo(ctx context.Context) []byte {
	p := new(page)
	defer p.release()
	if s.fetch(ctx, sibling(s.target.url, s.engine.Info), p, mostPropsBytes) == nil {
		if text, err := flatten(p.bytes, s.pool.options.Catalog); err == nil && text != nil {
			return text
		}
	}
	return []byte{}
}

// healthy reports whether the engine's health path answers.
func (s *scraper) healthy(ctx context.Context) bool {
	const patience = 2 * time.Second
	if s.engine == nil || s.engine.Health == "" || s.target.url == nil {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, min(s.pool.options.Timeout, patience))
	defer cancel()
	p := new(page)
	defer p.release()
	return s.fetch(ctx, sibling(s.target.url, s.engine.Health), p, mostPropsBytes) == nil
}
