package ui

import (
	"slices"

	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/themes"
)

// subject is whose figures a part of the screen shows: a fleet, a group, an instance, or devices.
type subject struct {
	model.Figures
	instance *model.Instance // nil unless it is one instance
	device   *model.Device   // nil unless it is one device
	several  bool            // it is several devices, so its figures have a worst
	stale    bool            // its figures are old, and are dimmed
	silent   bool            // nothing answers, so it has no fields now
}

func subjectOfScope(s scope, snapshot model.Snapshot) subject {
	scoped := subject{Figures: snapshot.Fleet.Figures, silent: snapshot.Fleet.Available == 0}
	// A group of one stays a group, until its instance is opened.
	if len(snapshot.Instances) == 1 && (s.opened != "" || !s.grouped()) {
		in := &snapshot.Instances[0]
		scoped.instance = in
		scoped.Figures = in.Figures
		scoped.stale = in.State == model.Slow
	}
	return scoped
}

func subjectOfDevice(device *model.Device) subject {
	return subject{
		Figures: device.Figures,
		device:  device,
		stale:   device.State != model.Up,
		silent:  !device.State.HasFigures(),
	}
}

// users are the ids of the instances that use it, if it is one device. Otherwise they are nil.
func (s subject) users() []string {
	if s.device == nil {
		return nil
	}
	return append([]string{}, s.device.Instances...)
}

// headline is a figure of the subject's, set to stand out.
func (s subject) headline(column model.Column) span {
	return figure(s.Figures, column, themes.Title, s.stale)
}

// inquiry tells a layout what a subject exports. Every column that it is asked about goes into its needs,
// so that a figure appears as soon as a server exports it.
type inquiry struct {
	subject
	frame *frame
	needs needs
}

func newInquiry(f *frame, s subject) *inquiry { return &inquiry{subject: s, frame: f} }

// ask adds columns to the needs, by name.
func (q *inquiry) ask(names ...string) {
	for _, name := range names {
		q.askColumns(q.frame.column(name))
	}
}

func (q *inquiry) askColumns(columns ...model.Column) {
	q.needs.columns = append(q.needs.columns, columns...)
}

func (q *inquiry) status(name string) model.Status {
	column := q.frame.column(name)
	q.askColumns(column)
	return q.Value(column).Status
}

// exports reports whether the subject has a column, with or without data in the window.
func (q *inquiry) exports(name string) bool { return q.status(name) != model.Absent }

// shows reports whether a column is worth its room for this subject.
func (q *inquiry) shows(name string) bool {
	switch q.status(name) {
	case model.Absent:
		return false
	case model.Empty:
		if q.frame.saved() {
			return false // a saved page will never get the data that it lacks
		}
	}
	// With one part, the worst KV usage only repeats the mean.
	onePart := q.instance != nil && len(q.instance.Parts) < 2
	return !onePart || name != "kv_usage_max"
}

// shown keeps the stats that are worth their room.
func (q *inquiry) shown(all []stat) []stat {
	return slices.DeleteFunc(slices.Clone(all), func(s stat) bool {
		field := q.frame.column(s.column).Field
		if field.Kind == model.Distribution && s.column == field.Name {
			// Some servers give only percentiles, and others only a mean.
			return !q.exports(s.column) && !q.exports(s.column+".p50")
		}
		return !q.shows(s.column)
	})
}
