package record

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/llmtop/llmtop/internal/verdict/diagnose"
	"github.com/llmtop/llmtop/model"
)

const (
	idFile      = ".llmtop-folder"
	longestFile = time.Hour
	// A file takes this share of a limit at most, so that limits are kept closely.
	filesALimit = 8
)

// folder is a flight recorder: it writes one file after another, and keeps the older ones within limits.
type folder struct {
	Options
	path   string
	id     uint64
	idFile *os.File // locked

	summariser *summariser
	writer     *writer // nil between files
	current    ownFile
	older      []ownFile
	origin     origin // of this run's samples so far
	limitsDue  bool   // a new file has begun since they were last applied
}

func openFolder(path string, o Options) (*folder, error) {
	o.Keep = cmp.Or(o.Keep, DefaultKeep)
	o.FullDetail = cmp.Or(o.FullDetail, DefaultFullDetail)
	o.MaxSize = cmp.Or(o.MaxSize, DefaultMaxSize)
	if o.Simulated && holdsReal(path, o.Catalog) {
		return nil, ErrHoldsReal
	}
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, err
	}
	handle, err := os.OpenFile(filepath.Join(path, idFile), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	f := &folder{Options: o, path: path, idFile: handle, summariser: newSummariser(new(textsOf(o.Checks)))}
	if err = lock(handle); err == nil {
		f.id, err = folderID(handle)
	}
	if err == nil {
		err = f.listOwnFiles()
	}
	if err != nil {
		f.abandon()
		return nil, err
	}
	// Made now, the file is the recorder's to read even if root writes the first mark. Whoever does that hears of a failure.
	_ = MarksBeside(path).edit(os.O_CREATE, slices.Clone)
	return f, nil
}

func holdsReal(path string, catalog *model.Catalog) bool {
	source, err := Open(path, catalog)
	return err == nil && slices.ContainsFunc(source.files, func(f *file) bool { return f.origin().hasReal() })
}

// folderID reads the number that marks the folder's own files, or makes one.
func folderID(handle *os.File) (uint64, error) {
	text, err := io.ReadAll(io.LimitReader(handle, 16))
	if err != nil {
		return 0, err
	}
	if id, err := strconv.ParseUint(strings.TrimSpace(string(text)), 16, 64); err == nil && id != 0 {
		return id, nil
	}
	id := rand.Uint64() | 1
	if _, err := handle.WriteAt(fmt.Appendf(nil, "%016x\n", id), 0); err != nil {
		return 0, err
	}
	return id, handle.Sync()
}

func fileName(began int64) string {
	return time.UnixMilli(began).UTC().Format("20060102T150405.000Z") + extension
}

func (f *folder) add(o diagnose.Observation) error {
	end := o.End.UnixMilli()
	f.origin |= originOf(o.Sample)
	if f.writer != nil && f.isFull(end) {
		if err := f.endFile(o.End); err != nil {
			return err
		}
	}
	if f.writer == nil {
		if err := f.beginFile(end); err != nil {
			return err
		}
	}
	f.current.newest = max(f.current.newest, end)
	// Until a server has given a page, the run may yet turn out to be simulated. But one whose servers are all down has limits too.
	if f.origin != 0 || end-f.current.began > time.Minute.Milliseconds() {
		f.applyLimitsIfDue()
	}
	return f.writer.add(o)
}

// isFull reports whether a sample that ends then belongs into a new file.
func (f *folder) isFull(end int64) bool {
	minutes := int64(max(min(longestFile, f.Keep/filesALimit, f.FullDetail/filesALimit)/time.Minute, 1))
	return minuteOf(end)/minutes > minuteOf(f.current.began)/minutes || f.writer.size >= f.MaxSize/filesALimit
}

func (f *folder) beginFile(now int64) error {
	f.limitsDue = true
	isFirst := !f.current.ofThisRun
	for began := now; ; began++ {
		f.current = ownFile{header: header{beginsRun: isFirst, folder: f.id, began: began}, newest: now, ofThisRun: true}
		out, err := createOutput(filepath.Join(f.path, fileName(began)), f.current.header, f.makeRoom)
		if err == nil {
			f.writer = &writer{output: out, summariser: f.summariser}
		}
		if !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
}

// endFile closes the current file. Next is when the next sample ends, or zero.
func (f *folder) endFile(next time.Time) error {
	if err := f.writer.closeChunk(next); err != nil {
		return err
	}
	err := f.writer.close()
	f.current.size = f.writer.size
	f.older = append(f.older, f.current)
	f.writer = nil
	return err
}

func (f *folder) flush() error {
	if f.writer == nil {
		return nil
	}
	return f.writer.flush()
}

func (f *folder) close() error {
	defer f.abandon()
	if f.writer == nil {
		return nil
	}
	f.applyLimitsIfDue()
	return f.endFile(time.Time{})
}

func (f *folder) abandon() {
	if f.writer != nil {
		f.writer.abandon()
	}
	_ = f.idFile.Close()
}
