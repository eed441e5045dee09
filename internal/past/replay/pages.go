package replay

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/scrape"
)

const indexName = "index.tsv"

// savedPage is one scrape in a folder of saved pages.
type savedPage struct {
	server  *savedServer
	at      time.Time
	file    string
	status  int
	failure string // why there is no page
}

type savedServer struct {
	target   model.Target
	interval time.Duration
	reader   *scrape.SavedPages
}

// listPages lists, in order of time, the pages of a folder and of each folder in it.
func listPages(ctx context.Context, root string, catalog *model.Catalog) ([]savedPage, error) {
	root, _ = filepath.Abs(root) // for its name; it has been read already
	entries, err := os.ReadDir(root)
	if err != nil {
		return nil, err
	}
	folders := []string{root}
	for _, entry := range entries {
		if info, err := os.Stat(filepath.Join(root, entry.Name())); err == nil && info.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			folders = append(folders, filepath.Join(root, entry.Name()))
		}
	}
	var all []savedPage
	for _, folder := range folders {
		pages, err := indexedPages(folder)
		if errors.Is(err, fs.ErrNotExist) {
			pages, err = loosePages(ctx, folder, catalog)
		}
		if err != nil {
			return nil, err
		}
		name := model.Printable(filepath.Base(folder))
		server := &savedServer{model.Target{ID: name, Name: name, URL: name + "/", Host: name}, usualGap(pages), scrape.NewSavedPages(catalog)}
		for _, page := range pages {
			page.server = server
			all = append(all, page)
		}
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("%s holds no recording and no saved page; make one with `llmtop record`", root)
	}
	slices.SortStableFunc(all, func(a, b savedPage) int { return a.at.Compare(b.at) })
	return all, nil
}

// indexedPages reads rows of a file's name, its Unix time, and an HTTP status or "error: why".
func indexedPages(folder string) (pages []savedPage, err error) {
	path := filepath.Join(folder, indexName)
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	for number, line := range strings.Split(strings.TrimPrefix(string(text), "\ufeff"), "\n") {
		cells := append(strings.Split(line, "\t"), "", "")
		for i := range cells {
			cells[i] = strings.Trim(cells[i], " \r\"")
		}
		at, isTime := unixTime(cells[1])
		switch {
		case strings.TrimSpace(line) == "", strings.HasPrefix(line, "#"), !isTime && pages == nil && cells[1] != "" && !strings.ContainsAny(cells[1], "0123456789"):
			continue // a blank line, a comment, or the header
		case !isTime || cells[0] != "" && !filepath.IsLocal(cells[0]):
			return nil, fmt.Errorf("%s:%d: expected a file of this folder, a tab, its Unix time in milliseconds, a tab, and its HTTP status; save it as UTF-8", path, number+1)
		}
		page := savedPage{at: at, file: filepath.Join(folder, cells[0]), status: http.StatusOK}
		if status, err := strconv.Atoi(cells[2]); err == nil {
			page.status = status
		} else if cells[2] != "" {
			page.failure = strings.TrimSpace(strings.TrimPrefix(cells[2], "error:"))
		}
		pages = append(pages, page)
	}
	return pages, nil
}

var digitsOfTime = regexp.MustCompile(`\d{10,}(\.\d+)?`)

// loosePages lists the files that are pages of a known engine. They take the times in their names if all have one.
func loosePages(ctx context.Context, folder string, catalog *model.Catalog) (pages []savedPage, err error) {
	entries, err := os.ReadDir(folder)
	reader := scrape.NewSavedPages(catalog)
	var named []time.Time
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() || strings.HasPrefix(entry.Name(), ".") || filepath.Ext(path) == ".llmtop" {
			continue
		}
		if sample := reader.Read(ctx, path, http.StatusOK); sample.State != model.Up || catalog.Recognise(sample.Layout) == nil {
			continue
		}
		pages = append(pages, savedPage{at: info.ModTime(), file: path, status: http.StatusOK})
		if at, ok := unixTime(digitsOfTime.FindString(entry.Name())); ok {
			named = append(named, at)
		}
	}
	if len(named) == len(pages) {
		for i := range pages {
			pages[i].at = named[i]
		}
	}
	return pages, err
}

// unixTime reads seconds, milliseconds, microseconds or nanoseconds, whichever gives a year from 2001 to 2286.
func unixTime(text string) (time.Time, bool) {
	number, err := strconv.ParseFloat(text, 64)
	for _, milliseconds := range []float64{number * 1e3, number, number / 1e3, number / 1e6} {
		if err == nil && 1e12 <= milliseconds && milliseconds < 1e13 {
			return time.UnixMilli(int64(milliseconds + 0.01)), true
		}
	}
	return time.Time{}, false
}

// untimed counts the pages that have the same millisecond as their server's page before.
func untimed(pages []savedPage) (n int) {
	last := map[*savedServer]int64{}
	for _, page := range pages {
		if last[page.server] == page.at.UnixMilli() {
			n++
		}
		last[page.server] = page.at.UnixMilli()
	}
	return n
}

func usualGap(pages []savedPage) time.Duration {
	slices.SortStableFunc(pages, func(a, b savedPage) int { return a.at.Compare(b.at) })
	var gaps []time.Duration
	for i := 1; i < len(pages); i++ {
		gaps = append(gaps, pages[i].at.Sub(pages[i-1].at))
	}
	if slices.Sort(gaps); len(gaps) == 0 {
		return time.Second
	}
	gap := gaps[len(gaps)/2]
	if gap > 750*time.Millisecond {
		return gap.Round(time.Second / 2)
	}
	return max(gap.Round(10*time.Millisecond), 10*time.Millisecond)
}

func samplesOf(ctx context.Context, pages []savedPage) iter.Seq[model.Sample] {
	return func(yield func(model.Sample) bool) {
		// Servers are announced first, so that they are listed by name.
		announced := map[string]*savedServer{}
		for _, page := range pages {
			if page.at.Sub(pages[0].at) < 3*page.server.interval {
				announced[page.server.target.ID] = page.server
			}
		}
		for _, id := range slices.Sorted(maps.Keys(announced)) {
			if server := announced[id]; !yield(model.Sample{Target: server.target, Start: pages[0].at, End: pages[0].at, Interval: server.interval, State: model.Starting}) {
				return
			}
		}
		for _, page := range pages {
			sample := model.Sample{State: model.Down, Cause: page.failure}
			if page.failure == "" {
				sample = page.server.reader.Read(ctx, page.file, page.status)
			}
			sample.Target, sample.Start, sample.End, sample.Interval = page.server.target, page.at, page.at, page.server.interval
			if ctx.Err() != nil || !yield(sample) {
				return
			}
		}
	}
}
