package record

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/llmtop/llmtop/model"
)

// cursor reads one chunk's samples in order. Where its detail is missing, it goes on with the thinned samples.
type cursor struct {
	sample model.Sample

	file     *file
	chunk    *chunk
	handle   *os.File
	decoder  decoder
	unread   region
	part     uint32
	thinned  bool                 // it is reading those
	given    bool                 // sample is set
	detailed map[string]time.Time // the end of each target's last sample in detail
}

// openCursor returns nil if the chunk can no longer be read.
func (f *file) openCursor(c *chunk, thinned bool) *cursor {
	handle, replaced, err := f.open()
	if err != nil {
		if !errors.Is(err, fs.ErrNotExist) || f.header.folder == 0 { // a recorder deletes its old files
			f.report(fmt.Sprintf("%s can no longer be read: %v", f.name(), err))
		}
		return nil
	}
	if replaced {
		f.index(handle)
	}
	c = f.find(c)
	if c == nil {
		_ = handle.Close()
		return nil
	}
	cur := &cursor{file: f, chunk: c, handle: handle, decoder: decoder{cache: f.layouts}, unread: c.blocks, detailed: map[string]time.Time{}}
	detailIsGone := c.parts == 0 && !c.lost
	if thinned || detailIsGone {
		cur.turnToThinned() // if they are damaged, any detail stands in for them
	}
	return cur
}

func (c *cursor) close() { _ = c.handle.Close() }

func (c *cursor) turnToThinned() bool {
	payload, ok := c.chunk.thinnedPayload(c.handle)
	if ok {
		c.decoder, c.thinned = decoder{cache: c.file.layouts}, true
		c.decoder.feed(payload)
	} else {
		c.report("the thinned samples from %s to %s are damaged in %s")
	}
	return ok
}

// advance moves to the next sample, if there is one.
func (c *cursor) advance() bool {
	for {
		s, ok := c.decoder.next()
		switch {
		case ok && c.thinned && c.hasPassed(s):
		case ok:
			c.sample, c.given = s, true
			if !c.thinned {
				c.detailed[s.Target.ID] = s.End
			}
			return true
		case c.thinned:
			if c.decoder.records.broken {
				c.report("the thinned samples from %s to %s are damaged in %s")
			}
			return false
		case c.feedDetail():
		case c.part == c.chunk.parts && !c.decoder.records.broken && !c.chunk.lost:
			return false
		default:
			c.report("the detail from %s to %s is damaged in %s")
			if !c.turnToThinned() {
				return false
			}
		}
	}
}

// hasPassed reports whether the detail that was read already covers a thinned sample.
func (c *cursor) hasPassed(s model.Sample) bool {
	return c.given && s.End.Before(c.sample.End) || c.detailed[s.Target.ID].Equal(s.End)
}

func (c *cursor) feedDetail() bool {
	for c.part < c.chunk.parts && !c.decoder.records.broken {
		b, ok := c.unread.next(c.handle)
		ours := b.kind == detailBlock && b.chunk == c.chunk.number
		switch {
		case !ok, ours && b.part > c.part:
			return false
		case ours && b.part == c.part:
			c.part++
			c.decoder.feed(b.payload)
			return true
		}
	}
	return false
}

func (c *cursor) report(format string) {
	from := c.chunk.from
	if c.given {
		from = c.sample.End.UnixMilli()
	}
	c.file.reportAt(from, format, clock(from), clock(c.chunk.to), c.file.name())
}
