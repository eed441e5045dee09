package themes

import (
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

//go:embed builtin/*.yaml
var builtinFiles embed.FS

const (
	defaultName = "default"
	maxFileSize = 64 << 10
)

// LoadError tells of the files that Load could not use.
type LoadError struct {
	Broken []string // the names of the themes that they were to give

	problems error
}

// Error has a line for each file.
func (e *LoadError) Error() string { return e.problems.Error() }

// Unwrap gives the errors of the files.
func (e *LoadError) Unwrap() error { return e.problems }

// Load returns the built-in themes, the default first, and then those of the
// .yaml and .yml files in dir, which need not exist. A file that is named after
// a built-in theme replaces it. A *LoadError describes every file that could not
// be used; the other themes are returned all the same.
func Load(dir string) ([]Theme, error) {
	all, err := builtin()
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return all, nil
	}
	problems := []error{err}
	var broken []string
	originals := slices.Clone(all)
	for _, entry := range entries {
		name, ok := themeName(entry.Name())
		if !ok {
			continue
		}
		// A replacement need only hold the roles that it changes.
		base := originals[max(index(originals, name), 0)]
		theme, err := readFile(filepath.Join(dir, entry.Name()), base)
		if err != nil {
			problems = append(problems, err)
			broken = append(broken, name)
			continue
		}
		theme.name = name
		if i := index(all, name); i >= 0 {
			all[i] = theme
		} else {
			all = append(all, theme)
		}
	}
	if joined := errors.Join(problems...); joined != nil {
		return all, &LoadError{Broken: broken, problems: joined}
	}
	return all, nil
}

func builtin() ([]Theme, error) {
	entries, err := builtinFiles.ReadDir("builtin")
	if err != nil {
		return nil, err
	}
	all := make([]Theme, 1, len(entries))
	for _, entry := range entries {
		data, err := builtinFiles.ReadFile("builtin/" + entry.Name())
		if err != nil {
			return nil, err
		}
		theme, err := parse(entry.Name(), data, Theme{})
		if err != nil {
			return nil, err
		}
		theme.name, _ = themeName(entry.Name())
		if theme.name == defaultName {
			all[0] = theme
		} else {
			all = append(all, theme)
		}
	}
	return all, nil
}

func index(all []Theme, name string) int {
	return slices.IndexFunc(all, func(t Theme) bool { return t.name == name })
}

// themeName passes over hidden files, which editors and macOS leave behind.
func themeName(file string) (string, bool) {
	ext := filepath.Ext(file)
	isYAML := strings.EqualFold(ext, ".yaml") || strings.EqualFold(ext, ".yml")
	return strings.TrimSuffix(file, ext), isYAML && !strings.HasPrefix(file, ".")
}

func readFile(path string, base Theme) (Theme, error) {
	const moveIt = "move it out of the themes folder"
	// Opening a named pipe would wait for ever.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return Theme{}, fmt.Errorf("%s: not a regular file: %s", path, moveIt)
	}
	file, err := os.Open(path)
	if err != nil {
		return Theme{}, err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if err != nil {
		return Theme{}, err
	}
	if len(data) > maxFileSize {
		return Theme{}, fmt.Errorf("%s: over %d KiB, too large for a theme: %s", path, maxFileSize>>10, moveIt)
	}
	return parse(path, data, base)
}
