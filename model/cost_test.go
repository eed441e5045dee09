package model_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/llmtop/llmtop/model"
)

// pricedFleet is made-up servers and cards, sampled every 10 s.
type pricedFleet struct {
	*testing.T
	catalog *model.Catalog
	store   *model.Store
	layouts map[string]*model.Layout
}

func forAll(amount float64) model.Price {
	return model.Price{Amount: amount, Scope: model.ForAllTargets}
}
func forOne(amount float64) model.Price {
	return model.Price{Amount: amount, Scope: model.ForOneTarget}
}

func newPricedFleet(t *testing.T, all model.Prices, byTarget map[string]model.Prices) pricedFleet {
	catalog := builtinCatalog(t).WithPrices(all, byTarget)
	store := model.NewPeriodStore(catalog, 1<<20, second(0), second(3600))
	return pricedFleet{T: t, catalog: catalog, store: store, layouts: map[string]*model.Layout{}}
}

func everyTenSeconds(from, to int, do func(at int)) {
	for at := from; at <= to; at += 10 {
		do(at)
	}
}

func onHost(id, host string) model.Target { return model.Target{ID: id, Name: id, Host: host} }

func (f pricedFleet) page(target model.Target, at int, series []model.Series, values []float64) {
	key := fmt.Sprint(series)
	if f.layouts[key] == nil {
		f.layouts[key] = model.NewLayout(series)
	}
	f.store.Add(model.Sample{
		Target: target, Start: second(at), End: second(at), Interval: 10 * time.Second, State: model.Up,
		Layout: f.layouts[key], Values: values,
	})
}

// serve makes 100 tokens a second of each model.
func (f pricedFleet) serve(target model.Target, at int, models ...string) {
	var series []model.Series
	var values []float64
	for _, name := range models {
		series = append(series,
			labelled("vllm:num_requests_running", "model_name", name), labelled("vllm:generation_tokens_total", "model_name", name))
		values = append(values, 1, 1000+100*float64(at))
	}
	f.page(target, at, series, values)
}

func (f pricedFleet) fail(target model.Target, at int, state model.State) {
	f.store.Add(model.Sample{Target: target, Start: second(at), End: second(at), Interval: 10 * time.Second, State: state, Cause: "made up"})
}

// cards draw 500 W each. Each list of labels is a card, or a slice of one.
func (f pricedFleet) cards(host string, at int, cards ...[]string) {
	var series []model.Series
	var values []float64
	for _, labels := range cards {
		series = append(series, labelled("DCGM_FI_DEV_POWER_USAGE", labels...), labelled("DCGM_FI_DEV_FB_USED", labels...))
		values = append(values, 500, 1000)
	}
	f.page(onHost(host+":9400", host), at, series, values)
}

func card(index string, more ...string) []string {
	return append([]string{"gpu", index, "UUID", "GPU-0000000" + index}, more...)
}

func (f pricedFleet) hour() model.Snapshot {
	return f.store.Snapshot(model.Question{From: second(0), At: second(3600), GroupBy: f.catalog.MustColumn("model")})
}

// want takes NaN for a figure that must be unknown.
func (f pricedFleet) want(of model.Figures, column string, want float64) {
	f.Helper()
	got := of.Value(f.catalog.MustColumn(column))
	isRight := got.Status == model.Known && math.Abs(got.Number-want) <= want/100
	if math.IsNaN(want) {
		isRight = got.Status == model.Empty
	}
	if !isRight {
		f.Errorf("%s is %+v, want %g", column, got, want)
	}
}

func TestNoPriceNoCost(t *testing.T) {
	f := newPricedFleet(t, model.Prices{}, nil)
	everyTenSeconds(0, 60, func(at int) { f.serve(onHost("a", "m1"), at, "m") })
	if got := f.hour().Fleet.Value(f.catalog.MustColumn("cost")); got.Status != model.Absent {
		t.Errorf("cost is %+v", got)
	}
}

