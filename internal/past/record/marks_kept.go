package record

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/llmtop/llmtop/model"
)

// This file says where marks end up: a folder's stay beside it as long as its recordings do, and a lone file's move into it.

// IsBeingRecorded reports whether a recorder is writing to a file or a folder.
func IsBeingRecorded(path string) bool {
	if IsFolder(path) {
		path = filepath.Join(path, idFile)
	}
	handle, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = handle.Close() }()
	return isLocked(handle)
}

// Marks returns those inside the recordings and those beside them, oldest first.
func (s *Source) Marks() []model.TimeMark {
	beside, _ := s.marks.Read()
	return SortMarks(slices.Concat(beside, s.current().marks))
}

// dropOldMarks removes the marks from before the folder's oldest file, if a limit has just deleted some, or they are too old themselves.
func (f *folder) dropOldMarks(filesWent bool) {
	oldest := f.current.began
	if len(f.older) > 0 {
		oldest = min(oldest, f.older[0].began)
	}
	if !filesWent {
		oldest = min(oldest, f.current.began-f.Keep.Milliseconds())
	}
	if f.origin.onlySimulated() || (f.SpareEarlierRuns && !filesWent) {
		return
	}
	cutoff := time.UnixMilli(oldest)
	dropped, err := MarksBeside(f.path).drop(func(m model.TimeMark) bool { return m.Time.Before(cutoff) && !m.Silences(cutoff) })
	if err != nil {
		f.log("cannot delete old marks: %v", err)
	} else if dropped > 0 {
		f.log("deleted the marks from before %s (%d), as nothing is kept of that time", cutoff.Format(time.DateTime), dropped)
	}
}

// loneFile is a recording outside a folder. As it ends it takes its marks in, so that a copy of it has them.
type loneFile struct {
	*writer
	marks *MarkFile
}

func (f loneFile) close() error {
	marks, _ := f.marks.Read()
	hasLastChunk := f.encoder != nil
	f.amend = func(s *summary, _ time.Time) { s.marks = marks }
	if err := f.writer.close(); err != nil || !hasLastChunk || len(marks) == 0 {
		return err
	}
	// A mark that stays beside the file is still listed once.
	_, _ = f.marks.drop(func(m model.TimeMark) bool { return slices.Contains(marks, m) })
	if info, err := os.Stat(f.marks.path); err == nil && info.Size() == 0 {
		_ = os.Remove(f.marks.path)
	}
	return nil
}

func encodeMark(m model.TimeMark) []byte {
	silence := max(m.SilenceUntil.Sub(m.Time), 0)
	return binary.AppendVarint(appendTexts(appendTime(nil, m.Time), m.Text), int64(silence))
}

func (f *fields) mark() (model.TimeMark, bool) {
	at, text, silence := f.time(), f.text(), time.Duration(f.signed())
	m, err := NewMark(at, text, silence)
	return m, err == nil
}
