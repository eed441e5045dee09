package themes

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"go.yaml.in/yaml/v3"
)

const shape = `write one "role: style" a line, such as "accent: bold cyan"`

var (
	// YAML would take the colour in `text: #d8dee9` for a comment.
	bareHex  = regexp.MustCompile(`(?m)^([ \t]*[\w-]+[ \t]*:)[ \t]*((?:[\w-]+[ \t]+)*#[[:alnum:]]+(?:[ \t]+(?:[\w-]+|#[[:alnum:]]+))*)`)
	yamlLine = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)
)

// parse reads a theme file over base, which supplies what the file omits.
func parse(path string, data []byte, base Theme) (Theme, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(quoteHex(decode(data))), &document); err != nil {
		return Theme{}, syntaxError(path, err)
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
	for pair := range slices.Chunk(root.Content, 2) {
		key, line := strings.ToLower(pair[0].Value), pair[0].Line
		if first, ok := seen[key]; ok {
			return Theme{}, fmt.Errorf("%s:%d: %s is already set on line %d: remove one of them", path, line, key, first)
		}
		seen[key] = line
		if err := theme.set(key, pair[1]); err != nil {
			return Theme{}, fmt.Errorf("%s:%d: %w", path, line, err)
		}
	}
	return theme, nil
}

func (t *Theme) set(key string, value *yaml.Node) error {
	if value.Kind == yaml.AliasNode {
		value = value.Alias
	}
	switch {
	case key != "description" && key != "background" && !slices.Contains(roles, Role(key)):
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

func syntaxError(path string, err error) error {
	message := err.Error()
	if match := yamlLine.FindStringSubmatch(message); match != nil {
		message = message[len(match[0]):]
		// The YAML reader leaves the number out on the first line.
		line := match[1]
		if line == "" {
			line = "1"
		}
		path += ":" + line
	}
	return errors.New(path + ": " + message + ": " + shape)
}

// decode gives UTF-8 with Unix line ends, whichever editor saved the file.
func decode(data []byte) string {
	switch {
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}), len(data) > 1 && data[0] != 0 && data[1] == 0:
		data = fromUTF16(data, binary.LittleEndian)
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}), len(data) > 1 && data[0] == 0 && data[1] != 0:
		data = fromUTF16(data, binary.BigEndian)
	}
	tidy := strings.NewReplacer("\ufeff", "", "\r\n", "\n", "\r", "\n", "\u00a0", " ", "\t", " ")
	return tidy.Replace(strings.ToValidUTF8(string(data), "?"))
}

func fromUTF16(data []byte, order binary.ByteOrder) []byte {
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = order.Uint16(data[2*i:])
	}
	return []byte(string(utf16.Decode(units)))
}
