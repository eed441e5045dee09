package model

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/llmtop/llmtop/internal/text/expression"
	"github.com/llmtop/llmtop/internal/verdict/findingid"
)

// engineLoader reads one engine file, and keeps its first mistake.
type engineLoader struct {
	catalog *Catalog
	file    string
	err     error
}

// readers maps each key that a YAML mapping may have to what reads its value.
type readers map[string]func(*yaml.Node)

var plainName = regexp.MustCompile(`^[a-z][a-z0-9_-]*$`)

// load adds a file's engine, or extends the engine that it names.
func (c *Catalog) load(file EngineFile, builtin bool) error {
	root, err := parseYAML(file)
	if err != nil {
		return err
	}
	l := &engineLoader{catalog: c, file: file.Name}
	top := map[string]*yaml.Node{}
	l.pairs(root, func(key, value *yaml.Node) { top[key.Value] = value })
	if top["boards"] != nil {
		if l.pairs(top["boards"], l.board); len(top) == 1 {
			return l.err
		}
	}
	var name string
	if top["name"] != nil {
		name = l.text(top["name"])
	}
	e := c.Engine(name)
	isNew := e == nil
	if isNew {
		e = &Engine{
			Name: name, Title: name, Advice: map[string]string{}, signals: map[signal][]expression.Expression{}, hints: map[*Field]string{}, jsonLabels: map[string]string{}, sources: map[*Field][]*source{},
			about: map[fact][]string{podFact: {"exported_pod", "pod", "pod_name"}, namespaceFact: {"exported_namespace", "namespace", "pod_namespace"}},
		}
		if top["subject"] != nil {
			e.subject = choice(l, top["subject"], gpuSubject, machineSubject, podSubject, containerSubject, processSubject)
		}
	}
	if top["define"] != nil {
		l.pairs(top["define"], func(name, value *yaml.Node) { l.define(e, name, value) })
	}
	l.engine(root, e)
	switch {
	case !plainName.MatchString(name):
		l.fail(root, "the engine needs a name of small letters, digits, - and _; add a line such as `name: myserver`")
	case len(e.recognise) == 0:
		l.fail(root, "%s is a new engine%s, so it needs `recognise:` with a series that only its pages have", name, Suggest(name, recognitionOrder))
	case isNew && builtin:
		c.engines = append(c.engines, e)
	case isNew:
		c.engines = slices.Insert(c.engines, 0, e)
	}
	return l.err
}

func (l *engineLoader) engine(root *yaml.Node, e *Engine) {
	labels := func(to *[]string) func(*yaml.Node) {
		return func(n *yaml.Node) { *to = append(*to, l.labels(n)...) }
	}
	signals := readers{}
	for _, s := range allSignals {
		signals[string(s)] = func(n *yaml.Node) { e.signals[s] = append(l.expressions(n), e.signals[s]...) }
	}
	about := readers{}
	for _, f := range allFacts {
		about[string(f)] = func(n *yaml.Node) { e.about[f] = l.labels(n) }
	}
	readFirst := func(*yaml.Node) {}
	l.mapping(root, readers{
		"subject": readFirst, "boards": readFirst,
		"about":  func(n *yaml.Node) { l.mapping(n, about) },
		"slices": func(n *yaml.Node) { e.parts, e.sliced = append(e.parts, l.labels(n)...), true },
		"name":   readFirst,
		"title":  func(n *yaml.Node) { e.Title = l.text(n) },
		"health": func(n *yaml.Node) { e.Health = l.path(n) },
		"enable": func(n *yaml.Node) { e.Enable = l.text(n) },
		"prefixes": func(n *yaml.Node) {
			for _, item := range items(n) {
				e.prefixes = append(e.prefixes, l.word(item))
			}
		},
		"model":      labels(&e.model),
		"instances":  labels(&e.instances),
		"labels":     labels(&e.labels),
		"parts":      labels(&e.parts),
		"mirrors":    labels(&e.mirrors),
		"signals":    func(n *yaml.Node) { l.mapping(n, signals) },
		"recognise":  func(n *yaml.Node) { e.recognise = append(e.recognise, l.expressions(n)...) },
		"define":     readFirst,
		"path":       func(n *yaml.Node) { e.Path = l.path(n) },
		"info":       func(n *yaml.Node) { e.Info = l.path(n) },
		"path_first": func(n *yaml.Node) { e.PathFirst = l.flag(n) },
		"hints": func(n *yaml.Node) {
			l.pairs(n, func(names, hint *yaml.Node) { l.hint(e, names, hint) })
		},
		"advice": func(n *yaml.Node) {
			l.pairs(n, func(id, text *yaml.Node) { e.Advice[choice(l, id, findingid.Tunable()...)] = Printable(l.text(text)) })
		},
		"stale": func(n *yaml.Node) { e.Stale = time.Duration(min(l.positive(n), 3600) * float64(time.Second)) },
		"json_labels": func(n *yaml.Node) {
			l.pairs(n, func(path, label *yaml.Node) { e.jsonLabels[path.Value] = l.label(label) })
		},
		"fields": func(n *yaml.Node) {
			l.pairs(n, func(name, value *yaml.Node) { l.field(e, name, value) })
		},
	})
}

func (l *engineLoader) expression(n *yaml.Node) expression.Expression {
	e, err := expression.Parse(l.text(n))
	if err != nil {
		l.fail(n, "%v", err)
	}
	return e
}

func (l *engineLoader) expressions(n *yaml.Node) (all []expression.Expression) {
	for _, item := range items(n) {
		all = append(all, l.expression(item))
	}
	return all
}

func (l *engineLoader) path(n *yaml.Node) string {
	if !strings.HasPrefix(l.text(n), "/") || strings.ContainsAny(n.Value, "?# ") {
		l.fail(n, "%q is not a path; write one such as /stats, with no host or query", n.Value)
	}
	return n.Value
}

func (l *engineLoader) label(n *yaml.Node) string {
	if !fieldName.MatchString(l.text(n)) {
		l.fail(n, "%q cannot name a label; use small letters, digits and _", n.Value)
	}
	return n.Value
}

var labelOnAPage = regexp.MustCompile(`^([\w:.]+@)?\w+(\.\w+)*$`)

func (l *engineLoader) labels(n *yaml.Node) (all []string) {
	for _, item := range items(n) {
		if all = append(all, l.text(item)); !labelOnAPage.MatchString(item.Value) {
			l.fail(item, "%q is not the name of a label; write it as the page does, and several as [a, b]", item.Value)
		}
	}
	return all
}

// hint gives a hint to every field whose name matches a pattern such as spec_*.
func (l *engineLoader) hint(e *Engine, pattern, hint *yaml.Node) {
	matched := false
	for _, field := range l.catalog.fields {
		if ok, _ := path.Match(pattern.Value, field.Name); ok {
			e.hints[field], matched = l.text(hint), true
		}
	}
	if !matched {
		l.fail(pattern, "no field matches %q%s; `llmtop fields` lists them", pattern.Value, Suggest(pattern.Value, sortedKeys(l.catalog.byName)))
	}
}

func (l *engineLoader) fail(n *yaml.Node, format string, args ...any) {
	l.err = cmp.Or(l.err, fmt.Errorf("%s:%d: %s", l.file, n.Line, fmt.Sprintf(format, args...)))
}
