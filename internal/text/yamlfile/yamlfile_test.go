package yamlfile

import (
	"fmt"
	"slices"
	"testing"

	"go.yaml.in/yaml/v3"
)

func TestSyntaxError(t *testing.T) {
	for text, want := range map[string]string{
		"a: b: c":      "1 mapping values are not allowed in this context",
		"a: b\n  c: d": "2 mapping values are not allowed in this context",
		"a: \xff":      "1 invalid leading UTF-8 octet",
	} {
		err := yaml.Unmarshal([]byte(text), new(yaml.Node))
		if err == nil {
			t.Fatalf("%q was read", text)
		}
		line, problem := SyntaxError(err)
		if got := fmt.Sprint(line, " ", problem); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestPairsAndItems(t *testing.T) {
	const text = `one: &x x
list: &list [*x, y]
alias: *list
nothing:
one: z
`
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, pair := range Pairs(document.Content[0]) {
		var values []string
		for _, item := range Items(pair.Value) {
			values = append(values, item.Value)
		}
		got = append(got, fmt.Sprint(pair.Key.Value, values, pair.EarlierLine))
		if inner := Pairs(pair.Value); inner != nil {
			t.Errorf("%s is no mapping, but has the pairs %v", pair.Key.Value, inner)
		}
	}
	want := []string{"one[x] 0", "list[x y] 0", "alias[x y] 0", "nothing[] 0", "one[z] 1"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
