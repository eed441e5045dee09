package discover

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"net/url"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/llmtop/llmtop/internal/text/yamlfile"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/scrape"
)

const fileSDForm = `write groups as in [{"targets": ["gpu1:8000"], "labels": {"pool": "a"}}]`

var (
	// startsFileSD tells JSON and YAML from a first target, which may start with a bracket too. Go writes an empty list as null.
	startsFileSD = regexp.MustCompile(`^(\[\s*($|[]{"'])|\{|-(\s|--|$)|%YAML|null$|(targets|labels):(\s|$))`)
	// hostAlone is the only form of target that Prometheus itself takes.
	hostAlone = regexp.MustCompile(`^[^=/]+$`)
	portAlone = regexp.MustCompile(`^:?\d+$`)
)

// fileSDEntries reads Prometheus's file_sd format. YAML's parser takes the JSON too, and keeps line numbers.
func fileSDEntries(text string) ([]entry, error) {
	var entries []entry
	decoder := yaml.NewDecoder(bytes.NewReader(yamlfile.FromJSON([]byte(text))))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return entries, nil
		}
		if err != nil {
			line, problem := yamlfile.SyntaxError(err)
			return nil, notFileSD(line, model.Printable(problem))
		}
		// One group may stand for a list of it, as PowerShell writes it.
		for _, group := range yamlfile.Items(document.Content[0]) {
			more, err := groupEntries(group)
			if err != nil {
				return nil, err
			}
			entries = append(entries, more...)
			if len(entries) > scrape.MostTargets {
				return nil, atLine(group.Line, errTooMany)
			}
		}
	}
}

func notFileSD(line int, problem string) error {
	return atLine(line, errors.New(problem+"; "+fileSDForm))
}

func groupEntries(node *yaml.Node) ([]entry, error) {
	if node.Kind == yaml.ScalarNode && !yamlfile.IsNull(node) {
		return []entry{{line: node.Line, text: node.Value}}, nil
	}
	var group struct {
		Targets yaml.Node
		Labels  map[string]string
		Others  map[string]yaml.Node `yaml:",inline"`
	}
	if node.Decode(&group) != nil { // its message quotes values, which can hold a password
		return nil, notFileSD(node.Line, "this is not a group with one list of targets and one set of labels")
	}
	for _, pair := range yamlfile.Pairs(node) {
		if _, unknown := group.Others[pair.Key.Value]; unknown {
			return nil, notFileSD(pair.Key.Line, "a group has only the keys targets and labels")
		}
	}
	var entries []entry
	labels := publicLabels(group.Labels)
	for _, target := range yamlfile.Items(&group.Targets) {
		if target.Kind != yaml.ScalarNode {
			return nil, notFileSD(target.Line, "this target is not text")
		}
		text := scrapeURL(strings.TrimSpace(target.Value), group.Labels)
		entries = append(entries, entry{line: target.Line, text: text, labels: labels})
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
	scheme := cmp.Or(strings.TrimSpace(labels["__scheme__"]), "http")
	return scheme + "://" + target + rest.RequestURI()
}
