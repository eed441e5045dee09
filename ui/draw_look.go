package ui

import (
	"slices"

	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/themes"
)

const markWidth = 2 // a mark and the space after it

// look is how a state or a finding is marked. The lower one is the worse.
type look int

const (
	lookDown look = iota
	lookDenied
	lookNoMetrics
	lookCritical
	lookWarning
	lookAmbiguous
	lookSlow
	lookStarting
	lookPending
	lookAsleep
	lookInfo
	lookUp
)

// lookStyle is of either a state or a severity. Its glyph is enough without the colour.
type lookStyle struct {
	state    model.State
	severity model.Severity
	glyph    string
	role     themes.Role
}

var looks = []lookStyle{
	lookDown:      {state: model.Down, glyph: "✕", role: themes.Critical},
	lookDenied:    {state: model.Denied, glyph: "✕", role: themes.Critical},
	lookNoMetrics: {state: model.NoMetrics, glyph: "✕", role: themes.Critical},
	lookCritical:  {severity: model.SeverityCritical, glyph: "■", role: themes.Critical},
	lookWarning:   {severity: model.SeverityWarning, glyph: "▲", role: themes.Warning},
	lookAmbiguous: {state: model.Ambiguous, glyph: "◆", role: themes.Warning},
	lookSlow:      {state: model.Slow, glyph: "◆", role: themes.Warning},
	lookStarting:  {state: model.Starting, glyph: "○", role: themes.Muted},
	lookPending:   {state: model.Pending, glyph: "○", role: themes.Muted},
	lookAsleep:    {state: model.Asleep, glyph: "z", role: themes.Muted},
	lookInfo:      {severity: model.SeverityInfo, glyph: "i", role: themes.Muted},
	lookUp:        {state: model.Up, glyph: "●", role: themes.Good},
}

func (l look) mark() span { return styled(looks[l].role, looks[l].glyph) }

// name sets the name of what has this look.
func (l look) name(text string) span {
	switch role := looks[l].role; role {
	case themes.Warning:
		return styled(ailing, text)
	case themes.Critical:
		return styled(role, text)
	}
	return strong(text)
}

// prefix is the mark as the start of a line.
func (l look) prefix() line { return line{l.mark(), blank(1)} }

// findLook takes what it does not know for the worst.
func findLook(matches func(lookStyle) bool) look {
	return max(look(slices.IndexFunc(looks, matches)), lookDown)
}

func lookOfState(state model.State) look {
	return findLook(func(l lookStyle) bool { return l.state == state })
}

func lookOfSeverity(severity model.Severity) look {
	return findLook(func(l lookStyle) bool { return l.severity == severity })
}

// lookOfInstance is that of its state or of its worst finding, whichever is worse.
func lookOfInstance(in *model.Instance) look {
	if !isSick(in) {
		return lookOfState(in.State)
	}
	return min(lookOfState(in.State), lookOfSeverity(in.Finding.Severity))
}

// isSick reports whether an instance has a finding that is more than information.
func isSick(in *model.Instance) bool {
	return in.Finding != nil && in.Finding.Severity != model.SeverityInfo
}

func lookOfDevice(device *model.Device) look {
	switch device.Health {
	case model.Lost:
		return lookDown
	case model.Failed:
		return lookDenied
	case model.Warning:
		return lookAmbiguous
	}
	// The cards of a silent exporter must not bury one that has failed.
	if isCard(device) && device.Health == "" && !device.State.HasFigures() {
		return lookPending
	}
	return lookOfState(device.State)
}

// eventMark is an event's sign. Where events share a cell, the lowest rank shows.
type eventMark struct {
	span
	rank int
}

func markOfEvent(e model.Event) eventMark {
	switch {
	case e.Kind == model.Restart:
		return eventMark{span: styled(themes.Critical, "R"), rank: -1}
	case e.Kind == model.Marked:
		return eventMark{span: accent("M"), rank: -2}
	case e.Kind == model.Gap:
		return eventMark{span: styled(themes.Warning, ">"), rank: len(looks)}
	case e.Kind == model.Found:
		return troubleMark(lookOfSeverity(e.Severity))
	case e.Kind == model.Recovery, e.Kind == model.Cleared:
		return eventMark{span: lookUp.mark(), rank: len(looks) + 1}
	case e.State != "" && e.Kind != model.Joined:
		return troubleMark(lookOfState(e.State))
	case e.Kind == model.Left:
		return eventMark{span: accent("-"), rank: len(looks)}
	}
	return eventMark{span: accent("+"), rank: len(looks)}
}
