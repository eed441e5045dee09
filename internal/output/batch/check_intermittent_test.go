package batch

import (
	"testing"

	"github.com/llmtop/llmtop/internal/verdict/findingid"
	"github.com/llmtop/llmtop/model"
)

func TestAnIntermittentServerIsAWarningHoweverItLastAnswered(t *testing.T) {
	for _, state := range []model.State{model.Up, model.Down} {
		snap := &model.Snapshot{
			Targets:   []model.TargetStatus{{Target: model.Target{ID: "a"}, State: state}},
			Instances: []model.Instance{{ID: "a", State: state}},
			Findings:  []model.Finding{{ID: findingid.Intermittent, Instance: "a", Severity: model.SeverityWarning}},
		}
		if verdict, headline := judge(snap, nil, false); verdict != Warning {
			t.Errorf("when it is %s: %s: %s", state, verdict, headline)
		}
	}
}
