package report

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/llmtop/llmtop/internal/output/jsonout"
	"github.com/llmtop/llmtop/internal/verdict/diagnose"
	"github.com/llmtop/llmtop/internal/verdict/incident"
	"github.com/llmtop/llmtop/model"
)

// impact is what an incident did to its instances, in the part of it that lies in the range.
type impact struct {
	subject             // those instances together
	from, to  time.Time // that part
	requests  model.Value
	failed    model.Value
	ttft      model.Value // p99
	shortfall []shortfall
}

// shortfall counts the requests that missed an objective, with those that were never answered.
type shortfall struct {
	model.Objective
	missed, of float64
}

// findIncidents must come before any episode is filtered out, so that an incident is the same under every filter.
func (s *Summary) findIncidents(hidden map[string]bool) {
	isShown := func(id string) bool { return !hidden[id] }
	for _, in := range incident.Group(s.Episodes, incident.NewPools(s.Store.Snapshot)) {
		if len(in.Instances) == 0 || slices.ContainsFunc(in.Instances, isShown) {
			s.Incidents = append(s.Incidents, in)
		}
	}
}

func (s *Summary) clamp(t time.Time) time.Time {
	switch {
	case t.IsZero(), t.After(s.To):
		return s.To
	case t.Before(s.From):
		return s.From
	}
	return t
}

func (s *Summary) impactOf(in model.Incident) impact {
	im := impact{from: s.clamp(in.Since), to: s.clamp(in.Until)}
	requests, failed := s.catalog.MustColumn("requests_per_second.total"), s.catalog.MustColumn("finish_error_per_second.total")
	ttft := s.catalog.MustColumn("ttft.p99")
	q := model.Question{
		From: im.from, At: im.to, Scope: in.Instances, Percentiles: s.percentiles, Columns: []model.Column{requests, failed, ttft},
		Objectives: s.Objectives, Silences: diagnose.Silences(in.Episodes, im.to),
	}
	fleet := s.Store.Snapshot(q).Fleet
	im.requests, im.failed = fleet.Value(requests), fleet.Value(failed)
	if !incident.IsBreakdown(in) { // the few requests that a broken server answers say nothing of the rest
		im.ttft = fleet.Value(ttft)
	}
	for _, a := range fleet.Objectives {
		if all := a.Count + a.Held; a.Now.Status == model.Known {
			im.shortfall = append(im.shortfall, shortfall{Objective: a.Objective, missed: math.Round(all * (1 - a.Now.Number)), of: math.Round(all)})
		}
	}
	im.peaks = map[string]peak{}
	for _, name := range peaked {
		value, at := s.Store.Peak(q, s.catalog.MustColumn(name).Field)
		im.peaks[name] = peak{Value: value, at: at}
	}
	return im
}

// phrases tells an impact in words, leaving out what is unknown or nil.
func (im impact) phrases(in model.Incident) (all []string) {
	if in.Held > 0 {
		all = append(all, "about "+countCell(in.Held)+" requests held")
	}
	for _, short := range im.shortfall {
		if short.missed > 0 {
			all = append(all, fmt.Sprintf("about %s of %s missed %s", countCell(short.missed), countCell(short.of), short.Objective))
		}
	}
	if im.failed.Number > 0 {
		all = append(all, cell(im.failed, model.Count)+" failed")
	}
	if waiting := im.peaks["waiting"]; waiting.Number > 0 {
		all = append(all, "up to "+countCell(waiting.Number)+" waiting")
	}
	if im.ttft.Status == model.Known {
		all = append(all, "TTFT p99 "+cell(im.ttft, model.Seconds))
	}
	return all
}

func (s *Summary) incidentLength(in model.Incident) string {
	return s.length(model.Episode{Finding: model.Finding{Since: in.Since}, Until: in.Until, CutShort: in.CutShort})
}

func (s *Summary) incidentSection() section {
	sec := section{Title: "Incidents", Header: []string{"ID", "Cause", "Where", "Since", "Lasted", "Impact"}, Texts: 6, Wraps: true}
	switch {
	case len(s.Incidents) == 0:
		sec.Note = "None."
	case len(s.Incidents) > mostEvents:
		sec.Note = fmt.Sprintf("The last %d of %d; --json has them all.", mostEvents, len(s.Incidents))
	default:
		sec.Note = "llmtop report --incident ID writes one up."
	}
	for _, in := range s.Incidents[max(len(s.Incidents)-mostEvents, 0):] {
		impact := cmp.Or(strings.Join(s.impactOf(in).phrases(in), "; "), "none measured")
		sec.Rows = append(sec.Rows, []string{in.ID, in.Cause.ID, in.Where(strings.Clone), s.clock(in.Since), s.incidentLength(in), impact})
	}
	return sec
}

// WriteIncidents lists them alone, as text or JSON.
func (s *Summary) WriteIncidents(out io.Writer, asJSON bool) error {
	if !asJSON {
		_, err := io.WriteString(out, strings.Join(s.about(), "\n")+"\n"+s.incidentSection().text())
		return err
	}
	e := encoder{Encoder: new(jsonout.Encoder), s: s}
	_, err := out.Write(e.Line(func() {
		e.Count("schema", jsonout.Schema)
		e.heading()
		jsonout.Objects(e.Encoder, "incidents", s.Incidents, e.incident)
	}))
	return err
}

func (e encoder) incident(in *model.Incident) {
	e.String("id", in.ID).String("cause", in.Cause.ID).String("severity", string(in.Severity))
	e.Strings("instances", in.Instances)
	e.Time("since", in.Since).Time("until", in.Until).Bool("cut_short", in.CutShort)
	e.String("summary", in.Cause.Summary()).String("advice", in.Cause.Advice)
	if e.s.isWriteUp {
		e.Strings("account", e.s.account(*in))
		jsonout.Objects(e.Encoder, "timeline", e.s.moments(*in), func(m *moment) {
			e.Time("time", m.at).String("instance", m.instance).String("summary", m.what)
		})
	}
	im := e.s.impactOf(*in)
	e.Object("impact", func() {
		e.Number("seconds", in.Lasted(e.s.End).Seconds()).Count("instances", len(in.Instances))
		e.Value("requests", im.requests).Value("failed", im.failed).Number("held_requests", in.Held).Value("ttft_p99", im.ttft)
		jsonout.Objects(e.Encoder, "objectives", im.shortfall, func(short *shortfall) {
			e.String("field", short.Within.Field.Name).Number("limit", short.Limit).Number("missed", short.missed).Number("count", short.of)
		})
		e.Strings("estimated", append(e.peaks(im.subject), "held_requests", "ttft_p99", "objectives"))
	})
	jsonout.Objects(e.Encoder, "findings", in.Episodes, e.episode)
}
