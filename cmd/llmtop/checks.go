package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/llmtop/llmtop/internal/text/flagerr"
	"github.com/llmtop/llmtop/internal/verdict/diagnose"
	"github.com/llmtop/llmtop/model"
)

// checkFlags are the user's own objectives and rules.
type checkFlags struct {
	slo, alerts []string
}

func (f *checkFlags) registerObjectives(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.slo, "slo", nil, "`objectives`, such as ttft=500ms@99%,itl=50ms; the share is 95% unless given")
}

func (f *checkFlags) register(cmd *cobra.Command) {
	f.registerObjectives(cmd)
	cmd.Flags().StringArrayVar(&f.alerts, "alert", nil, "a `rule` of your own, such as 'ttft.p95 > 2s for 1m'")
}

func (f *checkFlags) options(catalog *model.Catalog) (o diagnose.Checks, err error) {
	for _, text := range f.slo {
		objectives, err := catalog.Objectives(text)
		if err != nil {
			return o, flagerr.Wrap("slo", err)
		}
		o.Objectives = append(o.Objectives, objectives...)
	}
	for _, text := range f.alerts {
		rule, err := diagnose.ParseAlert(catalog, text)
		if err != nil {
			return o, flagerr.New("alert", fmt.Sprintf("%q: %v", text, err))
		}
		o.Alerts = append(o.Alerts, rule)
	}
	return o, nil
}
