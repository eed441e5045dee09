package ui

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/llmtop/llmtop/internal/verdict/findingid"
	"github.com/llmtop/llmtop/model"
)

// A rule looks at other moments, and over other windows, than the screen does. So that a figure has one value on a screen,
// this file puts the snapshot's into what a finding says.

// quotations are how findings word the evidence that views show too.
var quotations = map[string][]string{
	"waiting":                {"%s waiting"},
	"running":                {"%s running"},
	"kv_usage_max":           {"KV %s", "KV only %s"},
	"preemptions_per_second": {"%s preemptions/s"},
	"requests_per_second":    {"%s requests/s"},
	"errors_per_second":      {"%s a second"},
	"prefix_hit_ratio":       {"%s hits"},
}

var ageInDetail = regexp.MustCompile(` for \d[\w.]*`)

// restateFindings changes the findings of a snapshot in place.
func restateFindings(catalog *model.Catalog, snapshot *model.Snapshot) {
	instances := map[string]*model.Instance{}
	for i := range snapshot.Instances {
		if in := &snapshot.Instances[i]; in.Finding != nil {
			instances[in.ID] = in
		}
	}
	for i := range snapshot.Findings {
		finding := &snapshot.Findings[i]
		if in := instances[finding.Instance]; in != nil && !findingid.IsEffect(finding.ID) {
			restate(catalog, finding, in)
		}
	}
}

func restate(catalog *model.Catalog, finding *model.Finding, in *model.Instance) {
	detail := " " + finding.Detail
	finding.Evidence = slices.Clone(finding.Evidence) // the rule's own is shared
	for i, e := range finding.Evidence {
		for _, quotation := range quotations[e.Name] {
			if now := in.Value(catalog.MustColumn(e.Name)); now.Status == model.Known {
				quote := func(number float64) string { return " " + fmt.Sprintf(quotation, e.Unit.Format(number)) }
				detail = strings.Replace(detail, quote(e.Number), quote(now.Number), 1)
				finding.Evidence[i].Number = now.Number
			}
		}
	}
	finding.Detail = strings.Replace(detail[1:], ", 0 preemptions/s", "", 1)
}

// findingText gives a finding with its age. It leaves out what the screen tells otherwise.
func findingText(f *frame, finding model.Finding) string {
	age, detail := "for "+f.ageText(finding.Since), finding.Detail
	switch {
	case finding.ID == findingid.Restarted:
		age = f.ageText(finding.Since) + " ago"
	case finding.ID == findingid.SLOMissed && len(f.objectives) > 0:
		detail = missedObjectives(f)
	case slices.ContainsFunc(finding.Evidence, func(e model.Evidence) bool { return e.Name == "no_progress_seconds" }):
		detail = strings.Replace(detail, ageInDetail.FindString(detail), "", 1)
	}
	return strings.TrimSuffix(finding.Title+" "+age+": "+detail, ": ")
}

// missedObjectives names them without their shares, which the screen has.
func missedObjectives(f *frame) string {
	var names []string
	for _, a := range f.attainments() {
		if a.Outcome == model.Missed {
			names = append(names, a.String())
		}
	}
	return strings.Join(names, ", ")
}
