package config

import (
	"maps"
	"regexp"
	"slices"
	"testing"
)

// FuzzConfig checks that a file is refused with its line, or gives only known flags, and targets and sinks that are whole.
func FuzzConfig(f *testing.F) {
	f.Add(`interval: 2s
header: [{A: b}, "C: d"]
targets: &t [8000, "@list"]
fleets:
  a: *t
  b:
    - {url: "gpu1:8000", name: x, labels: {a: b}, token-file: ~/t, gpus: [0, 1]}
notify: [{webhook: "http://a"}, {command: [./a, b]}, {bell: on}]
`)
	flags, namesTheLine := []string{"interval", "header"}, regexp.MustCompile(`^config:[1-9]\d*: .`)
	f.Fuzz(func(t *testing.T, text string) {
		file, err := Parse("config", []byte(text), flags)
		if err != nil {
			if !namesTheLine.MatchString(err.Error()) {
				t.Errorf("%q names no line", err)
			}
			return
		}
		targets := slices.Concat(append(slices.Collect(maps.Values(file.Fleets)), file.Targets)...)
		if slices.ContainsFunc(targets, func(t Target) bool { return t.URL == "" || t.Line < 1 }) ||
			slices.ContainsFunc(file.Settings, func(s Setting) bool { return s.Flag != "header" && (s.Flag != "interval" || len(s.Values) != 1) }) ||
			slices.ContainsFunc(file.Notify, func(s Sink) bool {
				return !slices.Contains(sinkKinds, s.Kind) || s.Kind == Command && len(s.Command) == 0
			}) {
			t.Errorf("it is read as %+v", file)
		}
	})
}
