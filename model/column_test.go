package model_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/scrape"
)

func names(instances []model.Instance) string {
	var list []string
	for _, in := range instances {
		list = append(list, in.Name)
	}
	return strings.Join(list, " ")
}

func smallFleet(t *testing.T) (*model.Catalog, []model.Instance) {
	r := newRig(t, []string{"n10", "n2", "n3", "n1"})
	r.servePage("n10", "vllm:num_requests_waiting{model_name=\"Qwen\"} 5\nvllm:kv_cache_usage_perc 0.95\n")
	r.servePage("n2", "vllm:num_requests_waiting{model_name=\"Llama\"} 0\n")
	r.servePage("n3", "sglang:num_queue_reqs{model_name=\"Qwen\"} 1500\n")
	r.refuse("n1")
	r.scrapeAt(origin)
	return r.catalog, r.snapshot().Instances
}

func TestOrder(t *testing.T) {
	catalog, instances := smallFleet(t)
	for text, want := range map[string]string{
		"name":     "n1 n2 n3 n10",
		"-name":    "n10 n3 n2 n1",
		"waiting":  "n3 n10 n2 n1",
		"+waiting": "n2 n10 n3 n1",
		"kv_usage": "n10 n1 n2 n3",
	} {
		order, err := catalog.Order(text)
		if err != nil {
			t.Fatal(err)
		}
		order.Sort(instances)
		if got := names(instances); got != want {
			t.Errorf("%s gives %s, want %s", text, got, want)
		}
	}
}

