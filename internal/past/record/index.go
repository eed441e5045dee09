package record

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/llmtop/llmtop/model"
)

// chunk is what a reader remembers of one.
type chunk struct {
	summary
	number    uint32
	parts     uint32 // its detail blocks; 0 once they have been thinned away
	blocks    region // holds them
	thinnedAt int64
	summaryAt int64  // 0 if the summary had to be rebuilt
	thinned   []byte // in that case
	lost      bool   // and then, whether it had more detail than its parts
}

func (c *chunk) isRebuilt() bool { return c.summaryAt == 0 }

// file is the index of one recording. It holds no descriptor, so that a recorder can replace or delete the file.
type file struct {
	path    string
	catalog *model.Catalog
	layouts *layoutCache

	info     fs.FileInfo
	header   header
	chunks   []*chunk
	targets  []model.Target // of all chunks
	listed   map[model.Target]bool
	read     int64    // the end of the last intact block
	tail     *rebuild // of the last chunk, while it has no summary
	expected uint32   // the number of the next chunk
	admitted int
	closed   bool
	writing  bool
	problems []problem

	peeked    int // how many chunks have been searched for a page
	firstPage origin
}

// open opens the file. If it has been replaced, the index starts afresh.
func (f *file) open() (handle *os.File, replaced bool, err error) {
	handle, err = os.Open(f.path)
	if err != nil {
		return nil, false, err
	}
	var h header
	info, err := handle.Stat()
	if err == nil {
		h, err = readHeader(handle, f.path)
	}
	if err != nil {
		_ = handle.Close()
		return nil, false, err
	}
	isSameFile := f.info != nil && os.SameFile(f.info, info) && h == f.header
	replaced = !isSameFile || info.Size() < f.info.Size()
	if replaced {
		*f = file{path: f.path, catalog: f.catalog, layouts: f.layouts, header: h, listed: map[model.Target]bool{}, read: headerSize}
		if h.damaged {
			f.read = 0
			f.report(fmt.Sprintf("the header of %s is damaged", f.name()))
		}
	}
	f.info = info
	return handle, replaced, nil
}

// refresh indexes what has been written since the last time.
func (f *file) refresh() error {
	handle, _, err := f.open()
	if err != nil {
		return err
	}
	defer func() { _ = handle.Close() }()
	f.index(handle)
	return nil
}

func (f *file) index(handle *os.File) {
	f.writing = isLocked(handle)
	if info, err := handle.Stat(); err == nil {
		f.info = info // so that a recorder that has just let go is seen to have finished
	}
	unread := region{f.read, f.info.Size()}
	for _, c := range f.summaries(handle, unread) {
		if c.number != f.expected && !f.isRebuilding(c.number) {
			f.scan(handle, region{f.read, c.summaryAt})
		}
		if f.isRebuilding(c.number) {
			f.read = f.tail.start
			f.dropTail()
		}
		f.endTail()
		f.expect(c.number, c.from)
		c.blocks, f.read = region{f.read, c.summaryAt}, c.blocks.end
		f.append(c)
	}
	f.scan(handle, region{f.read, unread.end})
}

// summaries follows the links back from a region's last summary, and searches where one is broken.
// Each chunk's blocks end, for now, where its summary does.
func (f *file) summaries(handle io.ReaderAt, r region) (found []*chunk) {
	next := &chunk{} // in the file, so the one read before
	var nextEpisodes []model.Episode
	for b, ok := r.lastSummary(handle); ok; {
		back, packed := splitLinks(b.payload)
		if s, intact := decodeSummary(packed); intact {
			c := &chunk{
				summary: s, number: b.chunk, parts: b.part, blocks: region{end: b.end()},
				thinnedAt: b.offset - back.thinned, summaryAt: b.offset,
			}
			newTargets := len(c.targets)
			if slices.Equal(c.targets, next.targets) {
				c.targets, newTargets = next.targets, 0
			}
			c.dropSuperseded(nextEpisodes)
			next, nextEpisodes = c, s.episodes
			f.admit(&c.summary, newTargets)
			found = append(found, c)
		}
		r.end = b.offset
		b, ok = region{max(b.offset-back.previous, r.start), r.end}.first(handle)
		if !ok || b.kind != summaryBlock {
			b, ok = r.lastSummary(handle)
		}
	}
	slices.Reverse(found)
	return found
}

// scan reads a region block by block, and rebuilds the summaries of the chunks in it.
func (f *file) scan(handle io.ReaderAt, r region) {
	for b := range r.blocks(handle) {
		switch b.kind {
		case closingBlock:
			f.endTail()
			f.expect(b.chunk, 0)
			f.closed, f.expected = true, b.chunk
		case detailBlock, thinnedBlock:
			if !f.isRebuilding(b.chunk) {
				f.endTail()
				f.beginTail(handle, b)
			}
			f.tail.add(b)
		}
		f.read = b.end()
	}
	f.showTail()
}

// admit counts what a summary adds to the index, and empties it once the index is full. A few packed bytes can list a great deal.
func (f *file) admit(s *summary, newTargets int) {
	f.admitted += len(s.events) + len(s.episodes) + len(s.pauses) + len(s.marks) + newTargets
	if f.admitted > mostListed {
		s.events, s.episodes, s.pauses, s.marks, s.targets = nil, nil, nil, nil, nil
		f.report(f.name() + " has more events than can be listed")
	}
}

func (f *file) append(c *chunk) {
	for _, t := range c.targets {
		if !f.listed[t] {
			f.listed[t] = true
			f.targets = append(f.targets, t)
		}
	}
	if n := len(f.chunks); n > 0 && !c.isRebuilt() {
		f.chunks[n-1].dropSuperseded(c.episodes)
	}
	f.chunks = append(f.chunks, c)
}

// thinnedPayload returns a chunk's thinned samples, unless they are damaged.
func (c *chunk) thinnedPayload(handle io.ReaderAt) ([]byte, bool) {
	if c.isRebuilt() {
		return c.thinned, true
	}
	b, ok := region{c.thinnedAt, c.summaryAt}.first(handle)
	if !ok { // bytes may have been lost or gained behind it
		for b = range c.blocks.blocks(handle) {
			ok = true
		}
	}
	return b.payload, ok && b.kind == thinnedBlock && b.chunk == c.number
}

// find returns this index's chunk for one of an earlier index of the same path.
func (f *file) find(old *chunk) *chunk {
	if i := int(old.number); i >= 0 && i < len(f.chunks) && f.chunks[i] == old {
		return old
	}
	for _, c := range f.chunks {
		if c.number == old.number && minuteOf(c.from) == minuteOf(old.from) {
			return c
		}
	}
	return nil
}
