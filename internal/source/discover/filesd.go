package discover

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/llmtop/llmtop/model"
)

const fileSDForm = `write groups as in [{"targets": ["gpu1:8000"], "labels": {"pool": "a"}}]`

var (
	// startsFileSD tells JSON and YAML from a first target, which may start with a bracket too.
	startsFileSD = regexp.MustCompile(`^(\[\s*($|[]{"'])|\{|-(\s|--|$)|%YAML|(targets|labels):(\s|$))`)
	yamlMistake  = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)
	// hostAlone is the only form of target that Prometheus itself takes.
	hostAlone = regexp.MustCompile(`^[^=/]+$`)
	portAlone = regexp.MustCompile(`^:?\d+$`)
)

// fileSDEntries reads Prometheus's file_sd format. YAML's parser takes the JSON too, and keeps line numbers.
func fileSDEntries(text string) ([]entry, error) {
	var entries []entry
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return entries, nil
		} else if err != nil {
			match := yamlMistake.FindStringSubmatch(err.Error())
			line, _ := strconv.Atoi(cmp.Or(match[1], "1")) // the pattern has checked it
			return nil, atLine(line, fmt.Errorf("%s; %s", model.Printable(match[2]), fileSDForm))
		}
		for _, group := range items(document.Content[0]) {
			more, err := groupEntries(group)
			if err != nil {
				return nil, err
			}
			if entries = append(entries, more...); len(entries) > mostTargets {
				return nil, atLine(group.Line, errTooMany)
			}
		}
	}
}

// items returns what a list holds. One thing stands for a list of it, as PowerShell writes it.
func items(node *yaml.Node) []*yaml.Node {
	switch node = cmp.Or(node.Alias, node); {
	case node.Kind == yaml.SequenceNode:
		return node.Content
	case node.IsZero() || node.Tag == "!!null":
		return nil
	}
	return []*yaml.Node{node}
}

func groupEntries(node *yaml.Node) ([]entry, error) {
	if node.Kind == yaml.ScalarNode && node.Tag != "!!null" {
		return []entry{{line: node.Line, text: node.Value}}, nil
	}
	var group struct {
		Targets yaml.Node
		Labels  map[string]string
		Others  map[string]yaml.Node `yaml:",inline"`
	}
	if node.Decode(&group) != nil { // its message quotes values, which can hold a password
		return nil, atLine(node.Line, errors.New("this is not a group with one list of targets and one set of labels; "+fileSDForm))
	}
	for i := 0; i < len(node.Content); i += 2 {
		key := node.Content[i]
		if _, unknown := group.Others[key.Value]; unknown {
			return nil, atLine(key.Line, errors.New("a group has only the keys targets and labels; "+fileSDForm))
		}
	}
	var entries []entry
	labels := publicLabels(group.Labels)
	for _, item := range items(&group.Targets) {
		target := cmp.Or(item.Alias, item)
		if target.Kind != yaml.ScalarNode {
			return nil, atLine(item.Line, errors.New("this target is not text; "+fileSDForm))
		}
		entries = append(entries, entry{item.Line, scrapeURL(strings.TrimSpace(target.Value), group.Labels), labels})
	}
	return entries, nil
}

// publicLabels leaves out what Prometheus does: its own labels, and empty ones.
func publicLabels(all map[string]string) model.Labels {
	public := map[string]string{}
	for name, value := range all {
		if !strings.HasPrefix(name, "__") && value != "" {
			public[model.Printable(name)] = model.Printable(value)
		}
	}
	return model.NewLabels(public)
}

// scrapeURL applies the labels with which Prometheus builds a target's URL.
func scrapeURL(target string, labels map[string]string) string {
	if portAlone.MatchString(target) {
		target = "localhost:" + strings.TrimPrefix(target, ":")
	}
	if !hostAlone.MatchString(target) {
		return target
	}
	query := url.Values{}
	for name, value := range labels {
		if key, isParameter := strings.CutPrefix(name, "__param_"); isParameter {
			query.Set(key, value)
		}
	}
	rest := url.URL{Path: "/" + strings.TrimPrefix(labels["__metrics_path__"], "/"), RawQuery: query.Encode()}
	return cmp.Or(strings.TrimSpace(labels["__scheme__"]), "http") + "://" + target + rest.RequestURI()
}
