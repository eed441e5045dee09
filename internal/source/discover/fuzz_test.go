package discover

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/llmtop/llmtop/scrape"
)

// FuzzList checks that a list is refused with its line, or gives distinct servers, whatever its line ends.
func FuzzList(f *testing.F) {
	for _, seed := range []string{
		"# a\n 8000 \nw[1-2]=gpu[01,3]:8000 # b\nhttp://me:pw@[::1]:[80-81]/x?y\n",
		`[{"targets": ["a:1", "b[1-2]:2"], "labels": {"pool": "x", "__scheme__": "https", "__param_k": "v", "__metrics_path__": "p"}}]`,
		"- &g\n  targets: &t [a:1]\n  labels: {a: b}\n- *g\n- targets: *t\n---\n- c:3\n",
	} {
		f.Add(seed)
	}
	namesTheLine := regexp.MustCompile(`^list:[1-9]\d*: \PC+$`)
	f.Fuzz(func(t *testing.T, text string) {
		targets, err := parseList("list", []byte(text))
		if err != nil && !namesTheLine.MatchString(err.Error()) {
			t.Errorf("%q names no line, or is not safe to show", err)
		}
		ids := map[string]bool{}
		for _, target := range targets {
			ids[target.ID()] = true
		}
		if len(ids) != len(targets) || len(targets) > scrape.MostTargets || slices.ContainsFunc(targets, scrape.Target.Saved) {
			t.Errorf("it gives %v", targets)
		}
		if utf8.ValidString(text) && !strings.Contains(text, "\r") {
			fromWindows, _ := parseList("list", []byte("\ufeff"+strings.ReplaceAll(text, "\n", "\r\n")))
			if !slices.EqualFunc(targets, fromWindows, func(a, b scrape.Target) bool { return a.About() == b.About() }) {
				t.Errorf("it gives %v, but saved on Windows %v", targets, fromWindows)
			}
		}
	})
}
