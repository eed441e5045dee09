// Package ui is the terminal dashboard. It turns keys into questions for a
// Source and draws the answers; it does no arithmetic on metrics.
package ui

import (
	"context"
	"time"

	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/themes"
)

// Source answers the dashboard's questions. Now, Interval and SetInterval must
// return at once, also while another method runs. The others may be slow: they
// are called one at a time, away from the goroutine that handles keys.
type Source interface {
	Now() time.Time
	Snapshot(model.Question) model.Snapshot
	Chart(model.ChartQuestion) model.Chart
	Heatmap(model.ChartQuestion) model.Heatmap
	Page(id string, at time.Time) model.Page
	SeriesChart(model.ChartQuestion, model.Series) model.Chart
	Interval() time.Duration
	SetInterval(time.Duration)
}

// Options says what the dashboard shows at first. Source and Catalog are required.
type Options struct {
	Source   Source
	Catalog  *model.Catalog
	Question model.Question // the starting Window, RateWindow, Range and Percentiles
	Columns  []model.Column // of the table; if empty, the most useful ones that fit
	Sort     model.Order
	Filter   model.Filter
	Themes   []themes.Theme
	Theme    string         // the name of one of Themes; if empty, the first
	Location *time.Location // of clock times; if nil, local time

	ASCII, NoColor, NoMouse bool
}

// Run shows the dashboard on standard output. It returns nil when the user
// quits, ctx ends, the process gets SIGINT, SIGTERM or SIGHUP, or the terminal
// goes away, and it leaves the terminal as it found it.
func Run(ctx context.Context, o Options) error {
	return runOnTerminal(ctx, newDashboard(o))
}
