package config

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/llmtop/llmtop/internal/text/yamlfile"
)

// The kinds of Sink.
const (
	Webhook      = "webhook"
	Alertmanager = "alertmanager"
	Command      = "command"
	Bell         = "bell"
)

var sinkKinds = []string{Webhook, Alertmanager, Command, Bell}

// Sink is a place where alerts go.
type Sink struct {
	Kind    string
	URL     string
	Command []string // the program and its arguments
	Line    int      // 0 for one from a flag
}

func (p *parser) sinks(n *yaml.Node) (sinks []Sink) {
	for _, item := range yamlfile.Items(n) {
		if item.Kind != yaml.MappingNode {
			p.fail(item, "say what this is: `webhook: URL`, `alertmanager: URL`, `command: [PROGRAM]` or `bell: true`")
		}
		p.pairs(item, func(key, value *yaml.Node) {
			if sink, wanted := p.sink(key, value); wanted {
				sinks = append(sinks, sink)
			}
		})
	}
	return sinks
}

func (p *parser) sink(key, value *yaml.Node) (sink Sink, wanted bool) {
	sink = Sink{Kind: key.Value, Line: key.Line}
	switch {
	case !slices.Contains(sinkKinds, sink.Kind):
		p.unknownKey(key, sinkKinds, "notify has "+strings.Join(sinkKinds, ", "))
	case len(yamlfile.Items(value)) == 0:
		p.fail(key, "%s has no value; give it one, or remove the line", sink.Kind)
	case sink.Kind == Bell:
		on, err := strconv.ParseBool(Switch(p.text(value)))
		if err != nil {
			p.fail(value, "bell: %q will not do; write true or false", value.Value)
		}
		return sink, on
	case sink.Kind == Command:
		for _, word := range yamlfile.Items(value) {
			sink.Command = append(sink.Command, p.text(word))
		}
		if program := sink.Command[0]; filepath.Base(program) != program { // a bare name is looked for on PATH
			sink.Command[0] = p.resolve(program)
		}
	default:
		sink.URL = p.text(value)
	}
	return sink, true
}
