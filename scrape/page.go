package scrape

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"
)

const (
	mostPageBytes  = 64 << 20
	smallPageBytes = 128 << 10

	// A page that grows past this, and past twice its target's last good one, waits for one of
	// a few turns at a buffer of the full size. So many endless bodies cannot fill memory together.
	largePageBytes   = 1 << 20
	largePagesAtOnce = 2
)

var (
	pageBuffers    = sync.Pool{New: func() any { return new(make([]byte, 0, smallPageBytes)) }}
	largeBuffers   = sync.Pool{New: func() any { return new(make([]byte, 0, mostPageBytes+1)) }}
	largePageTurns = make(chan struct{}, largePagesAtOnce)
)

// page is a body being read. It must be released.
type page struct {
	bytes    []byte
	path     string    // of the URL that it came from
	answered time.Time // when its header came
	unframed bool      // only the end of the connection marked its end
	saved    bool      // it came from a file
	usual    int       // the size of its target's last good page

	small, large *[]byte // the buffers that it has borrowed
}

func (p *page) release() {
	if p.small != nil {
		pageBuffers.Put(p.small)
	}
	if p.large != nil {
		largeBuffers.Put(p.large)
		<-largePageTurns
	}
}

// clear empties the page, for a reader that puts it together from several answers.
func (p *page) clear() {
	p.bytes = p.bytes[:0]
	p.unframed = false
}

// read replaces the page by a body of at most limit bytes.
func (p *page) read(ctx context.Context, body io.Reader, limit int) error {
	p.bytes = p.bytes[:0]
	for {
		if len(p.bytes) == cap(p.bytes) {
			if err := p.grow(ctx); err != nil {
				return err
			}
		}
		n, err := body.Read(p.bytes[len(p.bytes):cap(p.bytes)])
		p.bytes = p.bytes[:len(p.bytes)+n]
		switch {
		case len(p.bytes) > limit:
			return errTooLarge
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
	}
}

// grow moves the page to a larger buffer.
func (p *page) grow(ctx context.Context) error {
	// It gets a buffer only once there is a body, so that servers that are slow to answer hold none.
	if p.small == nil && len(p.bytes) < smallPageBytes {
		p.small = pageBuffers.Get().(*[]byte)
		p.bytes = append(*p.small, p.bytes...)
		return nil
	}
	if len(p.bytes) < max(largePageBytes, 2*p.usual) {
		size := max(2*len(p.bytes), p.usual+p.usual/8, 4096)
		p.bytes = append(make([]byte, 0, size), p.bytes...)
		return nil
	}
	if p.large == nil {
		select {
		case largePageTurns <- struct{}{}:
			p.large = largeBuffers.Get().(*[]byte)
		case <-ctx.Done():
			return errTooManyLarge
		}
	}
	p.bytes = append(*p.large, p.bytes...)
	return nil
}