func TestADownReplicaIsPaidForAndAPendingOneIsNot(t *testing.T) {
	f := newPricedFleet(t, model.Prices{Hour: forAll(2)}, nil)
	everyTenSeconds(0, 3600, func(at int) {
		f.serve(onHost("a", "m1"), at, "m")
		f.fail(onHost("c", "m3"), at, model.Pending)
		if at <= 1800 {
			f.serve(onHost("b", "m2"), at, "m")
		} else {
			f.fail(onHost("b", "m2"), at, model.Down)
		}
	})
	f.want(f.hour().Fleet.Figures, "cost", 4)
	f.want(f.hour().Fleet.Figures, "cost_per_million_output_tokens", 4/0.54)

	now := model.Question{At: second(3600), Columns: f.catalog.Columns()}
	snap := f.store.Snapshot(now)
	f.want(snap.Fleet.Figures, "cost_per_hour", 4)
	f.want(snap.Fleet.Figures, "cost_per_million_output_tokens", 4/0.36)
	f.want(snap.Instances[2].Figures, "idle_cost_share", 1)
	chart := f.store.Chart(chartOf(second(3600), time.Minute, 3, f.catalog.MustColumn("cost_per_hour")))
	if points := chart.Lines[0].Points; !near(points[len(points)-1], 4, 1e-9) {
		t.Errorf("the chart has %v", points)
	}
}

func TestUnwatchedTimeIsLeftOutWithItsTokens(t *testing.T) {
	f := newPricedFleet(t, model.Prices{Hour: forAll(3.6)}, nil)
	serve := func(at int) { f.serve(onHost("a", "m1"), at, "m") }
	everyTenSeconds(0, 900, serve)
	everyTenSeconds(2700, 3600, serve)
	fleet := f.hour().Fleet.Figures
	f.want(fleet, "cost", 1.8)
	f.want(fleet, "cost_per_hour", 3.6)
	f.want(fleet, "cost_per_million_output_tokens", 10)
}

func TestAReplacementIsPaidForFromWhenItCame(t *testing.T) {
	f := newPricedFleet(t, model.Prices{Hour: forAll(2)}, map[string]model.Prices{"b": {Hour: forOne(6)}})
	everyTenSeconds(0, 1800, func(at int) { f.serve(onHost("a", "m1"), at, "m") })
	f.fail(onHost("a", "m1"), 1801, model.Removed)
	everyTenSeconds(1800, 3600, func(at int) { f.serve(onHost("b", "m1"), at, "m") })
	f.want(f.hour().Fleet.Figures, "cost", 4)
	f.want(f.hour().Fleet.Figures, "cost_per_hour", 4)
}

func TestARecordedPriceHoldsForItsOwnTime(t *testing.T) {
	f := newPricedFleet(t, model.Prices{}, nil)
	everyTenSeconds(0, 3600, func(at int) {
		target := onHost("a", "m1")
		target.Prices.Hour = forAll(2)
		if at > 1800 {
			target.Prices.Hour = forAll(4)
		}
		f.serve(target, at, "m")
	})
	f.want(f.hour().Fleet.Figures, "cost", 3)
}

func TestModelsShareTheirServersPrice(t *testing.T) {
	f := newPricedFleet(t, model.Prices{Hour: forAll(4)}, nil)
	everyTenSeconds(0, 3600, func(at int) {
		f.serve(onHost("both", "m1"), at, "x", "y")
		if at <= 900 {
			f.serve(onHost("swapped", "m2"), at, "x")
		} else {
			f.serve(onHost("swapped", "m2"), at, "y")
		}
	})
	snap := f.hour()
	f.want(snap.Fleet.Figures, "cost", 8)
	f.want(snap.Groups[0].Figures, "cost", 3)
	f.want(snap.Groups[1].Figures, "cost", 5)
}

