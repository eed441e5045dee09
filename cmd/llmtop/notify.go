package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/llmtop/llmtop/internal/past/record"
	"github.com/llmtop/llmtop/internal/text/config"
	"github.com/llmtop/llmtop/internal/text/flagerr"
	"github.com/llmtop/llmtop/internal/verdict/alert"
	"github.com/llmtop/llmtop/internal/verdict/diagnose"
	"github.com/llmtop/llmtop/model"
)

// notifyFlags say where alerts go, besides the config's notify list.
type notifyFlags struct {
	webhooks, alertmanagers []string
	bell                    bool
}

func (f *notifyFlags) register(cmd *cobra.Command) {
	set := cmd.Flags()
	set.StringArrayVar(&f.webhooks, "webhook", nil, "post alerts to this `URL`, as JSON, or as the chat or paging service there wants them")
	set.StringArrayVar(&f.alertmanagers, "alertmanager", nil, "send alerts to the Alertmanager at this `URL`")
	set.BoolVar(&f.bell, "bell", false, "ring the terminal's bell when an alert fires or clears")
}

// alertOptions say where alerts go besides the flags' sinks. The bell and the log use standard error.
type alertOptions struct {
	file       *config.File // may be nil
	bell, log  bool
	recordPath string // if this is a folder, it keeps the list of firing alerts between runs
}

// alerting is a run's delivery of alerts.
type alerting struct {
	*alert.Notifier // nil when alerts go nowhere
	gate            *alert.Gate
	leftovers       []alert.Alert
}

func newAlerting(notifier *alert.Notifier, leftovers []alert.Alert) *alerting {
	return &alerting{Notifier: notifier, gate: alert.NewGate(notifier.Send, leftovers), leftovers: leftovers}
}

// Send obeys a silence.
func (a *alerting) Send(al alert.Alert) { a.gate.Send(al) }

// sendChange passes on the findings that are worth an alert.
func (a *alerting) sendChange(c diagnose.Change) {
	if c.Severity == model.SeverityInfo {
		return
	}
	told := alert.Alert{
		Finding: c.Finding, Firing: c.Firing, At: c.At, Simulated: c.Simulated, Watcher: hostname(),
		Name: c.Of.Name, Engine: c.Of.Engine, Model: c.Of.Model, Labels: c.Of.Labels(),
	}
	if !c.Firing {
		told.Worst = &c.Episode.Finding
	}
	a.Send(told)
}

// hostname is empty if it is not known.
var hostname = sync.OnceValue(func() string {
	name, _ := os.Hostname()
	return name
})

// finish delivers what it can, and tells of the rest.
func (a *alerting) finish() {
	a.Close()
	if trouble := a.Trouble(); trouble != "" {
		warn(trouble)
	}
}

// open starts delivery.
func (f *notifyFlags) open(o alertOptions) (*alerting, error) {
	file, bell := o.file, o.bell
	var sinks []alert.Sink
	for _, wanted := range f.wanted(file) {
		if wanted.Kind == config.Bell {
			bell = true
			continue
		}
		sink, err := openSink(wanted)
		if err != nil && wanted.Line > 0 {
			return nil, fmt.Errorf("%s:%d: %s: %w", file.Path, wanted.Line, wanted.Kind, err)
		}
		if err != nil {
			return nil, flagerr.Wrap(wanted.Kind, err)
		}
		sinks = append(sinks, sink)
	}
	if (bell || f.bell) && term.IsTerminal(int(os.Stderr.Fd())) {
		sinks = append(sinks, alert.Bell(os.Stderr))
	}
	if o.log {
		sinks = append(sinks, alert.Log(stderr))
	}
	if len(sinks) == 0 {
		return newAlerting(nil, nil), nil
	}
	if !record.IsFolder(o.recordPath) {
		return newAlerting(alert.New(sinks...), nil), nil
	}
	ledger, err := alert.OpenLedger(filepath.Join(o.recordPath, ".llmtop-alerts"))
	if err != nil {
		warn(err.Error())
	}
	return newAlerting(alert.New(append(sinks, ledger.Sink())...), ledger.Left), nil
}

// wanted lists the file's sinks, and those of the flags that it lacks.
func (f *notifyFlags) wanted(file *config.File) (sinks []config.Sink) {
	if file != nil {
		sinks = slices.Clone(file.Notify)
	}
	add := func(kind string, urls []string) {
		for _, url := range urls {
			if !slices.ContainsFunc(sinks, func(s config.Sink) bool { return s.Kind == kind && s.URL == url }) {
				sinks = append(sinks, config.Sink{Kind: kind, URL: url})
			}
		}
	}
	add(config.Webhook, f.webhooks)
	add(config.Alertmanager, f.alertmanagers)
	return sinks
}

func openSink(s config.Sink) (alert.Sink, error) {
	switch s.Kind {
	case config.Webhook:
		return alert.Webhook(alert.Hook{URL: s.URL, Format: s.Format, RoutingKey: s.RoutingKey})
	case config.Alertmanager:
		return alert.Alertmanager(s.URL)
	}
	return alert.Command(s.Command[0], s.Command[1:]...)
}
