package main

import (
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/llmtop/llmtop/internal/text/config"
	"github.com/llmtop/llmtop/internal/text/flagerr"
	"github.com/llmtop/llmtop/internal/verdict/alert"
)

// notifyFlags say where alerts go, besides the config's notify list.
type notifyFlags struct {
	webhooks, alertmanagers []string
	bell                    bool
}

func (f *notifyFlags) register(cmd *cobra.Command) {
	set := cmd.Flags()
	set.StringArrayVar(&f.webhooks, "webhook", nil, "post alerts to this `URL`, as JSON that chat services show")
	set.StringArrayVar(&f.alertmanagers, "alertmanager", nil, "send alerts to the Alertmanager at this `URL`")
	set.BoolVar(&f.bell, "bell", false, "ring the terminal's bell when an alert fires or clears")
}

// open starts delivery, or returns nil when alerts go nowhere. The file may be nil. The bell and the log use standard error.
func (f *notifyFlags) open(file *config.File, bell, log bool) (*alert.Notifier, error) {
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
	if log {
		sinks = append(sinks, alert.Log(os.Stderr))
	}
	if len(sinks) == 0 {
		return nil, nil
	}
	return alert.New(sinks...), nil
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
		return alert.Webhook(s.URL)
	case config.Alertmanager:
		return alert.Alertmanager(s.URL)
	}
	return alert.Command(s.Command[0], s.Command[1:]...)
}
