package record

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/llmtop/llmtop/internal/text/quantity"
	"github.com/llmtop/llmtop/model"
)

// What a folder keeps unless it is told otherwise.
const (
	DefaultKeep       = 30 * quantity.Day
	DefaultFullDetail = quantity.Day
	DefaultMaxSize    = 2 << 30
)

// Retention is what a folder keeps. A limit of 0 is the default.
type Retention struct {
	Keep       time.Duration
	FullDetail time.Duration // older samples are thinned
	MaxSize    int64         // in bytes, and stronger than the other two
	// SpareEarlierRuns applies Keep and FullDetail only to the files of this run.
	SpareEarlierRuns bool
}

// ownFile is a file that a recorder of this folder wrote.
type ownFile struct {
	header
	newest        int64 // no earlier than its last sample
	size          int64
	ofThisRun     bool
	origin        *origin // nil until it is needed
	endsSimulated *bool   // likewise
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
	if err != nil || h.folder != f.id || fileName(h.began) != name {
		return ownFile{}, false
	}
	info, err := handle.Stat()
	if err != nil {
		return ownFile{}, false
	}
	return ownFile{header: h, newest: h.began + longestFile.Milliseconds(), size: info.Size()}, true
}

func (f *folder) reader(began int64) *file {
	return &file{path: filepath.Join(f.path, fileName(began)), catalog: f.Catalog, layouts: &layoutCache{}}
}

// mayTouch keeps a simulated run from thinning or deleting a real recording.
func (f *folder) mayTouch(own *ownFile) bool {
	return !f.origin.onlySimulated() || own.ofThisRun || !f.originOf(own).hasReal()
}

func (f *folder) originOf(own *ownFile) origin {
	if own.origin == nil {
		own.origin = new(ofReal) // unless it can be read
		if reader := f.reader(own.began); reader.refresh() == nil {
			*own.origin = reader.origin()
		}
	}
	return *own.origin
}

// isIntruder reports whether a file of simulated servers takes room from a run that records real ones.
func (f *folder) isIntruder(own *ownFile) bool {
	if !f.origin.hasReal() || own.ofThisRun {
		return false
	}
	if own.endsSimulated == nil { // this look saves indexing every real file
		own.endsSimulated = new(f.reader(own.began).lastOrigin().onlySimulated())
	}
	return *own.endsSimulated && f.originOf(own).onlySimulated()
}

func (f *folder) isOlderThan(own *ownFile, age time.Duration) bool {
	isSpared := f.SpareEarlierRuns && !own.ofThisRun
	return !isSpared && f.current.began-own.newest > age.Milliseconds()
}

// excess is by how much the older files leave too little room for the current one.
func (f *folder) excess() int64 {
	excess := 2*(f.MaxSize/filesALimit) - f.MaxSize // a file overshoots its share by its last blocks
	for i := range f.older {
		if f.mayTouch(&f.older[i]) {
			excess += f.older[i].size
		}
	}
	return excess
}

// applyLimitsIfDue thins and deletes older files, oldest first. What fails is logged, and tried again at the next file.
func (f *folder) applyLimitsIfDue() {
	if !f.limitsDue {
		return
	}
	f.limitsDue = false
	filesBefore := len(f.older)
	for f.deleteOldest(func(own *ownFile) bool { return f.isOlderThan(own, f.Keep) }, "--keep "+model.FormatSpan(f.Keep)) {
	}
	for f.excess() > 0 && f.deleteOldest(f.isIntruder, f.sizeLimit()) {
	}
	for _, own := range slices.Clone(f.older) {
		// The copy needs room. On a full disk that comes from the files that --max-size would delete next.
		err := f.thinIfDue(own.began)
		for isDiskFull(err) && f.deleteForSize() {
			err = f.thinIfDue(own.began)
		}
		if err != nil {
			f.log("cannot thin %s: %v", fileName(own.began), err)
		}
		if isDiskFull(err) {
			break
		}
	}
	for f.deleteForSize() {
	}
	f.dropOldMarks(len(f.older) < filesBefore)
}

// makeRoom frees on a full disk what the limits allow, and never more: whatever filled the disk must not cost the whole history.
func (f *folder) makeRoom() (freed bool) {
	before := f.excess()
	f.limitsDue = true
	f.applyLimitsIfDue()
	return f.excess() < before
}

func (f *folder) sizeLimit() string { return "--max-size " + model.Bytes.Tick(float64(f.MaxSize)) }

func (f *folder) deleteForSize() bool {
	return f.excess() > 0 && f.deleteOldest(func(*ownFile) bool { return true }, f.sizeLimit())
}

// deleteOldest deletes the oldest file that is due, if there is one. On Windows it fails while a reader has the file open.
func (f *folder) deleteOldest(isDue func(*ownFile) bool, limit string) (deleted bool) {
	for i := range f.older {
		own := &f.older[i]
		if !isDue(own) || !f.mayTouch(own) {
			continue
		}
		name := fileName(own.began)
		if _, stillOurs := f.identify(name); stillOurs {
			if err := os.Remove(filepath.Join(f.path, name)); err != nil {
				f.log("cannot delete %s: %v", name, err)
				return false
			}
			f.log("deleted %s (%s), because of %s", name, model.Bytes.Format(float64(own.size)), limit)
		}
		f.older = slices.Delete(f.older, i, i+1)
		return true
	}
	return false
}

func (f *folder) thinIfDue(began int64) error {
	i := slices.IndexFunc(f.older, func(own ownFile) bool { return own.began == began })
	if i < 0 || f.older[i].thinned || !f.mayTouch(&f.older[i]) {
		return nil
	}
	own := &f.older[i]
	var limit string
	switch {
	case f.isOlderThan(own, f.FullDetail):
		limit = "--full-detail " + model.FormatSpan(f.FullDetail)
	case f.excess() > 0:
		limit = f.sizeLimit()
	default:
		return nil
	}
	if _, stillOurs := f.identify(fileName(began)); !stillOurs {
		f.older = slices.Delete(f.older, i, i+1)
		return nil
	}
	size, err := f.thinFile(own.header)
	if err != nil {
		return err
	}
	own.size, own.thinned = size, true
	f.log("thinned %s to one sample a minute, because of %s", fileName(began), limit)
	return nil
}

func (f *folder) log(format string, args ...any) {
	if f.Log != nil {
		f.Log(fmt.Sprintf(format, args...))
	}
}
