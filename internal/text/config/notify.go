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

// The keys that stand beside a webhook.
const (
	formatKey  = "format"
	routingKey = "routing-key"
)

var (
	sinkKinds      = []string{Webhook, Alertmanager, Command, Bell}
	webhookOptions = []string{formatKey, routingKey}
)

// Sink is a place where alerts go.
type Sink struct {
	Kind               string
	URL                string
	Format, RoutingKey string   // of a webhook
	Command            []string // the program and its arguments
	Line               int      // 0 for one from a flag
}

func (p *parser) sinks(n *yaml.Node) (sinks []Sink) {
	for _, item := range yamlfile.Items(n) {
		if item.Kind != yaml.MappingNode {
			p.fail(item, "say what this is: `webhook: URL`, `alertmanager: URL`, `command: [PROGRAM]` or `bell: true`")
		}
		sinks = append(sinks, p.sinksOfItem(item)...)
	}
	return sinks
}

func (p *parser) sinksOfItem(item *yaml.Node) (sinks []Sink) {
	options := map[string]string{}
	p.pairs(item, func(key, value *yaml.Node) {
		if slices.Contains(webhookOptions, key.Value) {
			options[key.Value] = p.text(value)
		} else if sink, wanted := p.sink(key, value); wanted {
			sinks = append(sinks, sink)
		}
	})
	hook := slices.IndexFunc(sinks, func(s Sink) bool { return s.Kind == Webhook })
	if hook >= 0 {
		sinks[hook].Format, sinks[hook].RoutingKey = options[formatKey], options[routingKey]
	} else if len(options) > 0 {
		p.fail(item, "format and routing-key belong to a webhook; put them under `- webhook: URL`, with no dash of their own")
	}
	return sinks
}

func (p *parser) sink(key, value *yaml.Node) (sink Sink, wanted bool) {
	sink = Sink{Kind: key.Value, Line: key.Line}
	switch {
	case !slices.Contains(sinkKinds, sink.Kind):
		p.unknownKey(key, slices.Concat(sinkKinds, webhookOptions), "notify has "+strings.Join(sinkKinds, ", "))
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
