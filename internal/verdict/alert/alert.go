// Package alert delivers findings as they fire and clear:
// to the bell, a log, a webhook, chat, a pager, Alertmanager or a command.
package alert

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"strings"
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
	Watcher             string         // the machine that llmtop runs on
	Worst               *model.Finding // on clearing; nil if an earlier run fired it, and so its course is not known
}

// subject is what an alert's firing and its clearing have in common.
type subject struct{ id, instance, gpu string }

func (a Alert) subject() subject { return subject{id: a.ID, instance: a.Instance, gpu: a.GPU} }

// shortPlace is enough beside the instance's id.
func (a Alert) shortPlace() string { return cmp.Or(a.Name, a.Instance, a.GPU, "the fleet") }

// place has the instance's id, since a name such as :8001 tells instances apart only in a list of them all.
func (a Alert) place() string {
	place := a.Instance
	if !strings.Contains(a.Instance, a.Name) {
		place = fmt.Sprintf("%s (%s)", a.Name, a.Instance)
	}
	if place != "" && a.GPU != "" {
		return place + " card " + a.GPU
	}
	return cmp.Or(place, a.GPU, "the fleet")
}

var onThisMachine = regexp.MustCompile(`^(prom\+)?(localhost|local|127(\.\d+){3}|\[::1\]|0\.0\.0\.0)($|[:/#])`)

// seenFrom is the watcher, if the place would mean something else on another machine.
func (a Alert) seenFrom() string {
	if a.Instance == "" || onThisMachine.MatchString(a.Instance) {
		return a.Watcher
	}
	return ""
}

func (a Alert) lasted() time.Duration { return max(a.At.Sub(a.Since), 0) }

// worst falls back on how the finding last read.
func (a Alert) worst() model.Finding { return *cmp.Or(a.Worst, &a.Finding) }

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
	Lasted    float64            `json:"lasted_seconds,omitempty"`
	Worst     *worstReading      `json:"worst,omitempty"`
}

type worstReading struct {
	Severity model.Severity     `json:"severity"`
	Summary  string             `json:"summary"`
	Evidence map[string]float64 `json:"evidence"`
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
		Evidence:  finite(a.Evidence),
		Advice:    a.Advice,
		Simulated: a.Simulated,
	}
	if a.Firing {
		d.Status = "firing"
	}
	if a.Worst != nil {
		d.Lasted = a.lasted().Seconds()
		d.Worst = &worstReading{Severity: a.Worst.Severity, Summary: a.Worst.Summary(), Evidence: finite(a.Worst.Evidence)}
	}
	return d
}

// finite leaves out the figures that JSON cannot hold.
func finite(evidence []model.Evidence) map[string]float64 {
	figures := map[string]float64{}
	for _, e := range evidence {
		if !math.IsNaN(e.Number) && !math.IsInf(e.Number, 0) {
			figures[e.Name] = e.Number
		}
	}
	return figures
}
