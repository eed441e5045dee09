package report

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/model"
)

// Formats are those of a report.
var Formats = []string{"text", "markdown", "json", "html"}

// Write writes the summary in one of Formats, beside another if there is one.
func (s *Summary) Write(out io.Writer, format string, against *Summary) error {
	var text string
	switch format {
	case "html":
		return s.writeHTML(out, against)
	case "json":
		text = s.json(against)
	case "markdown":
		text = s.markdown(against)
	default:
		text = s.text(against)
	}
	_, err := io.WriteString(out, text)
	return err
}

func (s *Summary) text(against *Summary) string {
	text := "llmtop report: " + strings.Join(s.about(), "\n") + "\n"
	for _, sec := range s.sections(against) {
		if text += "\n" + sec.Title + "\n"; sec.Note != "" {
			text += sec.Note + "\n"
		}
		if sec.wraps {
			sec.Rows = wrapped(sec.Rows)
		}
		columns := make([]column, len(sec.Header))
		for i, header := range sec.Header {
			columns[i] = column{header: header, isFigure: i >= sec.Texts}
			for _, row := range sec.Rows {
				columns[i].cells = append(columns[i].cells, row[i])
			}
		}
		if len(sec.Rows) > 0 {
			text += aligned(columns, "")
		}
	}
	return text + "\n" + marksLegend + "\n"
}

func wrapped(rows [][]string) (lines [][]string) {
	const width = 72
	for _, row := range rows {
		name := row[0]
		for _, text := range canvas.Wrap(row[1], width) {
			lines, name = append(lines, []string{name, text}), ""
		}
	}
	return lines
}

// Anything that Markdown, or HTML in it, could take for markup or a link.
var markup = regexp.MustCompile("[\\\\`*_\\[\\]()<>|~!#&@$]|://|www\\.")

var entities = strings.NewReplacer("<", "&lt;", ">", "&gt;", "&", "&amp;", "://", "\\://", "www.", "www\\.")

func plainMarkdown(text string) string {
	return markup.ReplaceAllStringFunc(text, func(found string) string {
		if replaced := entities.Replace(found); replaced != found {
			return replaced
		}
		return `\` + found
	})
}

func (s *Summary) markdown(against *Summary) string {
	var text strings.Builder
	text.WriteString("# llmtop report\n")
	paragraph := func(line string) { fmt.Fprintf(&text, "\n%s\n", plainMarkdown(line)) }
	row := func(cells []string) {
		for _, c := range cells {
			fmt.Fprintf(&text, "| %s ", plainMarkdown(c))
		}
		text.WriteString("|\n")
	}
	for _, line := range s.about() {
		paragraph(line)
	}
	for _, sec := range s.sections(against) {
		if fmt.Fprintf(&text, "\n## %s\n", plainMarkdown(sec.Title)); sec.Note != "" {
			paragraph(sec.Note)
		}
		if len(sec.Rows) == 0 {
			continue
		}
		text.WriteString("\n")
		row(sec.Header)
		row(slices.Concat(slices.Repeat([]string{"---"}, sec.Texts), slices.Repeat([]string{"---:"}, len(sec.Header)-sec.Texts)))
		for _, cells := range sec.Rows {
			row(cells)
		}
	}
	paragraph(marksLegend)
	return text.String()
}

func (s *Summary) json(against *Summary) string {
	e := new(encoder)
	e.object("", func() {
		e.count("schema", schema).summary(s)
		if against == nil {
			return
		}
		e.object("against", func() { e.summary(against) })
		objects(e, "differences", s.pairs(against), func(pair *[2]subject) {
			e.string("instance", pair[0].id)
			for _, d := range s.compare(pair[0], against, pair[1]) {
				by, ratio := d.change()
				e.object(d.key, func() {
					e.value("value", d.now).value("against", d.before).number("difference", by).number("change", ratio)
				})
			}
		})
	})
	return string(e.text) + "\n"
}

func (e *encoder) value(key string, v model.Value) *encoder {
	switch v.Status {
	case model.Known:
		e.number(key, v.Number)
	case model.Empty:
		e.null(key)
	}
	return e
}

func (e *encoder) summary(s *Summary) {
	e.string("source", model.Printable(s.Source)).time("from", s.From).time("to", s.To).literal("thinned", fmt.Sprint(s.Thinned))
	if s.simulated {
		e.literal("simulated", "true")
	}
	e.strings("problems", s.Problems)
	fields := (&Writer{Options: Options{Catalog: s.catalog}}).jsonFields()
	e.object("fleet", func() { e.count("instances", s.count).subject(s, fields, s.fleet) })
	objects(e, "groups", s.groups, func(sub *subject) {
		key := s.GroupBy.Name()
		e.string("key", key).literal("value", string(appendQuoted(nil, sub.id[len(key)+1:]))).count("instances", len(sub.members)).subject(s, fields, *sub)
	})
	objects(e, "instances", s.instances, func(sub *subject) {
		e.string("id", sub.id).string("engine", sub.engine).string("model", sub.model)
		e.string("state", string(sub.state)).string("error", sub.cause).subject(s, fields, *sub)
	})
	gpuFields := fields.of(model.OfGPU)
	objects(e, "gpus", s.gpus, func(d *model.Device) {
		e.string("uuid", d.UUID).string("health", string(d.Health)).strings("problems", d.Problems)
		e.device(gpuFields, d)
	})
	objects(e, "findings", s.findings, func(f *episode) {
		e.string("id", f.Finding).string("severity", string(f.Severity)).string("instance", f.Instance)
		e.time("since", f.since).time("until", f.until).string("summary", f.Cause).string("advice", f.Advice)
	})
	objects(e, "events", s.Events, func(event *model.Event) {
		e.time("time", event.Time).string("kind", string(event.Kind)).string("instance", event.Instance).string("summary", event.Summary())
	})
}

func (e *encoder) subject(s *Summary, fields jsonFields, sub subject) {
	var estimated []string
	e.count("restarts", sub.restarts)
	for _, m := range measures {
		v, _ := s.value(sub, m)
		if e.value(m.key, v); v.Mark == model.Estimate {
			estimated = append(estimated, m.key)
		}
	}
	for _, name := range peaked {
		if p := sub.peaks[name]; p.Status == model.Known {
			if e.number(name+"_peak", p.Number).time(name+"_peak_at", p.at); p.Mark == model.AtMost {
				estimated = append(estimated, name+"_peak")
			}
		}
	}
	e.object("http_statuses", func() {
		for _, c := range s.statuses(sub) {
			e.number(cmp.Or(c.status, "unknown"), c.count)
		}
	})
	objects(e, "days", sub.days, func(d *day) {
		e.string("date", d.date)
		for _, m := range daily {
			v, _ := s.value(subject{Figures: d.Figures}, m)
			e.value(m.key, v)
		}
	})
	e.object("measured_at", func() {
		for _, f := range s.latencies(sub) {
			e.string(f.Name, string(f.Where))
		}
	})
	for i, f := range fields {
		if f.Kind == model.Distribution && e.figure(&fields[i], f.key, sub.Figures) && sub.Estimated(f.Field) {
			estimated = append(estimated, f.key)
		}
	}
	e.objectives(s.attainments(sub))
	e.strings("estimated", estimated)
}
