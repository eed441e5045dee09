package config

import (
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
	flags := []string{"interval", "header"}
	namesTheLine := regexp.MustCompile(`^config:[1-9]\d*: .`)
	f.Fuzz(func(t *testing.T, text string) {
		file, err := Parse("config", []byte(text), flags)
		if err != nil {
			if !namesTheLine.MatchString(err.Error()) {
				t.Errorf("%q names no line", err)
			}
			return
		}
		targets := file.Targets
		for _, fleet := range file.Fleets {
			targets = append(targets, fleet...)
		}
		for _, target := range targets {
			if target.URL == "" || target.Line < 1 {
				t.Errorf("it gives the target %+v", target)
			}
		}
		for _, s := range file.Settings {
			isOneInterval := s.Flag == "interval" && len(s.Values) == 1
			if s.Flag != "header" && !isOneInterval {
				t.Errorf("it gives the setting %+v", s)
			}
		}
		for _, s := range file.Notify {
			lacksProgram := s.Kind == Command && len(s.Command) == 0
			if !slices.Contains(sinkKinds, s.Kind) || lacksProgram {
				t.Errorf("it gives the sink %+v", s)
			}
		}
	})
}
