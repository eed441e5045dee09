// Package config reads the config file: defaults for flags, targets, named fleets and where alerts go.
package config

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/llmtop/llmtop/internal/text/flagerr"
	"github.com/llmtop/llmtop/internal/text/secret"
	"github.com/llmtop/llmtop/internal/text/yamlfile"
	"github.com/llmtop/llmtop/model"
)

// File is what a config file says.
type File struct {
	Path     string
	Settings []Setting
	Targets  []Target
	Fleets   map[string][]Target
	Notify   []Sink
}

// Setting gives a flag its values; most flags take one.
type Setting struct {
	Flag   string
	Values []string
	Line   int
}

// Target is a target in any form, with what applies to it alone.
type Target struct {
	URL, Name     string
	Labels        map[string]string
	GPUs          []string
	BatchLimit    string
	Settings      []Setting // of the flags for tokens and TLS
	PriceSettings []Setting
	Prices        model.Prices // what those say, once the flags have read them
	Line          int          // 0 for one from the command line
}

var (
	targetFlags = []string{"token-file", "header", "tls-ca", "tls-cert", "tls-key", "insecure"}
	priceFlags  = []string{"instance-price", "gpu-price", "kwh-price"}
	pathFlags   = []string{"token-file", "tls-ca", "tls-cert", "tls-key", "kubeconfig", "record", "output"}
	listFlags   = []string{"columns", "header", "gpus", "batch-limit", "slo", "alert", "webhook", "alertmanager"}
)

// parser keeps the first mistake.
type parser struct {
	path   string
	err    error
	listed int // targets so far, which aliases can multiply
}

// Parse reads a file's text. Flags are the names that its top level may have besides targets, fleets and notify.
func Parse(path string, text []byte, flags []string) (*File, error) {
	var document yaml.Node
	if err := yaml.Unmarshal(yamlfile.FromJSON(text), &document); err != nil {
		const advice = "save it as UTF-8, indent with spaces, and put 'quotes' round a target with [ or @"
		line, problem := yamlfile.SyntaxError(err)
		return nil, fmt.Errorf("%s:%d: %s; %s", path, line, problem, advice)
	}
	file := &File{Path: path, Fleets: map[string][]Target{}}
	p := &parser{path: path}
	if len(document.Content) == 0 {
		return file, nil
	}
	p.pairs(document.Content[0], func(key, value *yaml.Node) {
		switch {
		case key.Value == "targets":
			file.Targets = p.targets(value)
		case key.Value == "fleets":
			p.pairs(value, func(name, targets *yaml.Node) { file.Fleets[name.Value] = p.targets(targets) })
		case key.Value == "notify":
			file.Notify = p.sinks(value)
		case slices.Contains(flags, key.Value):
			file.Settings = append(file.Settings, p.setting(key, value))
		default:
			known := slices.Concat(flags, []string{"targets", "fleets", "notify"})
			p.unknownKey(key, known, "the keys are targets, fleets, notify and the long names of flags")
		}
	})
	return file, p.err
}

// Fleet returns the targets of a named fleet.
func (f *File) Fleet(name string) ([]Target, error) {
	names := slices.Sorted(maps.Keys(f.Fleets))
	targets, ok := f.Fleets[name]
	switch {
	case len(targets) > 0:
		return targets, nil
	case ok:
		return nil, flagerr.Wrap("fleet", fmt.Errorf("%s has no targets in %s; list some under it", name, f.Path))
	case len(names) == 0:
		return nil, flagerr.Wrap("fleet", fmt.Errorf("%s has no fleets; add %s under `fleets:`", f.Path, name))
	}
	suggestion := model.Suggest(name, names)
	return nil, flagerr.Wrap("fleet", fmt.Errorf("no fleet is called %q%s; %s has %s", name, suggestion, f.Path, strings.Join(names, ", ")))
}

func (p *parser) targets(n *yaml.Node) (targets []Target) {
	const mostListed = 200_000
	for _, item := range yamlfile.Items(n) {
		p.listed++
		if p.listed > mostListed {
			p.fail(item, "the file is over the limit of 200,000 targets in all its fleets; split it")
			return nil
		}
		t := Target{Line: item.Line}
		if item.Kind != yaml.MappingNode {
			t.URL = p.text(item)
		} else {
			p.pairs(item, func(key, value *yaml.Node) { p.targetKey(&t, key, value) })
		}
		if t.URL == "" {
			p.fail(item, "this target needs a `url:`")
		}
		if file, isList := strings.CutPrefix(t.URL, "@"); isList {
			t.URL = "@" + p.resolve(file)
		}
		targets = append(targets, t)
	}
	return targets
}

