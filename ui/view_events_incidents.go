package ui

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/model"
)

// incidentsInScope lists them newest first.
func incidentsInScope(f *frame) (all []model.Incident) {
	covers := func(id string) bool { return f.wanted.covers(id, f.groupOf) }
	for _, in := range slices.Backward(f.answers.incidents) {
		if covers("") || slices.ContainsFunc(in.Instances, covers) {
			all = append(all, in)
		}
	}
	return all
}

func incidentPlace(in model.Incident, names map[string]string) string {
	return in.Where(func(id string) string { return nameOf(id, names) })
}

func incidentLength(f *frame, in model.Incident) string {
	text := model.FormatSpan(in.Lasted(f.reach().to).Round(time.Second))
	if in.Until.IsZero() {
		return text + " so far"
	}
	return text
}

func (v *eventsView) drawIncidents(f *frame, box canvas.Canvas) {
	inside := f.palette.box(box, line{strong("Incidents")})
	top := v.incidentCursor.top
	f.palette.scrollbar(box, top, inside.Height(), len(v.incidents))
	shown := inView(v.incidents, top, inside.Height())
	lengthWidth, placeWidth := 0, 0
	for _, in := range shown {
		lengthWidth = max(lengthWidth, len(incidentLength(f, in)))
		placeWidth = max(placeWidth, min(canvas.Width(incidentPlace(in, v.names)), inside.Width()/4))
	}
	for y, in := range shown {
		row := slices.Concat(
			lookOfSeverity(in.Severity).prefix(),
			line{plain(f.timeText(in.Since))},
			line{muted(incidentLength(f, in))}.padLeft(lengthWidth+columnGap),
			line{blank(columnGap)},
			line{strong(canvas.Abridge(incidentPlace(in, v.names), placeWidth))}.padRight(placeWidth+columnGap),
		)
		text := in.Cause.Title
		if in.Held > 0 {
			text += "; held about " + model.Count.Format(in.Held) + " requests"
		}
		f.palette.write(inside, 0, y, append(row, plain(canvas.Truncate(text, inside.Width()-row.width()))))
		if len(v.causes)+top+y == v.index {
			f.palette.highlight(inside.Sub(1, y, inside.Width(), 1))
		}
	}
}

// describeIncident gives its cause at its worst, what came of it, and the advice.
func describeIncident(f *frame, in model.Incident) []line {
	label := func(text string) line { return line{muted(text)}.padRight(len("Incident  ")) }
	lines := hang(label("Incident"), in.ID+", "+in.Cause.Summary(), f.width, mostInfoLines)
	var others []string
	for _, e := range in.Consequences() {
		others = append(others, e.Title)
	}
	if len(others) > 0 {
		lines = append(lines, hang(label("With it"), strings.Join(others, "; "), f.width, 1)...)
	}
	return append(lines, hang(label("Advice"), in.Cause.Advice, f.width, mostInfoLines)...)
}

// visitIncident pauses where its cause was named. One of several instances is seen in the fleet, beside its peers.
func visitIncident(f *frame, in model.Incident) intent {
	steps := inOrder{goHome{}}
	if f.atFleet() && len(in.Instances) == 1 {
		steps = append(steps, openInstance{id: in.Instances[0]})
	}
	if f.atFleet() && len(in.Instances) > 0 {
		steps = append(steps, selectInstance{id: in.Instances[0]})
	}
	return append(steps, pauseAt{at: cmp.Or(in.Cause.Fired, in.Since)})
}
