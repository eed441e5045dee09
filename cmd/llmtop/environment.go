package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/llmtop/llmtop/internal/text/flagerr"
	"github.com/llmtop/llmtop/internal/text/smallfile"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/themes"
)

// configPath is a path in llmtop's config folder.
func configPath(name string) string {
	return filepath.Join(userFolder("XDG_CONFIG_HOME", ".config"), name)
}

// stateFolder is where recordings go by default.
func stateFolder() string {
	return userFolder("XDG_STATE_HOME", ".local/state") + string(filepath.Separator)
}

func userFolder(variable, underHome string) string {
	home, _ := os.UserHomeDir() // with no home, no user's file is found
	return filepath.Join(cmp.Or(os.Getenv(variable), filepath.Join(cmp.Or(home, "/"), underHome)), "llmtop")
}

func isMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// loadCatalog reads the built-in engines, and the user's in the order of their file names.
func loadCatalog() (*model.Catalog, error) {
	folder := configPath("engines")
	entries, err := os.ReadDir(folder)
	if err != nil && !isMissing(err) {
		return nil, fmt.Errorf("cannot list your engine files: %w", err)
	}
	var files []model.EngineFile
	for _, entry := range entries {
		name := entry.Name()
		isYAML := slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(filepath.Ext(name)))
		if !isYAML || strings.HasPrefix(name, ".") || entry.IsDir() {
			continue
		}
		text, err := smallfile.Read(filepath.Join(folder, name))
		if err != nil {
			return nil, fmt.Errorf("cannot read an engine file: %w", err)
		}
		files = append(files, model.EngineFile{Name: filepath.Join(folder, name), Text: text})
	}
	return model.NewCatalog(files...)
}

// loadThemes returns the built-in themes and the user's, among which must be the wanted one, if any.
func loadThemes(wanted string) ([]themes.Theme, error) {
	all, err := themes.Load(configPath("themes"))
	if failure, ok := errors.AsType[*themes.LoadError](err); ok && slices.Contains(failure.Broken, wanted) {
		return nil, err
	}
	if err != nil {
		warn(err.Error()) // a theme that is not in use must not keep anyone from their servers
	}
	var names []string
	for _, t := range all {
		names = append(names, t.Name())
	}
	if wanted != "" && !slices.Contains(names, wanted) {
		return nil, flagerr.Wrap("theme", fmt.Errorf("no theme is called %q%s; choose from %s, or add a file to %s",
			wanted, model.Suggest(wanted, names), strings.Join(names, ", "), configPath("themes")))
	}
	return all, nil
}

// drawsUnicode is false on consoles too: their fonts have no braille or round corners, whatever the locale.
func drawsUnicode() bool {
	name := os.Getenv("TERM")
	return localeIsUTF8() && !strings.HasPrefix(name, "linux") && !slices.Contains([]string{"vt100", "vt102", "vt220"}, name)
}

// localeIsUTF8 follows POSIX: the first of these variables that is set decides, and with none the locale is C.
func localeIsUTF8() bool {
	locale := strings.ToLower(cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LC_CTYPE"), os.Getenv("LANG")))
	if locale == "" {
		return runtime.GOOS == "windows" // which has no such variables
	}
	return strings.Contains(locale, "utf-8") || strings.Contains(locale, "utf8")
}
