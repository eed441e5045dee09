package record

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/llmtop/llmtop/internal/verdict/diagnose"
	"github.com/llmtop/llmtop/model"
)

const (
	largestDetailBlock = 1 << 20  // of records, before packing
	largestChunk       = 32 << 20 // likewise, beside its first layouts; its thinned samples must fit into one block
)

// output appends blocks to a new file.
type output struct {
	file        *os.File
	size        int64
	lastSummary int64
	makeRoom    func() (freed bool) // called while the disk is full
}

func noRoom() bool { return false }

func createOutput(path string, h header, makeRoom func() bool) (*output, error) {
	create := func() (*os.File, error) { return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600) }
	file, err := create()
	for isDiskFull(err) && makeRoom() {
		file, err = create()
	}
	if err != nil {
		return nil, err
	}
	_ = lock(file) // it only tells readers that the file is unfinished and not cut
	o := &output{file: file, makeRoom: makeRoom}
	if err := o.write(h.bytes()); err != nil {
		o.discard()
		return nil, err
	}
	return o, nil
}

func (o *output) write(data []byte) error {
	for {
		n, err := o.file.Write(data)
		o.size += int64(n)
		if !isDiskFull(err) || !o.makeRoom() {
			return err
		}
		data = data[n:]
	}
}

// endChunk writes a chunk's last two blocks.
func (o *output) endChunk(chunk, parts uint32, thinned, summary []byte) error {
	out := block{kind: thinnedBlock, chunk: chunk, payload: thinned}.appendTo(nil)
	at, back := o.size+int64(len(out)), links{thinned: int64(len(out))}
	if o.lastSummary > 0 {
		back.previous = at - o.lastSummary
	}
	o.lastSummary = at
	return o.write(block{kind: summaryBlock, chunk: chunk, part: parts, payload: back.before(summary)}.appendTo(out))
}

// close marks the file as complete with this many chunks.
func (o *output) close(chunks uint32) error {
	err := o.write(block{kind: closingBlock, chunk: chunks}.appendTo(nil))
	if err == nil {
		err = o.file.Sync()
	}
	if closeErr := o.file.Close(); err == nil {
		return closeErr
	}
	return err
}

// abandon leaves the file as it is, after a failure that has been reported.
func (o *output) abandon() { _ = o.file.Close() }

func (o *output) discard() {
	o.abandon()
	_ = os.Remove(o.file.Name())
}

// writer cuts samples into the chunks of one file.
type writer struct {
	*output
	summariser *summariser
	amend      func(s *summary, next time.Time) // may be nil

	encoder     *encoder // nil between chunks
	chunk, part uint32
	chunkBytes  int
}

// minuteOf numbers the clock minute that holds a time. As in the model's steps, a minute includes its end.
func minuteOf(unixMilli int64) int64 { return (unixMilli - 1) / time.Minute.Milliseconds() }

// startsChunk reports whether a sample that ends then cannot join an open chunk.
func (w *writer) startsChunk(end int64) bool {
	e := w.encoder
	if e == nil {
		return true
	}
	isFull := w.chunkBytes-e.firstLayouts > largestChunk || max(e.memory, w.summariser.memory) > mostMemory/2
	return isFull || end < e.end || minuteOf(end) != minuteOf(e.end)
}

func validate(s model.Sample) error {
	if !wellFormed(s) {
		return fmt.Errorf("a sample of %s has values that do not fit its series", model.Printable(s.Target.ID))
	}
	return nil
}

func (w *writer) add(o diagnose.Observation) error {
	s := o.Sample
	if err := validate(s); err != nil {
		return err
	}
	if w.startsChunk(s.End.UnixMilli()) {
		if err := w.closeChunk(s.End); err != nil {
			return err
		}
		w.encoder = newEncoder()
		// For a reader of a chunk that has no summary yet, or never gets one.
		w.encoder.records = appendRecord(nil, checksTag, w.summariser.checks.appendTo(nil))
	}
	w.encoder.add(w.summariser.thinner.speller.spell(s))
	w.summariser.add(o)
	if len(w.encoder.records) >= largestDetailBlock {
		return w.flush()
	}
	return nil
}

func (w *writer) flush() error {
	if w.encoder == nil || len(w.encoder.records) == 0 {
		return nil
	}
	b := block{kind: detailBlock, chunk: w.chunk, part: w.part, payload: pack(w.encoder.records)}
	w.part, w.chunkBytes = w.part+1, w.chunkBytes+len(w.encoder.records)
	w.encoder.records = w.encoder.records[:0]
	if cap(w.encoder.records) > 4*largestDetailBlock { // after a large layout
		w.encoder.records = nil
	}
	return w.write(b.appendTo(nil))
}

// closeChunk ends the open chunk, if there is one. Next is when the next sample ends, or zero.
func (w *writer) closeChunk(next time.Time) error {
	if err := w.flush(); err != nil || w.encoder == nil {
		return err
	}
	summary := w.summariser.summary()
	if w.amend != nil {
		w.amend(&summary, next)
	}
	err := w.endChunk(w.chunk, w.part, w.summariser.thinned(next), summary.encode())
	w.summariser.nextChunk(next)
	w.chunk++
	w.encoder, w.part, w.chunkBytes = nil, 0, 0
	return err
}

func (w *writer) close() error {
	if err := w.closeChunk(time.Time{}); err != nil {
		w.abandon()
		return err
	}
	return w.output.close(w.chunk)
}

// explain words a failure to record, with its remedy.
func explain(path string, err error) error {
	if err == nil {
		return nil
	}
	remedy := "check the disk, or record to another path"
	switch {
	case errors.Is(err, fs.ErrExist):
		remedy = "llmtop never overwrites a file, so give another name or remove it"
	case errors.Is(err, fs.ErrPermission):
		remedy = "give a path that you may write to"
	case errors.Is(err, ErrHoldsReal):
		remedy = "give another folder, or a file"
	case errors.Is(err, errLocked):
		remedy = "stop it, or give another folder"
	case errors.Is(err, errBehind):
		remedy = "record to a faster disk, or with a longer --interval"
	case isDiskFull(err):
		remedy = "free some space, or record to another disk"
	}
	if inner, ok := errors.AsType[*fs.PathError](err); ok && inner.Path == path {
		err = inner.Err
	}
	return fmt.Errorf("cannot record to %s: %w; %s", path, err, remedy)
}
