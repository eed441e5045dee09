package record

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// thinningFile is where a file's thinned copy is written before it takes the file's place.
const thinningFile = ".llmtop-thinning"

// ownFile is a finished file that this folder's recorder wrote.
type ownFile struct {
	began, newest int64 // newest is no earlier than its last sample
	size          int64
	thinned       bool
}

func (f *folder) listOwnFiles() error {
	entries, err := os.ReadDir(f.path)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if !entry.Type().IsRegular() || !strings.HasSuffix(entry.Name(), extension) {
			continue
		}
		if own, ok := f.identify(entry.Name()); ok {
			if n := len(f.older); n > 0 {
				f.older[n-1].newest = min(f.older[n-1].newest, own.began)
			}
			f.older = append(f.older, own)
		}
	}
	return nil
}

// identify goes by the header, which names the folder and the file. A copy under another name is thus the user's.
func (f *folder) identify(name string) (ownFile, bool) {
	handle, err := os.Open(filepath.Join(f.path, name))
	if err != nil {
		return ownFile{}, false
	}
	defer func() { _ = handle.Close() }()
	h, err := readHeader(handle, name)
	info, statErr := handle.Stat()
	if err != nil || statErr != nil || h.folder != f.id || fileName(h.began) != name {
		return ownFile{}, false
	}
	return ownFile{h.began, h.began + longestFile.Milliseconds(), info.Size(), h.thinned}, true
}

// keepLimits thins and deletes older files, oldest first, and leaves room for a new one.
func (f *folder) keepLimits(now int64) error {
	for len(f.older) > 0 && now-f.older[0].newest > f.Keep.Milliseconds() && f.deleteOldest() {
	}
	excess := 2*(f.MaxSize/filesALimit) - f.MaxSize // a file overshoots its share by its last blocks
	for _, own := range f.older {
		excess += own.size
	}
	for i := range f.older {
		own := &f.older[i]
		if !own.thinned && (excess > 0 || now-own.newest > f.FullDetail.Milliseconds()) {
			excess -= own.size
			if err := f.thin(own); err != nil {
				return err
			}
			excess += own.size
		}
	}
	for excess > 0 && len(f.older) > 0 {
		if excess -= f.older[0].size; !f.deleteOldest() {
			break
		}
	}
	return nil
}

// deleteOldest fails on Windows while a reader has the file open. The next rotation tries again.
func (f *folder) deleteOldest() bool {
	name := fileName(f.older[0].began)
	if _, stillOurs := f.identify(name); stillOurs && os.Remove(filepath.Join(f.path, name)) != nil {
		return false
	}
	f.older = f.older[1:]
	return true
}

// thin replaces a file, at one stroke, with a copy that has no detail blocks.
func (f *folder) thin(own *ownFile) error {
	name := fileName(own.began)
	if _, stillOurs := f.identify(name); !stillOurs {
		own.size, own.thinned = 0, true
		return nil
	}
	path, draft := filepath.Join(f.path, name), filepath.Join(f.path, thinningFile)
	if err := os.Remove(draft); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	out, err := createOutput(draft, header{thinned: true, folder: f.id, began: own.began})
	if err != nil {
		return err
	}
	if err := copyThinned(out, &file{path: path, catalog: f.Catalog, layouts: &layoutCache{}}); err != nil {
		out.discard()
		return err
	}
	if os.Rename(draft, path) == nil {
		own.size, own.thinned = out.size, true
		return nil
	}
	return os.Remove(draft) // as with deleting, the next rotation tries again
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
