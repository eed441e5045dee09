package ui

import (
	"time"

	"github.com/llmtop/llmtop/model"
)

// queries asks for all that a screen needs beyond its snapshot. A question with no columns is not put.
type queries struct {
	panels, dayBefore model.ChartQuestion
	history           historyQuery
	viewQueries
}

// viewQueries are those that a view writes into its needs itself.
type viewQueries struct {
	heatmap          model.ChartQuestion
	trends, compared chartOfEach
	listing          listingQuery
	device           model.Question
	incidents        bool
}

// answers is the message that answers the queries, field for field.
type answers struct {
	to     queries
	serial int // so that a view can tell new ones

	panels, dayBefore model.Chart
	history           history
	heatmap           model.Heatmap
	trends, compared  map[string]model.Chart // by the row's id
	listing           listing
	device            model.Snapshot
	incidents         []model.Incident
}

func (q queries) answer(source Source, last answers) answers {
	a := answers{
		to:       q,
		serial:   last.serial + 1,
		trends:   q.trends.answer(source),
		compared: q.compared.answer(source),
		listing:  q.listing.answer(source, last.listing),
		history:  q.history.answer(source, last.history),
	}
	if len(q.panels.Columns) > 0 {
		a.panels = source.Chart(q.panels)
	}
	if knowing, ok := source.(IncidentSource); ok && q.incidents {
		a.incidents = knowing.Incidents()
	}
	if len(q.device.Columns) > 0 {
		a.device = source.Snapshot(q.device)
	}
	if len(q.heatmap.Columns) > 0 {
		a.heatmap = source.Heatmap(q.heatmap)
	}
	if len(q.dayBefore.Columns) > 0 {
		a.dayBefore = source.Chart(q.dayBefore)
	}
	return a
}

const fewestPoints = 31

// question asks for the lines of all the panels at once.
func (n chartNeeds) question(f *frame) model.ChartQuestion {
	leastStep := max(f.scrapeEvery, time.Millisecond) // closer points would only repeat a scrape
	if f.settings.grows {
		leastStep *= 2 // each step moves every chart along, which is most of what goes to the terminal
	}
	q := f.chartQuestion(min(n.points, max(int(f.settings.span/leastStep)+1, fewestPoints)))
	for _, p := range n.panels {
		q.Columns = append(q.Columns, p.columns...)
		if p.ceiling != "" {
			q.Columns = append(q.Columns, f.column(p.ceiling))
		}
	}
	if n.scope != nil {
		q.Scope = n.scope
	}
	return q
}

// chartOfEach asks for the same chart of several instances or groups.
type chartOfEach struct {
	question model.ChartQuestion
	scopes   map[string][]string // by the row's id
}

func newChartOfEach(question model.ChartQuestion, rows []*fleetRow) chartOfEach {
	scopes := map[string][]string{}
	for _, row := range rows {
		scopes[row.id] = row.scope()
	}
	return chartOfEach{question: question, scopes: scopes}
}

func (q chartOfEach) answer(source Source) map[string]model.Chart {
	charts := map[string]model.Chart{}
	for id, scope := range q.scopes {
		q.question.Scope = scope
		charts[id] = source.Chart(q.question)
	}
	return charts
}

// historyQuery asks for the events, and for the fleet's load if it has points. It is put again only when the history grows.
type historyQuery struct {
	wanted    bool
	kept      period
	points    int
	marksMade int
}

type history struct {
	to       historyQuery
	events   []model.Event
	told     int         // how many events the source gave
	newest   model.Event // the last of those
	activity []float64
}

func (h history) loaded() bool { return h.to.wanted }

func (q historyQuery) answer(source Source, last history) history {
	if q == last.to {
		return last
	}
	h := history{to: q}
	if q.wanted {
		h.takeEvents(source.Events(), last)
	}
	if q.points > 0 {
		h.activity = source.Activity(q.points)
	}
	return h
}

// takeEvents sorts them again only when there are new ones.
func (h *history) takeEvents(events []model.Event, last history) {
	if len(events) == 0 {
		return
	}
	h.told, h.newest = len(events), events[len(events)-1]
	h.events = last.events
	if h.told != last.told || h.newest != last.newest {
		h.events = model.Confirmed(events)
	}
}
