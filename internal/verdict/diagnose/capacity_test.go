package diagnose_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/llmtop/llmtop/internal/verdict/diagnose"
	"github.com/llmtop/llmtop/model"
)

// batcher is a simulated server. A step takes 10 ms and 0.25 ms for each request, and it runs 40 at most.
// An answer has 100 tokens on average, so it sustains 20 requests a second.
type batcher struct {
	random               *rand.Rand
	clock, nextArrival   float64
	left                 []int // tokens of each request, running or waiting
	steps, tokens, ended float64
}

const batcherLimit, batcherRate = 40, 20.0

func (b *batcher) runUntil(second, load float64) []float64 {
	for b.clock < second {
		for ; b.nextArrival <= b.clock; b.nextArrival += b.random.ExpFloat64() / (load * batcherRate) {
			b.left = append(b.left, 50+b.random.IntN(101))
		}
		batch := b.left[:min(len(b.left), batcherLimit)]
		b.clock += 0.01 + 0.00025*float64(len(batch))
		for i := range batch {
			batch[i]--
		}
		b.steps++
		b.tokens += float64(len(batch))
		held := len(b.left)
		b.left = slices.DeleteFunc(b.left, func(tokens int) bool { return tokens == 0 })
		b.ended += float64(held - len(b.left))
	}
	running := float64(min(len(b.left), batcherLimit))
	return []float64{running, float64(len(b.left)) - running, running / 400, b.steps, b.tokens, b.ended, 10 * b.ended}
}

type traffic struct {
	replicas   map[string]int // by model
	load       func(minute float64) float64
	objectives string
}

// play runs for 15 minutes, and returns every change, information included.
func (tr traffic) play(t *testing.T, seed uint64) (changes []diagnose.Change) {
	o := diagnose.Options{OnChange: func(c diagnose.Change) { changes = append(changes, c) }}
	o.Objectives = must(catalog().Objectives(tr.objectives))(t)
	store := diagnose.New(model.NewBriefStore(catalog()), catalog(), o)
	var servers []*batcher
	var samples []model.Sample
	for _, name := range slices.Sorted(maps.Keys(tr.replicas)) {
		var series []model.Series
		for s := range strings.FieldsSeq("num_requests_running num_requests_waiting kv_cache_usage_perc iteration_tokens_total_count " +
			"generation_tokens_total request_success_total prompt_tokens_total") {
			series = append(series, model.Series{Name: "vllm:" + s, Labels: []model.Label{{Name: "model_name", Value: name}}})
		}
		for i := range tr.replicas[name] {
			servers = append(servers, &batcher{random: rand.New(rand.NewPCG(seed, uint64(len(servers))))})
			target := model.Target{ID: fmt.Sprint(name, i), BatchLimit: batcherLimit}
			samples = append(samples, model.Sample{Target: target, Interval: time.Second, State: model.Up, Layout: model.NewLayout(series)})
		}
	}
	for second := range 15 * 60 {
		for i, sample := range samples {
			sample.Start = origin.Add(time.Duration(second) * time.Second)
			sample.End = sample.Start
			sample.Values = servers[i].runUntil(float64(second), tr.load(float64(second)/60))
			store.Add(sample)
		}
	}
	return changes
}

func steady(load float64) func(float64) float64 { return func(float64) float64 { return load } }

// between gives another load from one minute up to another.
func between(from, to, load, otherwise float64) func(float64) float64 {
	return func(minute float64) float64 {
		if minute >= from && minute < to {
			return load
		}
		return otherwise
	}
}

func information(changes []diagnose.Change) string {
	var story []string
	for _, c := range changes {
		if c.Severity == model.SeverityInfo {
			story = append(story, map[bool]string{true: "+", false: "-"}[c.Firing]+c.ID+" "+c.Instance)
		}
	}
	return strings.Join(story, ", ")
}

func TestInformationBeforeTheTrouble(t *testing.T) {
	one, two, six := map[string]int{"m": 1}, map[string]int{"m": 2}, map[string]int{"m": 6}
	for name, c := range map[string]struct {
		traffic
		want string
	}{
		"one replica with room":    {traffic{replicas: one, load: steady(0.7)}, ""},
		"a fleet with room":        {traffic{replicas: two, load: steady(0.35)}, ""},
		"a step to a higher level": {traffic{replicas: six, load: between(7, 15, 0.7, 0.3)}, ""},
		"a burst":                  {traffic{replicas: one, load: between(7, 7.5, 1.5, 0.4)}, ""},
		"a full fleet":             {traffic{replicas: six, load: steady(0.88)}, "+near-capacity model=m"},
		"a busy spell": {
			traffic{replicas: one, load: between(4, 10, 0.9, 0.4)},
			"+near-capacity model=m, -near-capacity model=m",
		},
		"just at the threshold": {traffic{replicas: two, load: steady(0.52)}, "+no-spare model=m"},
		"each model by itself": {
			traffic{replicas: map[string]int{"m": 2, "n": 4}, load: steady(0.6)},
			"+no-spare model=m",
		},
		"a tight objective": {traffic{replicas: one, load: steady(0.7), objectives: "itl=15ms"}, "+near-capacity model=m"},
	} {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(2) {
				if got := information(c.play(t, seed)); got != c.want {
					t.Errorf("seed %d: got %q, want %q", seed, got, c.want)
				}
			}
		})
	}
}

func TestATrendIsToldInTime(t *testing.T) {
	const rise = 0.05 // a minute, so that the fleet is full after 15
	changes := traffic{replicas: map[string]int{"m": 6}, load: func(minute float64) float64 { return 0.25 + rise*minute }}.play(t, 1)
	if got := information(changes); got != "+near-capacity model=m" {
		t.Fatalf("got %q", got)
	}
	first := changes[0]
	left := (15*time.Minute - first.At.Sub(origin)).Seconds()
	if told := evidenceOf(first.Finding, "seconds_to_capacity"); left < 300 || told < 0.7*left || told > 1.3*left {
		t.Errorf("with %.0f s left: %s", left, first.Summary())
	}
}

func TestOverloadSaysHowManyReplicasWouldClearIt(t *testing.T) {
	// Four replicas at 1.4 need 6.6 to be at 85%.
	changes := traffic{replicas: map[string]int{"m": 4}, load: between(13.5, 14.5, 1.4, 0.4)}.play(t, 1)
	if len(changes) == 0 || !strings.Contains(changes[0].Advice, "about 3 more replicas would clear it") {
		t.Errorf("got %+v", changes)
	}
}

func evidenceOf(f model.Finding, name string) float64 {
	for _, e := range f.Evidence {
		if e.Name == name {
			return e.Number
		}
	}
	return 0
}
