package ui

import (
	"context"
	"errors"
	"os"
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
	// Span is how far back the history or the recording reaches, and its newest moment.
	Span() (from, to time.Time)
	// Events lists all that has happened, oldest first.
	Events() []model.Event
	// Activity is the fleet's load at even steps over the Span, and NaN where there is no data.
	Activity(points int) []float64
	Interval() time.Duration
	SetInterval(time.Duration)
}

// IncidentSource is a Source that also knows its incidents, for the Events view.
type IncidentSource interface {
	// Incidents lists them oldest first.
	Incidents() []model.Incident
}

// Options says what the dashboard shows at first. Source and Catalog are required.
type Options struct {
	Source    Source
	Catalog   *model.Catalog
	Question  model.Question // the starting Window, RateWindow, Percentiles, GroupBy and Range; with no Range, it grows with the history
	Columns   []model.Column // of the table; if empty, the most useful ones that fit
	Sort      model.Order
	SickFirst bool // sick instances stand above the others, until the user sorts
	Filter    model.Filter
	Themes    []themes.Theme
	Theme     string         // the name of one of Themes; if empty, the first
	Location  *time.Location // of clock times; if nil, local time

	Replay   *Replay  // nil when live
	Recorder Recorder // nil if recording cannot be started
	Warnings []Warning
	// Mark keeps a mark, which the Source then lists among its Events. The path is empty if it went to no recording. It may be nil.
	Mark func(at time.Time, text string) (path string, err error)
	// ParseTime reads 03:00, 2026-12-24 03:00, -15m or RFC 3339. If it is nil, no time can be typed.
	ParseTime func(text string, now time.Time) (time.Time, error)

	ASCII, NoColor, NoMouse bool
}

// Warning tells of trouble in llmtop itself, such as alerts that are not being delivered.
type Warning struct {
	About string
	Text  func() string // empty while all is well; it must return at once
}

// Replay describes the recording that a Source reads.
type Replay struct {
	Name       string
	Start, End time.Time // the range that was asked for; End is zero to follow to the end
	Speed      float64   // recorded seconds to the second; 0 means 1
	// Problems lists the damage found so far. It is called with each snapshot, and may be nil.
	Problems func() []string
	// SaveClip writes a range to a new file. It may be slow, or nil.
	SaveClip func(from, to time.Time) (path string, err error)
}

// Recorder starts and stops the recording of a live Source. Its methods must return at once.
type Recorder interface {
	Toggle()
	// Status gives no path while nothing is recorded. An error is shown, and the dashboard goes on.
	Status() (path string, err error)
}

// Run shows the dashboard on standard output. It returns nil when the user
// quits, ctx ends, the process gets SIGINT, SIGTERM or SIGHUP, or the terminal
// goes away, and it leaves the terminal as it found it. A clip that is being saved is finished first.
func Run(ctx context.Context, o Options) error {
	d := newDashboard(o)
	err := runOnTerminal(ctx, d)
	return errors.Join(err, d.clips.finish(os.Stderr))
}