func (p *parser) targetKey(t *Target, key, value *yaml.Node) {
	switch key.Value {
	case "url":
		t.URL = p.text(value)
	case "name":
		t.Name = p.text(value)
	case "gpus":
		t.GPUs = p.setting(key, value).Values
	case "instance-price", "gpu-price", "kwh-price":
		t.PriceSettings = append(t.PriceSettings, p.setting(key, value))
	case "batch-limit":
		t.BatchLimit = p.text(value)
	case "labels":
		t.Labels = map[string]string{}
		p.pairs(value, func(name, value *yaml.Node) { t.Labels[name.Value] = p.text(value) })
	default:
		known := slices.Concat([]string{"url", "name", "labels", "gpus", "batch-limit"}, priceFlags, targetFlags)
		if !slices.Contains(known, key.Value) {
			p.unknownKey(key, known, "a target has "+strings.Join(known, ", "))
		}
		t.Settings = append(t.Settings, p.setting(key, value))
	}
}

// YAML's older words for true and false, which flags do not know.
var switches = map[string]string{"yes": "true", "on": "true", "no": "false", "off": "false"}

func (p *parser) setting(key, value *yaml.Node) Setting {
	s := Setting{Flag: key.Value, Line: key.Line}
	if value.Kind == yaml.SequenceNode && !slices.Contains(listFlags, s.Flag) {
		p.fail(value, "%s takes one value, not a list", s.Flag)
	}
	for _, item := range yamlfile.Items(value) {
		switch {
		case item.Kind == yaml.MappingNode && s.Flag == "header": // Name: value, without quotes
			p.pairs(item, func(name, value *yaml.Node) { s.Values = append(s.Values, name.Value+": "+p.text(value)) })
		case slices.Contains(pathFlags, s.Flag):
			s.Values = append(s.Values, p.resolve(p.text(item)))
		default:
			s.Values = append(s.Values, p.text(item))
		}
	}
	if len(s.Values) == 0 && !slices.Contains(listFlags, s.Flag) {
		p.fail(key, "%s has no value; give it one, or remove the line", s.Flag)
	}
	return s
}

// Switch returns a value as a flag that is on or off understands it.
func Switch(value string) string { return cmp.Or(switches[strings.ToLower(value)], value) }

// resolve reads a path as its writer meant it: ~ is their home, and a relative one starts at the config's folder.
func (p *parser) resolve(path string) string {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, "~/") {
		return home + path[1:]
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Dir(p.path) + string(filepath.Separator) + path // Join would drop the / that marks a folder
}

func (p *parser) pairs(n *yaml.Node, read func(key, value *yaml.Node)) {
	if n.Kind != yaml.MappingNode && !yamlfile.IsNull(n) {
		p.fail(n, "expected lines of `key: value` here, with a space after the colon")
	}
	for _, pair := range yamlfile.Pairs(n) {
		if pair.EarlierLine != 0 {
			p.fail(pair.Key, "%s is also on line %d; keep one", shownKey(pair.Key), pair.EarlierLine)
		}
		read(pair.Key, pair.Value)
	}
}

func (p *parser) text(n *yaml.Node) string {
	if yamlfile.IsNull(n) {
		p.fail(n, "this has no value; give one, or remove the line")
	} else if n.Kind != yaml.ScalarNode {
		p.fail(n, "expected one value here; put 'quotes' round one that starts with [ or holds \": \"")
	}
	return strings.TrimSpace(n.Value)
}

func (p *parser) fail(n *yaml.Node, format string, args ...any) {
	p.err = cmp.Or(p.err, fmt.Errorf("%s:%d: %s", p.path, n.Line, fmt.Sprintf(format, args...)))
}

func (p *parser) unknownKey(key *yaml.Node, known []string, advice string) {
	p.fail(key, "unknown key %q%s; %s", shownKey(key), model.Suggest(key.Value, known), advice)
}

// shownKey allows for a URL that was typed where a key belongs.
func shownKey(key *yaml.Node) string { return secret.Unparsed(key.Value) }
