package model_test

import (
	"testing"

	"github.com/llmtop/llmtop/model"
)

// The targets share one layout, and so would share a role if it were kept with that.
func TestALabelGivesAServerItsRole(t *testing.T) {
	t.Parallel()
	catalog := catalogWith(t)
	store := model.NewStore(catalog, 1<<20)
	layout := model.NewLayout([]model.Series{{Name: "vllm:num_requests_running"}, {Name: "vllm:request_success_total"}})
	for step, c := range []struct {
		labelOfA, roleOfA string
		requests          float64
	}{
		{labelOfA: "prefill", roleOfA: "prefill", requests: 5},
		{labelOfA: "both", requests: 10},
	} {
		var at int
		for at = 60 * step; at < 60*(step+1); at++ {
			for id, role := range map[string]string{"a": c.labelOfA, "b": "decode"} {
				target := model.Target{ID: id, Labels: model.NewLabels(map[string]string{model.RoleLabel: role})}
				store.Add(upSample(target, second(at), layout, []float64{1, float64(5 * at)}))
			}
		}
		snap := store.Snapshot(model.Question{At: second(at - 1), Scope: []string{"a", "b"}})
		if a, b := snap.Instances[0].Role, snap.Instances[1].Role; a != c.roleOfA || b != "decode" {
			t.Errorf("with the label %s the roles are %q and %q", c.labelOfA, a, b)
		}
		if got := snap.Fleet.Value(catalog.MustColumn("requests_per_second")).Number; !near(got, c.requests, 1e-6) {
			t.Errorf("with the label %s the fleet has %g requests a second, want %g", c.labelOfA, got, c.requests)
		}
	}
}
