package ui

import (
	"cmp"
	"time"

	"github.com/llmtop/llmtop/model"
)

// frame is all that a view may read. The root makes a new one for each use, so changing it changes nothing.
// Its slices and maps are shared, and must be left as they are.
type frame struct {
	// What the source has said.
	reading
	subject     subject   // the scope's figures
	now         time.Time // on the source's clock
	scrapeEvery time.Duration
	loading     bool // a question is on its way
	hasDevices  bool // some GPU or host has been seen
	// answered says, in draw, that the snapshot holds what layOut asked for. Only then is a missing figure not exported.
	answered bool

	// What the user has asked for. The reading can lag behind it.
	wanted     scope
	clock      clock
	settings   settings
	objectives []model.Objective

	// What llmtop itself is doing.
	recording bool
	troubles  []problem

	// The terminal.
	width, height int
	body          band // the rows between the header and the foot
	palette       palette
	location      *time.Location
	catalog       *model.Catalog
}

func (f *frame) column(name string) model.Column { return f.catalog.MustColumn(name) }

// atFleet reports whether the screen is about a fleet or a group, and not about one instance.
func (f *frame) atFleet() bool { return f.subject.instance == nil }

// saved reports whether the scope is only saved pages, which have no past to chart.
func (f *frame) saved() bool { return f.snapshot.Saved }

// position is the time on the screen, or the one that is on its way there.
func (f *frame) position() time.Time { return cmp.Or(f.clock.at, f.question.At) }

// reach is the times that can be gone to.
func (f *frame) reach() period {
	if f.clock.replaying() {
		return f.kept
	}
	return period{from: f.kept.from, to: f.now}
}

// timeText has the date only where the history spans more than one.
func (f *frame) timeText(t time.Time) string {
	if f.dateText(f.kept.from) == f.dateText(f.kept.to) {
		return t.In(f.location).Format(time.TimeOnly)
	}
	return t.In(f.location).Format("Jan 2 15:04:05")
}

func (f *frame) dateText(t time.Time) string { return t.In(f.location).Format(time.DateOnly) }

// ageText is how long before the snapshot something happened.
func (f *frame) ageText(t time.Time) string {
	return model.FormatSpan(f.snapshot.Time.Sub(t).Truncate(time.Second))
}

func (f *frame) hasReadout() bool { return !f.settings.readout.IsZero() }

// readoutTime is that of the cursor on the charts, on their nearest point. It is zero if there is no cursor.
func (f *frame) readoutTime() time.Time {
	at := f.settings.readout
	if at.IsZero() {
		return at
	}
	if charts := f.answers.panels; charts.Step > 0 {
		at = charts.From.Add(at.Sub(charts.From).Round(charts.Step))
	}
	charted := period{from: f.question.At.Add(-f.settings.span), to: f.question.At}
	return charted.clamp(at)
}

// events lists those of the scope, from the oldest to the newest, in a new slice.
func (f *frame) events() []model.Event {
	var events []model.Event
	for _, e := range f.answers.history.events {
		if isEveryones(e) || f.wanted.covers(e.Instance, f.groupOf) {
			events = append(events, e)
		}
	}
	return events
}

func isEveryones(e model.Event) bool { return e.Kind == model.Gap || e.Kind == model.Marked }
