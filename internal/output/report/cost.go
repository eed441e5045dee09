package report

import (
	"slices"

	"github.com/llmtop/llmtop/model"
)

var costs = []measure{
	{key: "cost", title: "Cost", column: "cost"},
	{key: "cost_per_hour", title: "An hour", column: "cost_per_hour"},
	{key: "cost_per_million_output_tokens", title: "A million tokens out", column: "cost_per_million_output_tokens"},
	{key: "idle_cost_share", title: "Paid for idle", column: "idle_cost_share"},
	{key: "energy_kwh", title: "GPU energy", column: "energy_kwh"},
}

// costSections have no rows where nothing has a price.
func (s *Summary) costSections() []section {
	figures := s.measureSection("Cost", costs)
	figures.Note = "In the currency of the prices. A server that is down is paid for."
	if s.unrecorded() > 0 {
		figures.Note += " The time that was not recorded is left out, with its tokens."
	}
	reasons := section{Title: "Cost not known", Header: []string{"Instance", "Why"}, Texts: 2, Wraps: true}
	for _, sub := range s.instances {
		if cost, _ := s.value(sub, costs[0]); cost.Status == model.Empty {
			reasons.Rows = append(reasons.Rows, []string{sub.name(), sub.CostUnknown()})
		}
	}
	if why := s.fleet.CostUnknown(); len(reasons.Rows) == 0 && why != "" {
		reasons.Rows = [][]string{{s.fleet.name(), why}}
	}
	return []section{figures, reasons}
}

// dailyMeasures include the cost, where there is a price.
func (s *Summary) dailyMeasures() []measure {
	if cost, _ := s.value(s.fleet, costs[0]); cost.Status != model.Absent {
		return slices.Concat(daily, costs[:1])
	}
	return daily
}
