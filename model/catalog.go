package model

import (
	"cmp"
	"embed"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/llmtop/llmtop/internal/text/expression"
)

//go:embed engines/*.yaml
var builtinEngines embed.FS

// recognitionOrder lists the built-in engines. Where a page has the series of two with one subject, the earlier wins.
var recognitionOrder = []string{
	"triton", "vllm", "sglang", "furnace", "llamacpp", "tgi", "trtllm", "nim", "lmdeploy", "dynamo", "ollama",
	"dcgm", "nvidia-smi", "amd", "amdgpu", "triton-gpu", "node", "cadvisor", "cadvisor-docker", "cadvisor-machine", "process",
}

// Catalog holds what llmtop knows: the fields, and the engines that give them. It never changes.
type Catalog struct {
	fields     []*Field
	byName     map[string]*Field
	engines    []*Engine
	labels     []string
	openLabels bool
	boards     map[string]map[string]float64 // peaks by board, then by the activity that they go with
}

// EngineFile is the text of an engine file, and its name for error messages.
type EngineFile struct {
	Name string
	Text []byte
}

// NewCatalog reads the built-in engines and then the user's files.
func NewCatalog(files ...EngineFile) (*Catalog, error) {
	c := &Catalog{byName: map[string]*Field{}, boards: map[string]map[string]float64{}}
	for _, f := range builtinFields {
		c.addField(f)
	}
	for _, f := range deviceFields {
		if f.Kind, f.Subject = cmp.Or(f.Kind, Gauge), OfGPU; strings.HasPrefix(f.Name, string(OfHost)) {
			f.Subject = OfHost
		}
		c.addField(f)
	}
	for _, name := range append(slices.Clip(recognitionOrder), "boards") {
		text, err := builtinEngines.ReadFile("engines/" + name + ".yaml")
		if err != nil {
			return nil, fmt.Errorf("built-in engine %s: %w", name, err)
		}
		if err := c.load(EngineFile{name + ".yaml", text}, true); err != nil {
			return nil, err
		}
	}
	for _, file := range files {
		if err := c.load(file, false); err != nil {
			return nil, err
		}
	}
	if err := c.addProbeSources(); err != nil {
		return nil, err
	}
	return c, nil
}

// addProbeSources maps the probe's series for every kind of server, the user's too.
func (c *Catalog) addProbeSources() error {
	text, err := builtinEngines.ReadFile("engines/probe.yaml")
	if err != nil {
		return err
	}
	root, err := parseYAML(EngineFile{"probe.yaml", text})
	if err != nil {
		return err
	}
	l := &engineLoader{catalog: c, file: "probe.yaml"}
	for _, e := range c.engines {
		if e.subject == instanceSubject {
			l.engine(root, e)
		}
	}
	return l.err
}

func (c *Catalog) addField(f Field) {
	f.index, f.Where = len(c.fields), cmp.Or(f.Where, map[Subject]Where{OfInstance: InEngine, OfGPU: OnGPU, OfHost: OnHost}[f.Subject])
	if f.Kind == Ratio || f.Kind == Distribution {
		f.Combine = Merged
	}
	if f.Unit == Share {
		f.Combine = cmp.Or(f.Combine, Mean)
	}
	f.Combine = cmp.Or(f.Combine, Sum)
	c.fields, c.byName[f.Name] = append(c.fields, &f), &f
}

// Fields lists every field. The caller must not change them.
func (c *Catalog) Fields() []*Field { return slices.Clone(c.fields) }

// Engines lists every engine, in the order in which pages are tried against them.
func (c *Catalog) Engines() []*Engine { return slices.Clone(c.engines) }

// Recognise returns the engine whose series a page has, or nil.
func (c *Catalog) Recognise(l *Layout) *Engine {
	for _, e := range c.engines {
		if len(e.telltales(l)) > 0 {
			return e
		}
	}
	return nil
}

// Engine returns the engine of that name, or nil.
func (c *Catalog) Engine(name string) *Engine {
	for _, e := range c.engines {
		if e.Name == name {
			return e
		}
	}
	return nil
}

// KeptString returns the label under which a JSON document's string at path is kept,
// or nothing: strings that no engine file names can hold prompts and keys.
func (c *Catalog) KeptString(path string) (label string) {
	for _, e := range c.engines {
		if label, ok := e.jsonLabels[path]; ok {
			return label
		}
	}
	return ""
}

// SeriesNames lists every name, in every spelling, that an engine file makes use of.
func (c *Catalog) SeriesNames() []string {
	names := map[string]bool{simulatedSeries: true}
	for _, e := range c.engines {
		add := func(name string, suffixes ...string) {
			for _, spelling := range e.spellings(name) {
				for _, suffix := range append(suffixes, "") {
					names[spelling+suffix] = true
				}
			}
		}
		addAll := func(expr *expression.Expression, suffixes ...string) {
			if expr != nil {
				for _, t := range slices.Concat(expr.Left, expr.Right) {
					add(t.Name, suffixes...)
				}
			}
		}
		for _, expr := range slices.Concat(append(slices.Collect(maps.Values(e.signals)), e.recognise)...) {
			addAll(&expr)
		}
		for _, entry := range slices.Concat(append(slices.Collect(maps.Values(e.about)), e.model)...) {
			if name, _, ofSeries := strings.Cut(entry, "@"); ofSeries {
				add(name)
			}
		}
		for field, sources := range e.sources {
			for _, src := range sources {
				if src.isHistogram(field) {
					addAll(&src.expression, "_bucket", "_sum", "_count")
				}
				for _, expr := range []*expression.Expression{&src.expression, src.zeroWhen, src.unless, src.onlyIf, src.onceMoved, src.fallback} {
					addAll(expr)
				}
				for _, reported := range src.quantiles {
					addAll(&reported.expression)
				}
			}
		}
	}
	return sortedKeys(names)
}
