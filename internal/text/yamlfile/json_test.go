package yamlfile

import (
	"encoding/json"
	"maps"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

func FuzzJSONIsReadAsJSON(f *testing.F) {
	for _, text := range []string{
		`{"path":"\/p\/metrics"}`,
		`{"team": "ml \ud83d\ude80", "half": "\ud83d"}`,
		`{"a\"b": "\\", "c": "\\\/ \": \b\f\n\r\t\u0000"}`,
		"\t{\n\t\"a\"\n\t:\n\t\"b\"\n}\n\t",
		"{\"unprintable\": \"\x7f \u0085 \u2028 \ufffe \xff\"}",
		`{"` + strings.Repeat("k", 2000) + `": "v"}`,
		`{"<<": "# {[*&", "": ""}`,
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var want, got map[string]string
		if json.Unmarshal([]byte(text), &want) != nil {
			t.Skip()
		}
		err := yaml.Unmarshal(FromJSON([]byte(text)), &got)
		if err != nil && strings.Contains(err.Error(), "already defined") {
			t.Skip() // a repeated key is a mistake in either form
		}
		if err != nil || !maps.Equal(got, want) {
			t.Errorf("%q gives %q, %v; want %q", text, got, err, want)
		}
	})
}

func TestJSONKeepsItsLines(t *testing.T) {
	var document yaml.Node
	if err := yaml.Unmarshal(FromJSON([]byte("\ufeff{\"a\"\r\n:\"\\/\u2028\",\r\n\"b\":\r\n1}")), &document); err != nil {
		t.Fatal(err)
	}
	if last := Pairs(document.Content[0])[1]; last.Key.Line != 3 || last.Value.Line != 4 {
		t.Errorf("the key is on line %d and its value on %d, want 3 and 4", last.Key.Line, last.Value.Line)
	}
}

func TestYAMLIsNotRespelled(t *testing.T) {
	const text = "a: '\"\\/\":'\n"
	if got := string(FromJSON([]byte(text))); got != text {
		t.Errorf("got %q", got)
	}
}
