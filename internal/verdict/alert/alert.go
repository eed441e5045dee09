// Package alert delivers findings as they fire and clear: to the bell, a log, a webhook, Alertmanager or a command.
package alert

import (
	"cmp"
	"maps"
	"math"
	"time"

	"github.com/llmtop/llmtop/model"
)

// Alert is a finding at the moment when it fires or clears.
type Alert struct {
	model.Finding
	Firing              bool
	At                  time.Time
	Name, Engine, Model string // of its instance; Name is the one for display
	Labels              model.Labels
	Simulated           bool
}

// subject is what an alert's firing and its clearing have in common.
type subject struct{ id, instance, gpu string }

func (a Alert) subject() subject { return subject{id: a.ID, instance: a.Instance, gpu: a.GPU} }

func (a Alert) place() string { return cmp.Or(a.Name, a.Instance, a.GPU, "the fleet") }

const timeLayout = "2006-01-02T15:04:05.000Z"

// document is an alert in JSON: a finding as --json has it, with its status and its instance's particulars.
type document struct {
	Status    string             `json:"status"`
	Time      string             `json:"time"`
	ID        string             `json:"id"`
	Severity  model.Severity     `json:"severity"`
	Instance  string             `json:"instance"`
	GPU       string             `json:"gpu,omitempty"`
	Name      string             `json:"name"`
	Engine    string             `json:"engine"`
	Model     string             `json:"model"`
	Labels    map[string]string  `json:"labels"`
	Since     string             `json:"since"`
	Summary   string             `json:"summary"`
	Evidence  map[string]float64 `json:"evidence"`
	Advice    string             `json:"advice"`
	Simulated bool               `json:"simulated,omitempty"`
}

func (a Alert) document() document {
	d := document{
		Status:    "cleared",
		Time:      a.At.UTC().Format(timeLayout),
		ID:        a.ID,
		Severity:  a.Severity,
		Instance:  a.Instance,
		GPU:       a.GPU,
		Name:      a.Name,
		Engine:    a.Engine,
		Model:     a.Model,
		Labels:    maps.Collect(a.Labels.All()),
		Since:     a.Since.UTC().Format(timeLayout),
		Summary:   a.Summary(),
		Evidence:  map[string]float64{},
		Advice:    a.Advice,
		Simulated: a.Simulated,
	}
	if a.Firing {
		d.Status = "firing"
	}
	for _, e := range a.Evidence {
		if !math.IsNaN(e.Number) && !math.IsInf(e.Number, 0) {
			d.Evidence[e.Name] = e.Number
		}
	}
	return d
}
