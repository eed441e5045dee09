package scrape

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"
	"weak"
)

const (
	mostPageBytes    = 64 << 20
	firstBufferBytes = 128 << 10

	// So many pages at once may grow past smallPageBytes, and past twice their target's last good one. Any more are read later.
	growingPagesAtOnce = 48

	// A page that grows past this, and past twice its target's last good one, waits for one of
	// a few turns at a buffer of the full size. So many endless bodies cannot fill memory together.
	largePageBytes   = 1 << 20
	largePagesAtOnce = 2
)

var (
	pageBuffers  = sync.Pool{New: func() any { return new(make([]byte, 0, firstBufferBytes)) }}
	growingPages = make(chan struct{}, growingPagesAtOnce)
	largeBuffers = newLargeBuffers()
)

// newLargeBuffers returns the turns. Each passes on its buffer, unless that has been collected while nobody needed it.
func newLargeBuffers() chan weak.Pointer[[]byte] {
	turns := make(chan weak.Pointer[[]byte], largePagesAtOnce)
	for range largePagesAtOnce {
		turns <- weak.Pointer[[]byte]{}
	}
	return turns
}

// page is a body being read. It must be released.
type page struct {
	bytes    []byte
	path     string    // of the URL that it came from
	answered time.Time // when its header came
	unframed bool      // only the end of the connection marked its end
	saved    bool      // it came from a file
	usual    int       // the size of its target's last good page

	small, large *[]byte // the buffers that it has borrowed
	isGrowing    bool    // it has a place in growingPages
}

func (p *page) release() {
	if p.small != nil {
		pageBuffers.Put(p.small)
	}
	if p.isGrowing {
		<-growingPages
	}
	if p.large != nil {
		largeBuffers <- weak.Make(p.large)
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
	if p.small == nil && len(p.bytes) < firstBufferBytes {
		p.small = pageBuffers.Get().(*[]byte)
		p.bytes = append(*p.small, p.bytes...)
		return nil
	}
	if !p.isGrowing && len(p.bytes) >= max(smallPageBytes, 2*p.usual) {
		select {
		case growingPages <- struct{}{}:
			p.isGrowing = true
		default:
			return errTooManyLarge
		}
	}
	if len(p.bytes) < max(largePageBytes, 2*p.usual) {
		size := min(max(2*len(p.bytes), p.usual+p.usual/8, 4096), mostPageBytes+1)
		p.bytes = append(make([]byte, 0, size), p.bytes...)
		return nil
	}
	if p.large == nil {
		select {
		case buffer := <-largeBuffers:
			p.large = buffer.Value()
		case <-ctx.Done():
			return errTooManyLarge
		}
	}
	if p.large == nil {
		p.large = new(make([]byte, 0, mostPageBytes+1))
	}
	p.bytes = append(*p.large, p.bytes...)
	return nil
}
