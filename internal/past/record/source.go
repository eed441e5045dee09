package record

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/llmtop/llmtop/model"
)

// ErrNoRecordings is what Open says of a folder that holds none.
var ErrNoRecordings = errors.New("no recordings")

// Source reads a recording, or a folder of them as one. It is safe for concurrent use.
type Source struct {
	folder  string // empty for one file
	catalog *model.Catalog
	marks   *MarkFile

	mu           sync.Mutex
	files        []*file
	refused      map[string]refusal // a folder's other files, by path
	layouts      layoutCache
	parsedChecks map[checkTexts]parsedChecks
	view         *view // nil once the files have changed
}

// refusal says why a file of this size was not read. It is tried again when it grows.
type refusal struct {
	size int64
	err  error
}

// Open indexes a recording or a folder of them, which may still be being written.
func Open(path string, catalog *model.Catalog) (*Source, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	s := &Source{catalog: catalog, marks: MarksBeside(path), parsedChecks: map[checkTexts]parsedChecks{}}
	switch {
	case info.IsDir():
		s.folder = path
		err = s.listFolder()
	case info.Mode().IsRegular():
		s.files = []*file{s.newFile(path)}
		err = s.files[0].refresh()
	default:
		err = fmt.Errorf("%s is a pipe or a device; save the recording to a file first", path)
	}
	if err == nil && len(s.files) == 0 {
		err = cmp.Or(errors.Join(s.unreadable()...), fmt.Errorf("%w in %s", ErrNoRecordings, path))
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Source) newFile(path string) *file {
	return &file{path: path, catalog: s.catalog, layouts: &s.layouts}
}

// listFolder takes in new files and what unfinished ones have gained, and forgets those that are gone.
func (s *Source) listFolder() error {
	entries, err := os.ReadDir(s.folder)
	if err != nil {
		return err
	}
	known, refused := map[string]*file{}, s.refused
	for _, f := range s.files {
		known[f.path] = f
	}
	s.files, s.refused = nil, map[string]refusal{}
	for _, entry := range entries {
		path := filepath.Join(s.folder, entry.Name())
		f := known[path]
		if f != nil && f.closed {
			s.files = append(s.files, f)
			continue
		}
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		if was, ok := refused[path]; ok && was.size == info.Size() {
			s.refused[path] = was
			continue
		}
		if f == nil {
			f = s.newFile(path)
		}
		if err := f.refresh(); err == nil {
			s.files = append(s.files, f)
		} else if !errors.Is(err, fs.ErrNotExist) {
			s.refused[path] = refusal{info.Size(), err}
		}
	}
	return nil
}

// unreadable returns why files that are recordings, or are named as such, were refused.
func (s *Source) unreadable() (all []error) {
	for path, r := range s.refused {
		namedAsOne := r.size > 0 && filepath.Ext(path) == extension
		if namedAsOne || errors.Is(r.err, errOtherFormat) {
			all = append(all, r.err)
		}
	}
	slices.SortFunc(all, func(a, b error) int { return cmp.Compare(a.Error(), b.Error()) })
	return all
}

// Refresh takes in what has been written since, and reports whether the source has changed.
func (s *Source) Refresh() (changed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	read := s.bytesRead()
	before := map[*file]extent{}
	for _, f := range s.files {
		before[f] = f.extent()
	}
	// What cannot be read now stays as it was known, and is reported when its samples are asked for.
	if s.folder != "" {
		_ = s.listFolder()
	} else if len(s.files) > 0 {
		_ = s.files[0].refresh()
	}
	grew := slices.ContainsFunc(s.files, func(f *file) bool { return f.extent() != before[f] })
	// A summary that takes the place of a rebuilt one adds no sample, and knows more.
	changed = grew || len(s.files) != len(before) || s.bytesRead() != read
	if changed {
		s.view = nil
	}
	return changed
}

func (s *Source) bytesRead() (sum int64) {
	for _, f := range s.files {
		sum += f.read
	}
	return sum
}

// extent changes whenever a file gains samples.
type extent struct {
	chunks int
	parts  uint32
	to     int64
}

func (f *file) extent() extent {
	if len(f.chunks) == 0 {
		return extent{}
	}
	last := f.chunks[len(f.chunks)-1]
	return extent{chunks: len(f.chunks), parts: last.parts, to: last.to}
}

// Problems says what is missing or damaged, oldest first. Damage inside a chunk is known once it has been read.
func (s *Source) Problems() (texts []string) {
	simulated := s.current().simulated
	s.mu.Lock()
	defer s.mu.Unlock()
	var all []problem
	if len(simulated) > 0 {
		const format = "simulated recordings are not added to real ones, so %d are left out; to see one, name it, as in %s"
		all = append(all, problem{math.MinInt64, fmt.Sprintf(format, len(simulated), model.Printable(simulated[0].path))})
	}
	for _, err := range s.unreadable() {
		all = append(all, problem{math.MinInt64, model.Printable(err.Error())})
	}
	_, ofMarks := s.marks.Read()
	for _, text := range slices.Concat(s.problemsOfChecks(), ofMarks) {
		all = append(all, problem{math.MinInt64, text})
	}
	for _, f := range s.files {
		all = append(all, f.allProblems()...)
	}
	slices.SortStableFunc(all, func(a, b problem) int { return cmp.Compare(a.at, b.at) })
	for _, p := range all {
		texts = append(texts, p.text)
	}
	return texts
}

// Close releases the index. The source is empty afterwards.
func (s *Source) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.folder, s.files, s.refused, s.view = "", nil, nil, nil
	return nil
}
