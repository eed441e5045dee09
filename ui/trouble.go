package ui

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/themes"
)

const mostTroubles = 3

// problem is something that is wrong with an instance, a card or an exporter.
type problem struct {
	look       model.State
	name, text string
	cause      string // those that share one are told as one
	isFinding  bool
}

// exporters dresses those of some targets that serve no instance as instances.
func (d *dashboard) exporters(targets []model.TargetStatus) (exporters []model.Instance) {
	if len(targets) == 0 {
		return nil
	}
	serving := make(map[string]bool, len(d.feed.snapshot.Instances))
	for i := range d.feed.snapshot.Instances {
		serving[d.feed.snapshot.Instances[i].Target.ID] = true
	}
	for _, t := range targets {
		if !serving[t.ID] {
			exporters = append(exporters, model.Instance{ID: t.ID, Name: cmp.Or(t.Name, t.ID), Target: t.Target, Engine: t.Kind, State: t.State, Cause: t.Cause})
		}
	}
	return exporters
}

func (d *dashboard) sourceTroubles() (problems []problem) {
	var troubled []model.TargetStatus
	for i := range d.feed.snapshot.Targets {
		if t := &d.feed.snapshot.Targets[i]; t.Cause != "" {
			troubled = append(troubled, *t)
		}
	}
	for _, in := range d.exporters(troubled) {
		switch {
		case lacksDevices(in):
		case in.State == model.Up:
			problems = append(problems, problem{look: model.Slow, name: in.Name, text: in.Cause}) // a warning
		default:
			problems = append(problems, problem{look: in.State, name: in.Name, text: d.trouble(&in)})
		}
	}
	return problems
}

// lacksDevices reports whether a source only says that its machine has no GPU, which is no trouble.
func lacksDevices(in model.Instance) bool {
	return in.Target.DevicesOnly && in.State == model.NoMetrics && (in.Target.Local || strings.HasSuffix(in.ID, ":nvidia-smi"))
}

// drawSearch gives the screen to what the sources have to say, if they have found nothing to show.
func (d *dashboard) drawSearch(c canvas.Canvas) bool {
	problems := d.sourceTroubles()
	if len(d.feed.snapshot.Instances) > 0 || len(d.found) > 0 || len(problems) == 0 {
		return false
	}
	tell := func(width int) (lines []line) {
		for _, p := range problems {
			lines = append(lines, nil, line{stateMark(p.look), blank(1), strong(canvas.Abridge(p.name, width-markWidth))})
			lines = append(lines, hang(line{blank(markWidth)}, p.text, width, math.MaxInt)...)
		}
		return lines[1:]
	}
	lines := tell(c.Width())
	if boxed := tell(min(c.Width()-6, readableWidth)); len(boxed)+2 <= c.Height() {
		c, lines = d.palette.box(c, nil), boxed
	}
	width := slices.MaxFunc(lines, func(a, b line) int { return a.width() - b.width() }).width()
	for y, l := range lines {
		d.palette.write(c, max(c.Width()-width, 0)/2, max(c.Height()-len(lines), 0)/2+y, l)
	}
	return true
}

// equipmentTroubles has the sick cards that have no finding, but only if the snapshot was asked for their health.
func (d *dashboard) equipmentTroubles() (problems []problem) {
	found := map[string]bool{}
	for _, f := range d.feed.snapshot.Findings {
		found[f.GPU] = found[f.GPU] || f.Severity != model.SeverityInfo
	}
	for i := range d.feed.snapshot.GPUs {
		if card := &d.feed.snapshot.GPUs[i]; len(card.Problems) > 0 && !found[card.ID] {
			problems = append(problems, problem{look: lookOf(card), name: "GPU " + deviceName(card), text: card.Problems[0]})
		}
	}
	return append(problems, d.sourceTroubles()...)
}

// fleetStatus describes the fleet's worst troubles, in at most so many lines. A replica that has been down
// all night must not hide what has just begun.
func (d *dashboard) fleetStatus(most int) (lines []line) {
	var problems []problem
	for i := range d.feed.snapshot.Instances {
		if in := &d.feed.snapshot.Instances[i]; in.State != model.Up {
			problems = append(problems, problem{look: in.State, name: in.Name, text: d.trouble(in), cause: string(in.State)})
		}
	}
	causes := byCause(slices.Concat(problems, d.findingTroubles(), d.equipmentTroubles()))
	shown := min(len(causes), max(most, 1), mostTroubles)
	for shown > 1 && stateMark(causes[shown-1][0].look).role == themes.Muted {
		shown--
	}
	for i, alike := range causes[:shown] {
		others, room := 0, max(most-len(lines)-(shown-1-i), 1)
		if i == shown-1 {
			others = len(causes) - shown
		}
		lines = append(lines, d.causeLines(alike, others, room, i == 0)...)
	}
	return lines
}

// byCause gathers the problems that share a cause, the worst first.
func byCause(problems []problem) (causes [][]problem) {
	slices.SortStableFunc(problems, func(a, b problem) int { return stateRank(a.look) - stateRank(b.look) })
	places := map[string]int{}
	for _, p := range problems {
		key := cmp.Or(p.cause, p.name+p.text)
		if _, seen := places[key]; !seen {
			places[key], causes = len(causes), append(causes, nil)
		}
		causes[places[key]] = append(causes[places[key]], p)
	}
	return causes
}

func (d *dashboard) troubleLines(problems []problem, most int) []line {
	causes := byCause(problems)
	if len(causes) == 0 {
		return nil
	}
	return d.causeLines(causes[0], len(causes)-1, most, true)
}

// causeLines tells of the first of some problems that are alike, and counts the other causes. With hint, a finding points to Events.
func (d *dashboard) causeLines(alike []problem, others, most int, hint bool) []line {
	worst := alike[0]
	var more line
	if others > 0 {
		more = line{muted(fmt.Sprintf("  +%d more", others))}
	}
	name := slices.Concat(badge(worst.look, canvas.Abridge(worst.name, d.width/3)), line{blank(1)}, andOthers(len(alike)-1))
	lines := hang(name, worst.text, d.width-more.width(), max(most, 1))
	if why := (line{accent("  6"), muted(" why")}); hint && worst.isFinding && lines[0].width()+more.width()+why.width() <= d.width {
		more = append(more, why...)
	}
	lines[0] = slices.Concat(lines[0].padRight(d.width-more.width()), more)
	return lines
}

// badge makes trouble the first thing that the eye finds.
func badge(look model.State, name string) line {
	switch mark := stateMark(look); mark.role {
	case themes.Critical:
		return line{{mark.text + " " + name, alarm}}
	case themes.Warning:
		return line{{mark.text + " " + name, themes.Badge}}
	default:
		return line{mark, strong(" " + name)}
	}
}
