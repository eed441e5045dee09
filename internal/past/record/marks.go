package record

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/llmtop/llmtop/internal/text/decode"
	"github.com/llmtop/llmtop/internal/text/smallfile"
	"github.com/llmtop/llmtop/model"
)

const (
	// A folder's marks are in a hidden file, as no llmtop takes one of those for a recording.
	folderMarks = ".llmtop-marks"
	marksSuffix = ".marks"
	longestMark = 400 // bytes, which is what model.Printable leaves whole
)

// MarkFile holds the marks beside a recording, which other processes add to. It is safe for concurrent use.
type MarkFile struct {
	path string

	mu       sync.Mutex
	info     fs.FileInfo // when it was last read
	marks    []model.TimeMark
	problems []string
}

// MarksBeside returns the file of a recording or a folder of them. It need not exist.
func MarksBeside(recording string) *MarkFile {
	if IsFolder(recording) {
		return &MarkFile{path: filepath.Join(recording, folderMarks)}
	}
	return &MarkFile{path: recording + marksSuffix}
}

// NewMark checks a mark's text, and makes one line of it.
func NewMark(at time.Time, text string, silence time.Duration) (model.TimeMark, error) {
	text = strings.Join(strings.Fields(text), " ")
	switch {
	case text == "":
		return model.TimeMark{}, errors.New("a mark needs some text, such as 'deploy v2'")
	case len(text) > longestMark:
		return model.TimeMark{}, fmt.Errorf("a mark holds %d bytes, and this text has %d; shorten it", longestMark, len(text))
	}
	m := model.TimeMark{Time: time.UnixMilli(at.UnixMilli()), Text: model.Printable(text)}
	if silence > 0 {
		m.SilenceUntil = m.Time.Add(silence).Truncate(time.Millisecond)
	}
	return m, nil
}

// markLine is a line of the file.
type markLine struct {
	Time         time.Time `json:"time"`
	Text         string    `json:"text"`
	SilenceUntil time.Time `json:"silence_until,omitzero"`
}

func formatMark(m model.TimeMark) (string, error) {
	line, err := json.Marshal(markLine{Time: m.Time.UTC(), Text: m.Text, SilenceUntil: m.SilenceUntil.UTC()})
	return string(line), err
}

func parseMark(line string) (model.TimeMark, bool) {
	var l markLine
	if err := json.Unmarshal([]byte(line), &l); err != nil || l.Time.IsZero() || !utf8.ValidString(line) {
		return model.TimeMark{}, false
	}
	m, err := NewMark(l.Time, l.Text, l.SilenceUntil.Sub(l.Time))
	return m, err == nil
}

func linesOf(data []byte) []string {
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(decode.Text(data)))
	return strings.Split(text, "\n")
}

// Read returns the marks, oldest first, and says what could not be read. It reads the file only if that has changed.
func (f *MarkFile) Read() (marks []model.TimeMark, problems []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	info, err := os.Stat(f.path)
	isKnown := err == nil && f.info != nil && info.Size() == f.info.Size() && info.ModTime().Equal(f.info.ModTime())
	if isKnown {
		return f.marks, f.problems
	}
	f.info, f.marks, f.problems = nil, nil, nil
	if err != nil || !info.Mode().IsRegular() {
		return nil, nil
	}
	data, err := smallfile.Read(f.path)
	if err != nil {
		return nil, []string{model.Printable("the marks cannot be read: " + err.Error())}
	}
	for i, line := range linesOf(data) {
		m, ok := parseMark(line)
		if ok {
			f.marks = append(f.marks, m)
		} else if strings.TrimSpace(line) != "" && f.problems == nil {
			const format = `%s:%d is not a mark, and is left out; write {"time":"2026-12-24T03:00:00Z","text":"deploy"} in UTF-8`
			f.problems = []string{fmt.Sprintf(format, model.Printable(f.path), i+1)}
		}
	}
	f.info, f.marks = info, SortMarks(f.marks)
	return f.marks, f.problems
}

// SortMarks puts the oldest first, and lists each once.
func SortMarks(marks []model.TimeMark) []model.TimeMark {
	slices.SortStableFunc(marks, func(a, b model.TimeMark) int {
		return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Text, b.Text), b.SilenceUntil.Compare(a.SilenceUntil))
	})
	return slices.CompactFunc(marks, isSameMark)
}

func isSameMark(a, b model.TimeMark) bool { return a.Time.Equal(b.Time) && a.Text == b.Text }

// Add appends a mark.
func (f *MarkFile) Add(m model.TimeMark) error {
	line, err := formatMark(m)
	if err == nil {
		err = f.edit(os.O_CREATE, func(lines []string) []string { return append(lines, line) })
	}
	if err != nil {
		return fmt.Errorf("cannot keep the mark: %w", err)
	}
	return nil
}

// EndSilences cuts short those that hold at a time.
func (f *MarkFile) EndSilences(at time.Time) error {
	return f.edit(0, func(lines []string) []string {
		for i, line := range lines {
			if m, ok := parseMark(line); ok && m.Silences(at) {
				m.SilenceUntil = at
				lines[i], _ = formatMark(m) // its times have been read, or lie between two that have
			}
		}
		return lines
	})
}

// drop removes some marks. Lines that are no marks stay, for whoever wrote them to correct.
func (f *MarkFile) drop(isDue func(model.TimeMark) bool) (dropped int, err error) {
	err = f.edit(0, func(lines []string) []string {
		kept := slices.DeleteFunc(lines, func(line string) bool {
			m, ok := parseMark(line)
			return ok && isDue(m)
		})
		dropped = len(lines) - len(kept)
		return kept
	})
	return dropped, err
}

// edit changes the lines under a lock. It writes in place, so that the file keeps its owner when root adds a mark.
func (f *MarkFile) edit(flags int, change func(lines []string) []string) error {
	handle, err := os.OpenFile(f.path, os.O_RDWR|flags, 0o600)
	if errors.Is(err, fs.ErrNotExist) && flags&os.O_CREATE == 0 {
		return nil
	}
	if err != nil {
		return err
	}
	defer func() { _ = handle.Close() }()
	if err := awaitLock(handle); err != nil {
		return err
	}
	before, err := smallfile.Read(f.path)
	if err != nil {
		return err
	}
	var after []byte
	for _, line := range change(slices.DeleteFunc(linesOf(before), func(line string) bool { return line == "" })) {
		after = append(after, line+"\n"...)
	}
	if bytes.Equal(before, after) {
		return nil
	}
	if _, err := handle.WriteAt(after, 0); err != nil {
		return err
	}
	return errors.Join(handle.Truncate(int64(len(after))), handle.Sync())
}

func awaitLock(handle *os.File) error {
	const patience, pause = 5 * time.Second, 10 * time.Millisecond
	for range patience / pause {
		if err := lock(handle); !errors.Is(err, errLocked) {
			return err
		}
		time.Sleep(pause)
	}
	return fmt.Errorf("another process keeps %s locked", handle.Name())
}
