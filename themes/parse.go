package themes

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/llmtop/llmtop/internal/text/decode"
	"github.com/llmtop/llmtop/internal/text/yamlfile"
)

const shape = `write one "role: style" a line, such as "accent: bold cyan"`

var (
	// YAML would take the colour in `text: #d8dee9` for a comment. The groups are the key with its colon, and the style.
	bareHex = regexp.MustCompile(`(?m)^([ \t]*[\w-]+[ \t]*:)[ \t]*((?:[\w-]+[ \t]+)*#[[:alnum:]]+(?:[ \t]+(?:[\w-]+|#[[:alnum:]]+))*)`)
	// tidy makes line ends alike, and replaces the blanks that come with text pasted from a web page.
	tidy = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ", "\t", " ", "\ufeff", "")
)

// parse reads a theme file over base, which supplies what the file omits.
func parse(path string, data []byte, base Theme) (Theme, error) {
	text := strings.ToValidUTF8(string(decode.Text(yamlfile.FromJSON(data))), "?")
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(quoteHex(tidy.Replace(text))), &document); err != nil {
		line, problem := yamlfile.SyntaxError(err)
		return Theme{}, fmt.Errorf("%s:%d: %s: save it as UTF-8, and %s", path, line, problem, shape)
	}
	theme := Theme{background: base.background, styles: map[Role]Style{}}
	maps.Copy(theme.styles, base.styles)
	if len(document.Content) == 0 {
		return theme, nil
	}
	root := document.Content[0]
	if root.Kind != yaml.MappingNode {
		return Theme{}, fmt.Errorf("%s:%d: not a theme: %s", path, root.Line, shape)
	}
	seen := map[string]int{}
	for _, pair := range yamlfile.Pairs(root) {
		key := strings.ToLower(pair.Key.Value) // so Good repeats good, which EarlierLine would miss
		line := pair.Key.Line
		if first, ok := seen[key]; ok {
			return Theme{}, fmt.Errorf("%s:%d: %s is already set on line %d: remove one of them", path, line, key, first)
		}
		seen[key] = line
		if err := theme.set(key, pair.Value); err != nil {
			return Theme{}, fmt.Errorf("%s:%d: %w", path, line, err)
		}
	}
	return theme, nil
}

func (t *Theme) set(key string, value *yaml.Node) error {
	isKnown := key == "description" || key == "background" || slices.Contains(roles, Role(key))
	switch {
	case !isKnown:
		return fmt.Errorf("unknown role %q: use description, background, %s", key, roleList())
	case value.Kind != yaml.ScalarNode:
		return fmt.Errorf("%s takes one value: %s", key, shape)
	case key == "description":
		t.description = strings.Join(strings.FieldsFunc(value.Value, isBlank), " ")
		return nil
	case strings.TrimSpace(value.Value) == "":
		return fmt.Errorf(`%s has no value: give it a colour, or "default" for the terminal's own`, key)
	case key == "background":
		background, err := parseColor(strings.ToLower(strings.TrimSpace(value.Value)))
		t.background = background
		return err
	}
	style, err := parseStyle(value.Value)
	t.styles[Role(key)] = style
	return err
}

func isBlank(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }

func roleList() string {
	names := make([]string, len(roles))
	for i, role := range roles {
		names[i] = string(role)
	}
	return strings.Join(names, ", ")
}

func quoteHex(text string) string {
	return bareHex.ReplaceAllStringFunc(text, func(line string) string {
		parts := bareHex.FindStringSubmatch(line)
		if strings.Contains(strings.ToLower(parts[1]), "description") {
			return line
		}
		return parts[1] + ` "` + parts[2] + `"`
	})
}
