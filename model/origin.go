package model

import (
	"fmt"
	"strings"
)

// Origin says where a field comes from on an instance, or why it is missing.
type Origin struct {
	Exported bool
	Series   string // the series that give it, as the page spells them; empty if it is missing or worked out
	Note     string // what else there is to know; for a missing field, what would turn it on
}

// Origin explains a field of this instance.
func (in *Instance) Origin(field *Field) Origin {
	sh := in.shape
	switch {
	case sh == nil:
		return Origin{Note: "no page of this server has been read yet"}
	case field.peakOf != "":
		return in.derivedOrigin("the highest reading of "+field.peakOf, field.peakOf)
	case field.meanOf != nil:
		return in.derivedOrigin("the mean of "+strings.Join(field.meanOf, " + "), field.meanOf[0])
	case field.formula != nil:
		return in.derivedOrigin(field.formula.left+" x "+field.formula.right, field.formula.left, field.formula.right)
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
		{src.tracker != nil, "worked out from these series as requests run"},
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

func (in *Instance) derivedOrigin(how string, needs ...string) Origin {
	for _, name := range needs {
		if field := in.shape.catalog.MustColumn(name).Field; !in.Origin(field).Exported {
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
	case field.peakOf != "":
		return c.Gives(e, c.byName[field.peakOf])
	case field.meanOf != nil:
		return c.Gives(e, c.byName[field.meanOf[0]])
	case field.formula != nil:
		left, _ := c.Gives(e, c.MustColumn(field.formula.left).Field)
		right, _ := c.Gives(e, c.MustColumn(field.formula.right).Field)
		return left && right, left && right
	}
	sources := e.sources[c.mapping(field)]
	for _, src := range sources {
		if !src.estimated {
			return true, false
		}
	}
	return len(sources) > 0, len(sources) > 0
}
