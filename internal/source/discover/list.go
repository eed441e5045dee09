package discover

import (
	"errors"
	"fmt"
	"regexp"
	"sort"
	"strings"

	"github.com/llmtop/llmtop/internal/text/decode"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/scrape"
)

// entry is a target as a list gives it.
type entry struct {
	line   int
	text   string
	labels model.Labels
}

var (
	comment = regexp.MustCompile(`(^|\s)#.*`)
	// tidy makes line ends alike, and drops the byte order marks that are left inside files joined with cat.
	tidy = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "")
)

// parseList reads a list in either form. An error starts with the file's name and the line.
func parseList(name string, content []byte) ([]scrape.Target, error) {
	targets, err := listedTargets(tidy.Replace(string(decode.Text(content))))
	if err != nil {
		return nil, fmt.Errorf("%s:%w", name, err)
	}
	return targets, nil
}

func atLine(line int, err error) error { return fmt.Errorf("%d: %w", line, err) }

func listedTargets(text string) ([]scrape.Target, error) {
	entries, err := readEntries(text)
	if err != nil {
		return nil, err
	}
	expanded, err := expandEntries(entries)
	if err != nil {
		return nil, err
	}
	return parseEntries(expanded)
}

// readEntries tells the list's form by its first line that is no comment.
func readEntries(text string) ([]entry, error) {
	lines := lineEntries(text)
	if len(lines) > 0 && startsFileSD.MatchString(lines[0].text) {
		return fileSDEntries(text)
	}
	return lines, nil
}

func lineEntries(text string) []entry {
	var entries []entry
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(comment.ReplaceAllString(line, ""))
		if line != "" {
			entries = append(entries, entry{line: i + 1, text: line})
		}
	}
	return entries
}

func expandEntries(entries []entry) ([]entry, error) {
	var expanded []entry
	for _, e := range entries {
		texts, err := Expand(e.text)
		if err != nil {
			return nil, atLine(e.line, err)
		}
		if len(expanded)+len(texts) > scrape.MostTargets {
			return nil, atLine(e.line, errTooMany)
		}
		for _, text := range texts {
			expanded = append(expanded, entry{line: e.line, text: text, labels: e.labels})
		}
	}
	return expanded, nil
}

func parseEntries(entries []entry) ([]scrape.Target, error) {
	texts := make([]string, len(entries))
	labels := map[string]model.Labels{} // by id, from the first entry that has it
	for i, e := range entries {
		alone, err := scrape.ParseTargets([]string{e.text})
		if err == nil && alone[0].Saved() {
			err = errors.New("it names a file, not a server; write HOST:PORT or a URL")
		}
		if err != nil {
			return nil, atLine(e.line, err)
		}
		if _, twice := labels[alone[0].ID()]; !twice {
			labels[alone[0].ID()] = e.labels
		}
		texts[i] = e.text
	}
	targets, err := scrape.ParseTargets(texts)
	if err != nil { // two entries clash; the second of them ends the shortest start of the list that fails
		second := sort.Search(len(texts), func(i int) bool {
			_, err := scrape.ParseTargets(texts[:i+1])
			return err != nil
		})
		return nil, atLine(entries[second].line, err)
	}
	for i, t := range targets {
		about := t.About()
		about.Labels = labels[t.ID()]
		targets[i] = t.WithAbout(about)
	}
	return targets, nil
}