func TestARouterIsPaidForOnlyAtItsOwnPrice(t *testing.T) {
	f := newPricedFleet(t, model.Prices{Hour: forAll(2)}, map[string]model.Prices{"priced": {Hour: forOne(0.5)}})
	everyTenSeconds(0, 3600, func(at int) {
		f.serve(onHost("a", "m1"), at, "m")
		for _, id := range []string{"free", "priced"} {
			f.page(onHost(id, "m1"), at, []model.Series{labelled("vllm:healthy_pods_total", "server", "http://m1:8000")}, []float64{1})
		}
	})
	f.want(f.hour().Fleet.Figures, "cost", 2.5)
}

func TestACardIsPaidForOnce(t *testing.T) {
	slice := func(id, profile, pod string) []string {
		return card("0", "GPU_I_ID", id, "GPU_I_PROFILE", profile, "pod", pod)
	}
	for name, c := range map[string]struct {
		cards  func(at int) [][]string
		listed string
		a, b   float64 // hours of a card
	}{
		"shared by host": {cards: func(int) [][]string { return [][]string{card("0"), card("1"), card("2")} }, a: 1.5, b: 1.5},
		"sliced": {
			cards: func(int) [][]string { return [][]string{slice("1", "3g.40gb", "a"), slice("2", "1g.10gb", "b")} },
			a:     0.75, b: 0.25,
		},
		"a pod that moved": {
			cards: func(at int) [][]string {
				if at <= 1800 {
					return [][]string{card("0", "pod", "a"), card("1"), card("2", "pod", "b")}
				}
				return [][]string{card("0"), card("1", "pod", "a"), card("2", "pod", "b")}
			},
			a: 1, b: 1,
		},
		"listed for both": {cards: func(int) [][]string { return [][]string{card("0"), card("1")} }, listed: "1", a: 0.5, b: 0.5},
	} {
		t.Run(name, func(t *testing.T) {
			f := newPricedFleet(t, model.Prices{Hour: forAll(2), IsPerGPU: true, KWh: forAll(0.2)}, nil)
			everyTenSeconds(0, 3600, func(at int) {
				for _, id := range []string{"a", "b"} {
					target := onHost(id, "m1")
					target.GPUs = c.listed
					f.serve(target, at, id)
				}
				f.cards("m1", at, c.cards(at)...)
			})
			snap := f.hour()
			f.want(snap.Groups[0].Figures, "cost", 2.1*c.a)
			f.want(snap.Instances[1].Figures, "cost", 2.1*c.b)
			f.want(snap.Fleet.Figures, "cost", 2.1*(c.a+c.b))
			f.want(snap.Fleet.Figures, "energy_kwh", 0.5*(c.a+c.b))
			scoped := f.store.Snapshot(model.Question{From: second(0), At: second(3600), Scope: []string{"a"}})
			f.want(scoped.Fleet.Figures, "cost", 2.1*c.a)
		})
	}
}

func TestWhatIsNotKnownIsNotFree(t *testing.T) {
	perGPU := model.Prices{Hour: forAll(2), IsPerGPU: true}
	for why, c := range map[string]struct {
		all model.Prices
	}{
		"GPUs are not known": {all: perGPU},
		"power":              {all: model.Prices{Hour: forAll(2), KWh: forAll(0.1)}},
		"no price":           {},
	} {
		t.Run(why, func(t *testing.T) {
			f := newPricedFleet(t, c.all, map[string]model.Prices{"a": {Hour: forOne(3), IsPerGPU: true, KWh: forOne(0)}})
			everyTenSeconds(0, 3600, func(at int) {
				f.serve(model.Target{ID: "a", Host: "m1", GPUs: "0,1"}, at, "m")
				f.serve(onHost("b", "m2"), at, "m")
			})
			snap := f.hour()
			f.want(snap.Instances[0].Figures, "cost", 6)
			f.want(snap.Fleet.Figures, "cost", math.NaN())
			f.want(snap.Fleet.Figures, "cost_per_million_output_tokens", math.NaN())
			if got := snap.Fleet.CostUnknown(); !strings.HasPrefix(got, "b: ") || !strings.Contains(got, why) {
				t.Errorf("the reason is %q", got)
			}
		})
	}
}
