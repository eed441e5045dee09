package themes

import (
	"errors"
	"image/color"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/charmbracelet/x/ansi"
)

func load(t *testing.T, files map[string]string) ([]Theme, error) {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Load(dir)
}

func TestBuiltInThemesAreCompleteAndDocumented(t *testing.T) {
	all, err := Load(filepath.Join(t.TempDir(), "missing"))
	if err != nil || len(all) < 7 || all[0].Name() != "default" {
		t.Fatalf("Load = %d themes, %v", len(all), err)
	}
	docs, err := os.ReadFile("../docs/themes.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, theme := range all {
		if len(theme.styles) != len(roles) {
			t.Errorf("%s sets %d of %d roles", theme.Name(), len(theme.styles), len(roles))
		}
		if row := "| `" + theme.Name() + "` | " + theme.Description() + " |"; !strings.Contains(string(docs), row) {
			t.Errorf("docs/themes.md lacks %s", row)
		}
	}
	for _, role := range roles {
		if !strings.Contains(string(docs), "`"+string(role)+"`") {
			t.Errorf("docs/themes.md lacks the role %s", role)
		}
		foreground := all[0].Style(role).Foreground
		if _, basic := foreground.(ansi.BasicColor); !basic && foreground != nil {
			t.Errorf("the default's %s is not one of the 16 colours", role)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const plain = "description: Mine\naccent: \"bold #112233 on #abc\"\n"
	var little, big []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + plain)) {
		little = append(little, byte(unit), byte(unit>>8))
		big = append(big, byte(unit>>8), byte(unit))
	}
	want := Style{
		Foreground: color.RGBA{R: 0x11, G: 0x22, B: 0x33, A: 0xff},
		Background: color.RGBA{R: 0xaa, G: 0xbb, B: 0xcc, A: 0xff},
		Bold:       true,
	}
	for name, text := range map[string]string{
		"plain":             plain,
		"BOM and CRLF":      "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"),
		"UTF-16LE":          string(little),
		"UTF-16BE":          string(big),
		"unquoted":          "description: Mine #1\naccent: bold #112233 on #abc # a comment\n",
		"capitals and tabs": "Description:\tMine\nAccent:\tBOLD #112233 on #ABC",
	} {
		all, err := load(t, map[string]string{"mine.yml": text})
		mine := all[len(all)-1]
		if err != nil || mine.Name() != "mine" || mine.Description() != "Mine" || mine.Style(Accent) != want {
			t.Errorf("%s: %+v, %v", name, mine, err)
		}
		if mine.Style(Good) != all[0].Style(Good) {
			t.Errorf("%s: an omitted role is not the default's", name)
		}
	}
}

func TestAFileReplacesABuiltInTheme(t *testing.T) {
	before, _ := load(t, nil)
	after, err := load(t, map[string]string{"nord.yaml": "good: 42", "notes.txt": "[", "._nord.yaml": "["})
	if err != nil || len(after) != len(before) {
		t.Fatalf("%d themes, then %d: %v", len(before), len(after), err)
	}
	i := index(after, "nord")
	if after[i].Style(Good).Foreground != ansi.IndexedColor(42) || after[i].Style(Accent) != before[i].Style(Accent) {
		t.Errorf("nord = %+v", after[i])
	}
}

func TestMistakesNameTheLineAndTheFix(t *testing.T) {
	for text, want := range map[string]string{
		"good: green\nacent: red":  `bad.yaml:2: unknown role "acent": use description, background, text`,
		"\n\ngood: #12345":         `bad.yaml:3: "#12345" is not a colour: use #rrggbb`,
		"good: 256":                `bad.yaml:1: "256" is not a colour`,
		"good:":                    "bad.yaml:1: good has no value",
		"good: [red]":              "bad.yaml:1: good takes one value",
		"good: red blue":           "a colour too many",
		"good: red on":             "needs a background colour",
		"good: red\ngood: blue":    "bad.yaml:2: good is already set on line 1",
		"- red":                    "bad.yaml:1: not a theme",
		"good: red\n  text: blue":  "bad.yaml:2: mapping values",
		"g\x00o\x00o\x00d\x00":     "bad.yaml:1: control characters are not allowed: save it as UTF-8",
		strings.Repeat("#", 1<<17): "too large",
	} {
		all, err := load(t, map[string]string{"bad.yaml": text, "fine.yaml": "good: blue"})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: got %v, want %s", text, err, want)
		}
		if index(all, "fine") < 0 || index(all, "bad") >= 0 {
			t.Errorf("%.30q: the wrong themes were kept", text)
		}
	}
}

func TestTheErrorNamesEachBrokenTheme(t *testing.T) {
	_, err := load(t, map[string]string{"my-nord.yaml": "[", "nord.yaml": "good: 42", "other.YML": "good: nord.yaml"})
	failed, ok := errors.AsType[*LoadError](err)
	if !ok || !slices.Equal(failed.Broken, []string{"my-nord", "other"}) {
		t.Errorf("got %#v", err)
	}
}
