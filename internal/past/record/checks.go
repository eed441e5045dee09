package record

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
	"unique"

	"github.com/llmtop/llmtop/internal/verdict/diagnose"
	"github.com/llmtop/llmtop/internal/verdict/findingid"
	"github.com/llmtop/llmtop/model"
)

// checkTexts are the user's objectives and rules as a recording keeps them: as the flags take them, one to a line.
type checkTexts struct{ objectives, alerts string }

func textsOf(checks diagnose.Checks) checkTexts {
	var objectives, alerts []string
	for _, o := range checks.Objectives {
		objectives = append(objectives, fmt.Sprintf("%s@%g", strings.Replace(o.Within.Name(), ".within", "=", 1), o.Goal))
	}
	for _, a := range checks.Alerts {
		alerts = append(alerts, a.String())
	}
	return checkTexts{objectives: strings.Join(objectives, "\n"), alerts: strings.Join(alerts, "\n")}
}

func (t checkTexts) appendTo(out []byte) []byte { return appendTexts(out, t.objectives, t.alerts) }

// checks shares the texts, since every chunk repeats them.
func (f *fields) checks() *checkTexts {
	return &checkTexts{objectives: unique.Make(f.text()).Value(), alerts: unique.Make(f.text()).Value()}
}

// parse leaves out, and tells of, any check that the catalog cannot read, such as one on a field of another user's engine file.
func (t checkTexts) parse(catalog *model.Catalog) (checks diagnose.Checks, problems []string) {
	catalog = catalog.WithLabels(nil, true)
	tell := func(text string, err error) {
		problems = append(problems, model.Printable(fmt.Sprintf("the recorded check '%s' is left out: %v", text, err)))
	}
	isNewline := func(r rune) bool { return r == '\n' }
	for text := range strings.FieldsFuncSeq(t.objectives, isNewline) {
		objectives, err := catalog.Objectives(text)
		if err != nil {
			tell(text, err)
		}
		checks.Objectives = append(checks.Objectives, objectives...)
	}
	for text := range strings.FieldsFuncSeq(t.alerts, isNewline) {
		if alert, err := diagnose.ParseRecordedAlert(catalog, text); err != nil {
			tell(text, err)
		} else {
			checks.Alerts = append(checks.Alerts, alert)
		}
	}
	return checks, problems
}

// parsedChecks saves parsing the same texts for every episode.
type parsedChecks struct {
	checks   diagnose.Checks
	problems []string
}

// Checks returns the objectives and rules with which the recording ran at a time, or else last before it.
// Problems then tells of any that cannot be read.
func (s *Source) Checks(at time.Time) diagnose.Checks {
	v := s.current()
	texts := v.chunkAt(at).checks
	if texts == nil {
		texts = new(v.checksThatFired())
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	parsed, ok := s.parsedChecks[*texts]
	if !ok {
		parsed.checks, parsed.problems = texts.parse(s.catalog)
		s.parsedChecks[*texts] = parsed
	}
	return parsed.checks
}

func (s *Source) problemsOfChecks() (all []string) {
	for _, parsed := range s.parsedChecks {
		all = append(all, parsed.problems...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

var missedObjective = regexp.MustCompile(`(\S+) <= (\S+) for \S+ of \S+ \(goal (\S+)\)`)

// checksThatFired is for the first release's recordings, which name a check only in the events that it caused.
func checksThatFired(chunks []placed, catalog *model.Catalog) checkTexts {
	var events []model.Event
	for _, c := range chunks {
		if c.checks == nil {
			events = append(events, c.events...)
		}
	}
	objectives, alerts := map[string]string{}, map[string]bool{}
	for _, e := range events {
		if rule, isAlert := findingid.AlertRule(e.Finding); isAlert {
			alerts[rule] = true
		}
		if e.Finding != findingid.SLOMissed {
			continue
		}
		for _, match := range missedObjective.FindAllStringSubmatch(e.Cause, -1) {
			header, limit, goal := match[1], match[2], match[3]
			for _, field := range catalog.Fields() {
				if field.Kind == model.Distribution && field.Header == header {
					objectives[field.Name] = field.Name + "=" + limit + "@" + goal
				}
			}
		}
	}
	return checkTexts{
		objectives: strings.Join(slices.Sorted(maps.Values(objectives)), "\n"),
		alerts:     strings.Join(slices.Sorted(maps.Keys(alerts)), "\n"),
	}
}
