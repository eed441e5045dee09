package model_test

import (
	"testing"

	"github.com/llmtop/llmtop/model"
)

const relayEngine = `
name: relay
recognise: relay_running
instances: replica
labels: [pool]
about: {host: node}
fields:
  running: relay_running
`

func TestReplicasOnOnePageHaveTheirOwnHostsLabelsAndGPUs(t *testing.T) {
	catalog := catalogWith(t, model.EngineFile{Name: "relay.yaml", Text: []byte(relayEngine)})
	store := model.NewStore(catalog, 1<<20)
	add := func(target model.Target, series []model.Series, values ...float64) {
		store.Add(upSample(target, origin, model.NewLayout(series), values))
	}
	replica := func(name, node, pool string) model.Series {
		labels := []model.Label{{Name: "replica", Value: name}, {Name: "node", Value: node}, {Name: "pool", Value: pool}}
		return model.Series{Name: "relay_running", Labels: labels}
	}
	relay := model.Target{ID: "relay", Host: "relay", URL: "http://relay/metrics", Labels: model.NewLabels(map[string]string{"zone": "z1"})}
	add(relay, []model.Series{replica("a", "gpu1.example", "shared"), replica("b", "gpu2.example", "dedicated")}, 1, 2)
	for host, use := range map[string]float64{"gpu1": 10, "gpu2": 90} {
		card := model.Series{Name: "DCGM_FI_DEV_GPU_UTIL", Labels: []model.Label{{Name: "UUID", Value: "GPU-" + host}}}
		add(model.Target{ID: host, Host: host, URL: "http://" + host + ":9400/metrics"}, []model.Series{card}, use)
	}

	want := []string{"gpu1.example shared z1 10%", "gpu2.example dedicated z1 90%"}
	instances := store.Snapshot(model.Question{At: origin}).Instances
	if len(instances) != len(want) {
		t.Fatalf("%d instances, want %d", len(instances), len(want))
	}
	for i := range instances {
		text := func(name string) string { return instances[i].Text(catalog.MustColumn(name)) }
		got := text("host") + " " + text("label.pool") + " " + text("label.zone") + " " + text("gpu_utilization")
		if got != want[i] {
			t.Errorf("got %q, want %q", got, want[i])
		}
	}
}
