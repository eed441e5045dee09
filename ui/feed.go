package ui

import (
	"time"

	"github.com/llmtop/llmtop/internal/screen/chart"
	"github.com/llmtop/llmtop/model"
)

// feed is what the source has said, and the state of the asking.
type feed struct {
	reading

	busy    bool // a question is on its way
	due     bool // it is time for a new snapshot
	ticked  bool // that is because of a tick, so a replay moves on
	ticks   int  // the number of the only tick that still counts
	started time.Time
}

// reading is the latest answers of the source, with the questions that they answer.
type reading struct {
	scope    scope
	question model.Question
	snapshot model.Snapshot
	verdict  verdict
	serial   int      // of the snapshot, so that a view can tell a new one
	kept     period   // how far the history or the recording reaches
	damage   []string // found in the recording so far

	answers answers
	scales  map[model.Column]chart.Scale // of each panel, by its first column

	// These outlast the opening of an instance.
	listed  []model.Instance  // those of the fleet or the group
	groupOf map[string]string // by an instance's id, the group that it was last seen in
}

func newFeed(now time.Time) feed {
	return feed{reading: reading{groupOf: map[string]string{}}, due: true, started: now}
}

func (f *feed) takeSnapshot(msg snapshotMsg) {
	if msg.scope != f.scope {
		// The charts are of another scope. The events are everyone's.
		f.answers = answers{history: f.answers.history, serial: f.answers.serial}
		f.scales = nil
	}
	f.scope = msg.scope
	f.question = msg.question
	f.snapshot = msg.snapshot
	f.kept = msg.kept
	f.damage = msg.damage
	f.serial++
	if msg.scope.opened != "" {
		return
	}
	f.listed = msg.snapshot.Instances
	const mostRemembered = 100_000 // a page whose labels keep changing gives ever new ids
	if len(f.groupOf) > mostRemembered {
		clear(f.groupOf)
	}
	if msg.scope.grouped() {
		for i := range f.listed {
			f.groupOf[f.listed[i].ID] = msg.scope.groupBy.Text(&f.listed[i])
		}
	}
}

func (f *feed) takeAnswers(msg answers, panels []panel) {
	f.answers = msg
	scales := map[model.Column]chart.Scale{}
	for _, p := range panels {
		first := p.columns[0]
		scales[first] = p.scale(msg, f.scales[first])
	}
	f.scales = scales
}

// names holds the display names of the instances that are known, by id.
func (r *reading) names() map[string]string {
	names := map[string]string{}
	for _, instances := range [][]model.Instance{r.listed, r.snapshot.Instances} {
		for i := range instances {
			names[instances[i].ID] = instances[i].Name
		}
	}
	return names
}

// questionAbout asks for other columns of the snapshot's scope, time and spans.
func (r *reading) questionAbout(columns ...model.Column) model.Question {
	q := r.question
	q.Columns = columns
	q.Detail = false
	q.GroupBy = model.Column{}
	q.Objectives = nil
	return q
}

// chartQuestion asks for columns over the range that ends at the snapshot.
func (r *reading) chartQuestion(points int, columns ...model.Column) model.ChartQuestion {
	return model.ChartQuestion{Question: r.questionAbout(columns...), Points: points}
}

func (r *reading) keepsDayBefore() bool {
	return !r.kept.from.IsZero() && r.question.At.Add(-day).After(r.kept.from)
}

// snapshotQuery asks for the snapshot of a scope. Like every query, it is answered away from the goroutine that handles keys.
type snapshotQuery struct {
	scope    scope
	question model.Question
	clock    clock
}

// snapshotMsg answers a snapshotQuery. Its question has the time and the members that were really used.
type snapshotMsg struct {
	snapshotQuery
	snapshot model.Snapshot
	gone     bool // there is nothing in the scope
	kept     period
	damage   []string
}

func (q snapshotQuery) answer(source Source) snapshotMsg {
	msg := snapshotMsg{snapshotQuery: q}
	msg.kept.from, msg.kept.to = source.Span()
	switch {
	case q.clock.live():
		msg.question.At = source.Now()
	case q.clock.following:
		msg.question.At = msg.kept.to
	case q.clock.replaying():
		msg.question.At = msg.kept.clamp(q.clock.at)
	}
	// A group's members are looked up each time, since they come and go.
	if q.scope.inGroup && q.scope.opened == "" {
		msg.question.Scope = q.scope.members(source, msg.question.At)
		if len(msg.question.Scope) == 0 {
			msg.gone = true
			return msg
		}
	}
	msg.snapshot = source.Snapshot(msg.question)
	msg.gone = q.scope.narrowed() && len(msg.snapshot.Instances) == 0
	if replay := q.clock.replay; replay != nil && replay.Problems != nil {
		msg.damage = replay.Problems()
	}
	return msg
}