func TestFilter(t *testing.T) {
	catalog, instances := smallFleet(t)
	for text, want := range map[string]string{
		"":                           "n10 n2 n3 n1",
		"qwen":                       "n10 n3",
		"down":                       "n1",
		"waiting>0":                  "n10 n3",
		"waiting <= 5":               "n10 n2",
		"waiting=0":                  "n2",
		"waiting!=0":                 "n10 n3",
		"waiting>=1.5k":              "n3",
		"kv_usage>90%":               "n10",
		"qwen,engine!=vllm":          "n3",
		"ttft.p95>500ms":             "",
		`engine="vllm"`:              "n10 n2",
		`name='n1*' and waiting > 0`: "n10",
		"name=N? && state=up":        "n2 n3",
		"state=down|slow":            "n1",
		`name=~"n[23]"`:              "n2 n3",
		`name!~n1.*`:                 "n2 n3",
		"name!=n1*":                  "n2 n3",
		`"qwen" AND q*n`:             "n10 n3",
		"kv_usage > 90 %":            "n10",
		"waiting>0,waiting<=5":       "n10",
		"engine=vllm,10":             "n10",
		"waiting>0&&waiting<=5":      "n10",
		"name!=r&d":                  "n10 n2 n3 n1",
		"or":                         "",
	} {
		filter, err := catalog.Filter(text)
		if got := names(filter.Apply(instances)); err != nil || got != want {
			t.Errorf("%q gives %q (%v), want %q", text, got, err, want)
		}
	}
	for text, want := range map[string]string{
		"wating>0":                    `did you mean "waiting"`,
		"waiting>lots":                "not a number",
		"model>3":                     "is text",
		"running.p50>1":               "not a distribution",
		"ttft.p101>1":                 "from .p0 to .p100",
		"kv_usage > 30":               "write kv_usage>30%",
		"kv_usage<30":                 "write kv_usage<30%",
		"kv_usage>100%":               "kv_usage>=100%",
		"ttft.within1s<99":            "write ttft.within1s<99%",
		"waiting>50%":                 "not a share",
		"ttft.p95>2k":                 "is a time",
		"waiting<0":                   "never below 0",
		"waiting>inf":                 "finite",
		"waiting>1,000":               "1500",
		"waiting=>5":                  "write waiting>=5",
		"waiting=~5":                  "is a figure",
		"state=dwon":                  `did you mean "down"`,
		"state=down|slwo":             `did you mean "slow"`,
		"state=x*":                    "it can be up, ",
		"engine=vlm":                  `did you mean "vllm"`,
		"role=prefil":                 `did you mean "prefill"`,
		"finding=stall":               `did you mean "stalled"`,
		`model="m`:                    "no closing quote",
		"model=~(":                    "no regular expression",
		"model= waiting>0":            "lacks a value",
		"waiting>5 or running>5":      `no "or"`,
		"not state=up":                "state!=up",
		"waiting>5 and":               "nothing follows",
		"(waiting>5)":                 "no brackets",
		`waiting{model="m"}>5`:        "model=qwen waiting>5",
		"vllm:num_requests_waiting>5": "engine's own series",
		"up == 0":                     "write state=down",
		"ttft p95 > 2s":               "ttft.p95",
		">5":                          "put a field",
		"state=down state=slow":       "state=down|slow",
		"waiting>5 waiting<=5":        "cannot both hold",
	} {
		if _, err := catalog.Filter(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}

func TestObjectivesAreReadOrRefused(t *testing.T) {
	catalog := builtinCatalog(t).WithLabels(nil, true)
	for _, text := range []string{"ttft=500ms@99%,itl=50ms", "ttft = 500 ms @ 99 % and itl=50ms", `ttft="0.5"@0.99 itl='50ms',`} {
		all, err := catalog.Objectives(text)
		if got := fmt.Sprint(all); err != nil || got != "[TTFT <= 500ms ITL <= 50ms]" || all[0].Goal != 0.99 {
			t.Errorf("%q gives %s (%v)", text, got, err)
		}
	}
	for text, want := range map[string]string{
		"ttft<500ms":     `did you mean "ttft=500ms"`,
		"ttft <= 1s@99%": `did you mean "ttft=1s@99%"`,
		"ttft.p99=500ms": `did you mean "ttft=500ms@99%"`,
		"ttft=1s@99.9":   "write ttft=1s@99.9%",
		"ttft=50%":       "is a time",
		"tttf=1s":        `did you mean "ttft"`,
		"pool=1s":        "no field",
		"label=1s":       "no field",
		"model=1s":       "use a distribution",
		"kv_usage=90%":   "not a distribution",
	} {
		if _, err := catalog.Objectives(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}

func TestFormat(t *testing.T) {
	for unit, cases := range map[model.Unit]map[float64]string{
		model.Count:     {0: "0", 312: "312", 2.5: "2.5", 1000: "1.0k", 18432: "18.4k", 212000: "212k", 999999: "1.0M"},
		model.PerSecond: {0: "0", 0.033: "0.03", 4: "4.0", 58.24: "58.2", 912.3: "912", 999.7: "1.0k"},
		model.Seconds: {
			0: "0s", 0.00002: "20us", 0.0084: "8.4ms", 0.18: "180ms", 0.9999: "1.0s",
			6.1: "6.1s", 640: "640s", 2560: "43m", 7680: "2.1h",
		},
		model.Share: {0: "0%", 0.0002: "0.1%", 0.61: "61%", 0.999: "99%", 1: "100%"},
		model.Bytes: {512: "512B", 1536: "1.5KiB", 128 << 20: "128MiB"},
	} {
		for number, want := range cases {
			if got := unit.Format(number); got != want {
				t.Errorf("%g %s reads %q, want %q", number, unit, got, want)
			}
		}
	}
	for span, want := range map[time.Duration]string{
		500 * time.Millisecond: "500ms",
		130 * time.Second:      "2m10s",
		time.Hour:              "1h",
		168 * time.Hour:        "7d",
		model.AllTime:          "all",
	} {
		if got := model.FormatSpan(span); got != want {
			t.Errorf("%s reads %q, want %q", span, got, want)
		}
	}
}

func TestNamesAreTheShortestThatTellInstancesApart(t *testing.T) {
	for given, want := range map[string]string{
		"gpu1.example.test:8000":                        "gpu1",
		"gpu1:8000 gpu2:8000":                           "gpu1 gpu2",
		"gpu1:8000 gpu1:8001":                           ":8000 :8001",
		"gpu1.a.test:8000 gpu1.b.test:8000":             "gpu1.a.test gpu1.b.test",
		"gpu1.a.test:8000 gpu1.a.test:8001 gpu2:8000":   "gpu1:8000 gpu1:8001 gpu2:8000",
		"10.0.0.1:8000 10.0.0.2:8000 mine=10.0.0.2:900": "10.0.0.1 10.0.0.2 mine",
		"gpu1=gpu2:8000 gpu1:8000":                      "gpu1 gpu1:8000",
	} {
		targets, err := scrape.ParseTargets(strings.Fields(given))
		if err != nil {
			t.Fatal(err)
		}
		store := model.NewStore(builtinCatalog(t), 1<<20)
		scrape.NewPool(targets, scrape.Options{Now: func() time.Time { return origin }}).Announce(store.Add)
		if got := names(store.Snapshot(model.Question{At: origin}).Instances); got != want {
			t.Errorf("%s are named %q, want %q", given, got, want)
		}
	}
}
