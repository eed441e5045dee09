// Package yamlfile helps to read YAML node by node, so that each mistake can be told with its line.
package yamlfile

import (
	"regexp"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// The YAML library has no type for a syntax error, and gives its line only in the text.
var errorText = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)

// SyntaxError splits an error of the YAML parser into its line and its words.
func SyntaxError(err error) (line int, problem string) {
	parts := errorText.FindStringSubmatch(err.Error())
	line, _ = strconv.Atoi(parts[1]) // the parser leaves the number out on line 1
	return max(line, 1), parts[2]
}

// Resolved returns the node that an alias stands for, and any other node itself.
func Resolved(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// IsNull reports whether a value is absent, empty or written as null.
func IsNull(n *yaml.Node) bool { return n.IsZero() || n.Tag == "!!null" }

// Items returns a list's items, with aliases resolved. Null is an empty list, and anything else a list of one.
func Items(n *yaml.Node) []*yaml.Node {
	n = Resolved(n)
	if IsNull(n) {
		return nil
	}
	if n.Kind != yaml.SequenceNode {
		return []*yaml.Node{n}
	}
	items := make([]*yaml.Node, len(n.Content))
	for i, item := range n.Content {
		items[i] = Resolved(item)
	}
	return items
}

// Pair is one `key: value` of a mapping.
type Pair struct {
	Key, Value  *yaml.Node
	EarlierLine int // where the mapping last had the same key, or 0
}

// Pairs returns a mapping's pairs in order, with aliases among the values resolved. Any other node has none.
func Pairs(n *yaml.Node) []Pair {
	if n.Kind != yaml.MappingNode {
		return nil
	}
	var pairs []Pair
	lines := map[string]int{}
	for nodes := range slices.Chunk(n.Content, 2) {
		key, value := nodes[0], nodes[1]
		pairs = append(pairs, Pair{Key: key, Value: Resolved(value), EarlierLine: lines[key.Value]})
		lines[key.Value] = key.Line
	}
	return pairs
}
