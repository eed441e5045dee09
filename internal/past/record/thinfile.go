package record

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// thinningFile is where a file's thinned copy is written before it takes the file's place.
const thinningFile = ".llmtop-thinning"

// thinFile replaces one of the folder's files, at one stroke, with a copy that has no detail blocks.
func (f *folder) thinFile(h header) (size int64, err error) {
	path := filepath.Join(f.path, fileName(h.began))
	draft := filepath.Join(f.path, thinningFile)
	if err := os.Remove(draft); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, err
	}
	h.thinned = true
	out, err := createOutput(draft, h, noRoom)
	if err != nil {
		return 0, err
	}
	if err = copyThinned(out, f.reader(h.began)); err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		out.discard()
	}
	return out.size, err
}

// copyThinned keeps the chunks' numbers, so that a reader still knows of any that were lost.
func copyThinned(out *output, from *file) error {
	handle, _, err := from.open()
	if err != nil {
		return err
	}
	defer func() { _ = handle.Close() }()
	from.index(handle)
	for _, c := range from.chunks {
		thinned, intact := c.thinnedPayload(handle)
		if !intact {
			r := newRebuild(from, c.number, c.blocks.start)
			for b := range c.blocks.blocks(handle) {
				if b.chunk == c.number && b.kind == detailBlock {
					r.add(b)
				}
			}
			if r.summariser.isEmpty() {
				continue
			}
			thinned = r.summariser.thinned(time.Time{})
		}
		if err := out.endChunk(c.number, 0, thinned, from.packedSummary(handle, c)); err != nil {
			return err
		}
	}
	return out.close(from.expected)
}

// packedSummary prefers the file's own bytes, which may hold records of a later llmtop.
func (f *file) packedSummary(handle *os.File, c *chunk) []byte {
	if b, ok := (region{c.summaryAt, f.info.Size()}).first(handle); ok && c.summaryAt != 0 {
		_, packed := splitLinks(b.payload)
		return packed
	}
	return c.encode()
}
