package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Origin says where a field comes from on an instance, or why it is missing.
type Origin struct {
	Exported bool
	Series   string // the series that give it, as the page spells them; empty if it is missing or worked out
	Note     string // what else there is to know; for a missing field, what would turn it on
}

// origins are the shapes that an instance's or a device's figures come from.
type origins []*shape

// Origin explains a field of this instance or device. That of an instance's GPU or host needs a question that asked for such a field.
func (o origins) Origin(field *Field) Origin {
	var first Origin
	for _, sh := range o {
		if sh.engine.Subject() == field.Subject {
			origin := o.from(sh, field)
			if origin.Exported {
				return origin
			}
			first = cmp.Or(first, origin)
		}
	}
	return cmp.Or(first, Origin{Note: map[Subject]string{
		OfInstance: "no page of this server has been read yet",
		OfGPU:      "no GPU is joined to it; add its machine's dcgm-exporter as a target (HOST:9400), or run llmtop there",
		OfHost:     "no host is joined to it; add its machine's node exporter as a target (HOST:9100), or run llmtop there",
	}[field.Subject]})
}

// Live reports whether an instance's figure moves with every step of the engine, and not only when a request ends.
func (o origins) Live(field *Field) bool {
	if len(o) == 0 {
		return false
	}
	src := o[0].sources[""][field.index]
	return src != nil && !src.atFinish && !src.readsGauges(field)
}

func (o origins) from(sh *shape, field *Field) Origin {
	switch {
	case field.peakOf != "":
		return o.derived("the highest reading of "+field.peakOf, field.peakOf)
	case field.meanOf != nil:
		return o.derived("the mean of "+strings.Join(field.meanOf, " + "), field.meanOf[0])
	case field.formula != nil:
		return o.derived(field.formula.left+map[byte]string{'*': " x ", '/': " / "}[field.formula.operator]+field.formula.right, field.needs()...)
	case field.ofPeak != "" && sh.catalog.boards[boardKey(cmp.Or(sh.facts[nameFact]...))][field.ofPeak] == 0:
		return Origin{Note: "this board's peak is not known; give it under `boards:` in an engine file"}
	case field.ofPeak != "":
		return o.derived(field.ofPeak+" x the board's peak", field.ofPeak)
	case field.needs() != nil || field.Name == "gpu_lost":
		exported := func(name string) bool { return name == "gpu_lost" || o.Origin(sh.catalog.byName[name]).Exported }
		if field.needs() == nil || slices.ContainsFunc(field.needs(), exported) {
			return Origin{Exported: true, Note: "llmtop works it out from the card's other readings"}
		}
		return o.derived("worked out from "+field.needs()[0], field.needs()[0])
	}
	src := sh.sources[""][field.index]
	if src == nil {
		return Origin{Note: sh.engine.missing(field, sh.catalog)}
	}
	var notes []string
	for _, note := range []struct {
		holds bool
		text  string
	}{
		{sh.promised[field], "the server lists it once it is first used"},
		{src.tracker != nil, "worked out from these series over time"},
		{src.atFinish, "moves only when a request ends, so it is read over the window"},
		{src.lifetime, "covers the server's whole life"},
		{src.estimated, "an estimate"},
		{src.scale != 1, fmt.Sprintf("times %g", src.scale)},
	} {
		if note.holds {
			notes = append(notes, note.text)
		}
	}
	series := src.text
	if len(sh.engine.prefixes) > 0 && sh.engine.prefixes[0] != "" {
		series = strings.ReplaceAll(series, sh.engine.prefixes[0], sh.prefix)
	}
	return Origin{Exported: true, Series: strings.ReplaceAll(series, "?", ""), Note: strings.Join(notes, "; ")}
}

func (o origins) derived(how string, needs ...string) Origin {
	for _, name := range needs {
		if field := o[0].catalog.MustColumn(name).Field; !o.Origin(field).Exported {
			return Origin{Note: "it is " + how + ", and " + field.Name + " is missing"}
		}
	}
	return Origin{Exported: true, Note: how}
}

func (e *Engine) missing(field *Field, c *Catalog) string {
	if hint := e.hints[c.mapping(field)]; hint != "" {
		return hint
	}
	if sources := e.sources[c.mapping(field)]; len(sources) > 0 {
		return fmt.Sprintf("this page has no %s; another version of %s, or its first request, may bring it", strings.ReplaceAll(sources[0].text, "?", ""), e.Title)
	}
	return e.Title + " does not export it"
}

// mapping returns the field under whose name engine files map this one.
func (c *Catalog) mapping(field *Field) *Field {
	if field.mappedAs != "" {
		return c.byName[field.mappedAs]
	}
	return field
}

// Gives reports whether some version of an engine gives a field, and whether only ever as an estimate.
func (c *Catalog) Gives(e *Engine, field *Field) (given, estimated bool) {
	switch {
	case field.Subject != e.Subject():
		return false, false
	case field.Name == "gpu_lost":
		return true, false
	case field.peakOf != "":
		return c.Gives(e, c.byName[field.peakOf])
	case field.meanOf != nil:
		return c.Gives(e, c.byName[field.meanOf[0]])
	case field.formula != nil:
		left, _ := c.Gives(e, c.MustColumn(field.formula.left).Field)
		right, _ := c.Gives(e, c.MustColumn(field.formula.right).Field)
		return left && right, left && right && field.formula.operator == '*'
	case field.needs() != nil:
		given = slices.ContainsFunc(field.needs(), func(name string) bool { gives, _ := c.Gives(e, c.byName[name]); return gives })
		return given, given && (field.ofPeak != "" || field.Name == "gpu_tokens_per_joule")
	}
	sources := e.sources[c.mapping(field)]
	for _, src := range sources {
		if !src.estimated {
			return true, false
		}
	}
	return len(sources) > 0, len(sources) > 0
}
