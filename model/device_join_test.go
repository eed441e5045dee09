package model_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/llmtop/llmtop/model"
)

const podRelayEngine = `
name: relay
recognise: relay_tokens_total
instances: replica
about: {host: node}
fields:
  output_tokens_per_second: relay_tokens_total
`

// crowd is a fleet with one card for each instance, in which many share an address.
type crowd struct {
	name   string
	onPage bool // the instances are on one page; otherwise each is a target
	nodes  bool // each instance and its card name a machine of their own; otherwise all are on one
	pods   bool // the cards name their instances' pods
	listed bool // the user has listed each instance's card
	want   model.Join
}

var crowds = []crowd{
	{name: "page/pod", onPage: true, nodes: true, pods: true, want: model.ByPod},
	{name: "page/host", onPage: true, nodes: true, want: model.ByHost},
	{name: "page/shared", onPage: true, want: model.Shared},
	{name: "targets/user", listed: true, want: model.ByUser},
	{name: "targets/pod", pods: true, want: model.ByPod},
	{name: "targets/shared", want: model.Shared},
}

// store holds three scrapes of the crowd. Instance i makes 100 tokens a second, and its card draws 100+i watts.
func (c crowd) store(catalog *model.Catalog, size int) *model.Store {
	const onAPage = 250
	target := func(id string) model.Target {
		return model.Target{ID: id, Host: "big", URL: "http://big/" + id}
	}
	var replicas, cards []model.Series
	var watts []float64
	for i := range size {
		number := fmt.Sprint(i)
		var node, pod string
		if c.nodes {
			node = "node" + number
		}
		if c.pods {
			pod = "pod" + number
		}
		replicas = append(replicas, labelled("relay_tokens_total", "replica", number, "node", node, "pod", "pod"+number))
		cards = append(cards, labelled("DCGM_FI_DEV_POWER_USAGE", "UUID", "GPU-"+number, "gpu", number, "Hostname", node, "pod", pod))
		watts = append(watts, float64(100+i))
	}
	step := 1
	if c.onPage {
		step = onAPage
	}
	store := model.NewStore(catalog, 64<<20)
	for first := 0; first < size; first += step {
		server := target(fmt.Sprint("server", first))
		if c.listed {
			server.GPUs = fmt.Sprint(first)
		}
		some := replicas[first:min(first+step, size)]
		layout := model.NewLayout(some)
		for n := range 3 {
			tokens := make([]float64, len(some))
			for i := range tokens {
				tokens[i] = float64(100 * n)
			}
			store.Add(upSample(server, second(n), layout, tokens))
		}
	}
	store.Add(upSample(target("dcgm"), second(2), model.NewLayout(cards), watts))
	return store
}

func crowdCatalog(t testing.TB) (*model.Catalog, []model.Column) {
	catalog := catalogWith(t, model.EngineFile{Name: "relay.yaml", Text: []byte(podRelayEngine)})
	return catalog, []model.Column{catalog.MustColumn("gpu_power_watts"), catalog.MustColumn("gpu_tokens_per_joule")}
}

func TestEachInstanceOfACrowdGetsItsOwnCard(t *testing.T) {
	t.Parallel()
	const size = 300
	catalog, columns := crowdCatalog(t)
	power, efficiency := columns[0], columns[1]
	for _, c := range crowds {
		t.Run(c.name, func(t *testing.T) {
			snap := c.store(catalog, size).Snapshot(model.Question{At: second(2), Columns: columns})
			if len(snap.Instances) != size || len(snap.GPUs) != size {
				t.Fatalf("%d instances and %d cards, want %d of each", len(snap.Instances), len(snap.GPUs), size)
			}
			for i, in := range snap.Instances {
				want := model.Value{Status: model.Known, Number: float64(100 + i)}
				users := 1
				if c.want == model.Shared {
					want = model.Value{}
					users = size
				}
				if got := in.Value(power); got != want || in.GPUsJoinedBy != c.want {
					t.Fatalf("%s has %v by %q, want %v by %q", in.ID, got, in.GPUsJoinedBy, want, c.want)
				}
				if got := len(snap.GPUs[i].Instances); got != users {
					t.Fatalf("%s has %d users, want %d", snap.GPUs[i].ID, got, users)
				}
			}
			const meanWatts = 100 + (size-1)/2.0
			if got := snap.Fleet.Value(efficiency).Number; !near(got, 100/meanWatts, 1e-6) {
				t.Errorf("the fleet makes %g tokens a joule, want %g", got, 100/meanWatts)
			}
		})
	}
}

// BenchmarkJoin should take ten times as long for 1,000 instances as for 100.
func BenchmarkJoin(b *testing.B) {
	catalog, columns := crowdCatalog(b)
	for _, c := range crowds {
		for _, size := range []int{100, 1000} {
			store := c.store(catalog, size)
			b.Run(fmt.Sprintf("snapshot/%s/%d", c.name, size), func(b *testing.B) {
				for b.Loop() {
					store.Snapshot(model.Question{At: second(2), Columns: columns})
				}
			})
			b.Run(fmt.Sprintf("point/%s/%d", c.name, size), func(b *testing.B) {
				q := chartOf(second(10), time.Second, 1, columns...)
				q.Window = time.Minute
				for b.Loop() {
					q.Window += time.Millisecond // so that no cached point answers
					store.Chart(q)
				}
			})
		}
	}
}
