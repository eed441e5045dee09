package model

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

var yamlComplaint = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)

// parseYAML returns the root of a file's one document.
func parseYAML(file EngineFile) (*yaml.Node, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(file.Text))
	var root *yaml.Node
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		switch {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, fmt.Errorf("%s:1: the file is empty; start it with `name:`, or delete it", file.Name)
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			line := "1"
			if match := yamlComplaint.FindStringSubmatch(err.Error()); match != nil && match[1] != "" {
				line = match[1]
			}
			return nil, fmt.Errorf("%s:%s: %s; save it as UTF-8, indent with spaces, and put 'single quotes' round an expression with { } or ?",
				file.Name, line, yamlComplaint.ReplaceAllString(err.Error(), ""))
		case document.Content[0].Tag == "!!null":
		case root != nil:
			return nil, fmt.Errorf("%s:%d: a second document starts here; give each engine a file of its own", file.Name, document.Line)
		default:
			root = document.Content[0]
		}
	}
}

func resolved(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// items returns a list's items; anything else is a list of one.
func items(n *yaml.Node) []*yaml.Node {
	if n.Kind != yaml.SequenceNode {
		return []*yaml.Node{n}
	}
	list := make([]*yaml.Node, len(n.Content))
	for i, item := range n.Content {
		list[i] = resolved(item)
	}
	return list
}

func (l *engineLoader) pairs(n *yaml.Node, read func(key, value *yaml.Node)) {
	if n.Kind != yaml.MappingNode {
		l.fail(n, "expected lines of `key: value` here")
		return
	}
	seen := map[string]int{}
	for pair := range slices.Chunk(n.Content, 2) {
		key := pair[0]
		if line, twice := seen[key.Value]; twice {
			l.fail(key, "%s is also on line %d; keep one, and write alternatives as a list", key.Value, line)
		}
		seen[key.Value] = key.Line
		read(key, resolved(pair[1]))
	}
}

func (l *engineLoader) mapping(n *yaml.Node, read readers) {
	l.pairs(n, func(key, value *yaml.Node) {
		if reader, ok := read[key.Value]; ok {
			reader(value)
			return
		}
		known := sortedKeys(read)
		l.fail(key, "unknown key %q%s; the keys here are %s", key.Value, Suggest(key.Value, known), strings.Join(known, ", "))
	})
}

func (l *engineLoader) text(n *yaml.Node) string {
	if n.Kind != yaml.ScalarNode || n.Value == "" {
		l.fail(n, "expected one value here; put 'single quotes' round one that holds { } or ends in :")
	}
	return strings.TrimSpace(n.Value)
}

// word is text that may be "", as a prefix may.
func (l *engineLoader) word(n *yaml.Node) string {
	if n.Kind == yaml.ScalarNode && n.Tag == "!!str" {
		return n.Value
	}
	return l.text(n)
}

func choice[Word ~string](l *engineLoader, n *yaml.Node, words ...Word) Word {
	var options []string
	for _, word := range words {
		options = append(options, string(word))
	}
	text := l.text(n)
	if !slices.Contains(options, text) {
		l.fail(n, "%q is not known%s; write one of %s", text, Suggest(text, options), strings.Join(options, ", "))
	}
	return Word(text)
}

func (l *engineLoader) flag(n *yaml.Node) (on bool) {
	if n.Decode(&on) != nil {
		l.fail(n, "%q is not known; write true or false", n.Value)
	}
	return on
}

func (l *engineLoader) positive(n *yaml.Node) float64 {
	number, err := strconv.ParseFloat(n.Value, 64)
	if valid := number > 0 && number < math.Inf(1); err != nil || !valid {
		l.fail(n, "%q is not a number above 0; for milliseconds write 0.001, for percent 0.01", n.Value)
	}
	return number
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
