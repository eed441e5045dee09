package discover

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/scrape"
)

const (
	fileInterval  = 500 * time.Millisecond
	mostFileBytes = 16 << 20
)

// File follows a list of targets, one a line or in Prometheus's file_sd form.
func File(path string) (scrape.Finder, error) {
	f, err := openList(path)
	if err != nil {
		return nil, err
	}
	return poll(fileInterval, f.look), nil
}

// listFile is a list of targets that may be rewritten at any moment.
type listFile struct {
	path    string
	pipe    bool   // as @<(command) gives; it can be read only once
	seen    []byte // at the last look
	applied []byte // what targets and mistake come from
	targets []scrape.Target
	mistake error
}

func openList(path string) (*listFile, error) {
	if path == "" {
		return nil, errors.New("@ names no file; write its path after it, as in @fleet.txt")
	}
	f := &listFile{path: path}
	content, err := f.read()
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	f.pipe = err == nil && !info.Mode().IsRegular()
	f.seen = content
	f.applied = content
	f.targets, err = parseList(f.name(), content)
	return f, err
}

func (f *listFile) name() string { return model.Printable(f.path) }

func (f *listFile) read() ([]byte, error) {
	file, err := os.Open(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s does not exist; check its path", f.name())
	}
	var content []byte
	if err == nil {
		defer func() { _ = file.Close() }()
		content, err = io.ReadAll(io.LimitReader(file, mostFileBytes+1))
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w; name a file of targets that you may read", f.name(), errors.Unwrap(err))
	case len(content) > mostFileBytes:
		return nil, fmt.Errorf("%s is over the limit of 16 MiB; check that it is a list of targets", f.name())
	}
	return content, nil
}

func (f *listFile) look(context.Context) ([]scrape.Target, error) {
	if !f.pipe {
		content, err := f.read()
		if err != nil {
			return f.targets, err
		}
		// Half of a list can be a valid one, so a change counts once it has stood for two looks.
		if bytes.Equal(content, f.seen) && !bytes.Equal(content, f.applied) {
			f.apply(content)
		}
		f.seen = content
	}
	if len(f.targets) == 0 && f.mistake == nil {
		return nil, scrape.Failure(model.Pending, f.name()+" lists no targets; add one a line, such as gpu1:8000")
	}
	return f.targets, f.mistake
}

func (f *listFile) apply(content []byte) {
	f.applied = content
	if len(content) == 0 && len(f.targets) > 0 { // as `command > FILE` leaves it while the command runs
		f.mistake = fmt.Errorf("%s is empty, as if half-written; to list no targets, leave a comment or [] in it", f.name())
		return
	}
	targets, err := parseList(f.name(), content)
	f.mistake = err
	if err == nil {
		f.targets = targets
	}
}
