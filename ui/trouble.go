package ui

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/llmtop/llmtop/internal/canvas"
	"github.com/llmtop/llmtop/model"
)

// problem is something that is wrong with an instance, a card or an exporter.
type problem struct {
	look       model.State
	name, text string
}

// exporters dresses the targets that serve no instance as instances.
func (d *dashboard) exporters() (exporters []model.Instance) {
	serving := map[string]bool{}
	for i := range d.feed.snapshot.Instances {
		serving[d.feed.snapshot.Instances[i].Target.ID] = true
	}
	for _, t := range d.feed.snapshot.Targets {
		if !serving[t.ID] {
			exporters = append(exporters, model.Instance{ID: t.ID, Name: cmp.Or(t.Name, t.ID), Target: t.Target, Engine: t.Kind, State: t.State, Cause: t.Cause})
		}
	}
	return exporters
}

func (d *dashboard) sourceTroubles() (problems []problem) {
	for _, in := range d.exporters() {
		// A machine with no GPU is not in trouble.
		if in.State != model.Up && in.Cause != "" && (!in.Target.DevicesOnly || in.State != model.NoMetrics) {
			problems = append(problems, problem{in.State, in.Name, d.trouble(&in)})
		}
	}
	return problems
}

// equipmentTroubles has the sick cards only if the snapshot was asked for their health.
func (d *dashboard) equipmentTroubles() (problems []problem) {
	for i := range d.feed.snapshot.GPUs {
		if card := &d.feed.snapshot.GPUs[i]; len(card.Problems) > 0 {
			problems = append(problems, problem{lookOf(card), "GPU " + deviceName(card), card.Problems[0]})
		}
	}
	return append(problems, d.sourceTroubles()...)
}

// fleetStatus describes the worst of the fleet's troubles, in at most so many lines.
func (d *dashboard) fleetStatus(most int) []line {
	var problems []problem
	for i := range d.feed.snapshot.Instances {
		if in := &d.feed.snapshot.Instances[i]; in.State != model.Up {
			problems = append(problems, problem{in.State, in.Name, d.trouble(in)})
		}
	}
	return d.troubleLines(append(problems, d.equipmentTroubles()...), most)
}

func (d *dashboard) troubleLines(problems []problem, most int) []line {
	if len(problems) == 0 {
		return nil
	}
	worst := slices.MinFunc(problems, func(a, b problem) int { return stateRank(a.look) - stateRank(b.look) })
	var more line
	if len(problems) > 1 {
		more = line{muted(fmt.Sprintf("  +%d more", len(problems)-1))}
	}
	name := strong(canvas.Abridge(worst.name, d.width/3) + " ")
	lines := hang(line{stateMark(worst.look), blank(1), name}, worst.text, d.width-more.width(), max(most, 1))
	lines[0] = slices.Concat(lines[0].padRight(d.width-more.width()), more)
	return lines
}
