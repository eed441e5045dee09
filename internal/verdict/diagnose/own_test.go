package diagnose_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/llmtop/llmtop/internal/verdict/diagnose"
	"github.com/llmtop/llmtop/internal/verdict/findingid"
	"github.com/llmtop/llmtop/model"
)

// conduct is what a synthetic replica does in one second.
type conduct struct {
	fast, slow float64 // requests answered within 1 s, and in 5 s
	waiting    float64
	hangs      bool // it has requests, and makes no token
	isDown     bool
}

var replicaLayout = model.NewLayout([]model.Series{
	{Name: "vllm:num_requests_running"}, {Name: "vllm:num_requests_waiting"}, {Name: "vllm:kv_cache_usage_perc"},
	{Name: "vllm:generation_tokens_total"}, {Name: "vllm:request_success_total"},
	{Name: "vllm:time_to_first_token_seconds_bucket", Labels: []model.Label{{Name: "le", Value: "1"}}},
	{Name: "vllm:time_to_first_token_seconds_bucket", Labels: []model.Label{{Name: "le", Value: "+Inf"}}},
	{Name: "vllm:time_to_first_token_seconds_count"}, {Name: "vllm:time_to_first_token_seconds_sum"},
})

// replicas are r0, r1 and so on, watched with the user's own checks.
type replicas struct {
	*diagnose.Store
	checks     diagnose.Checks
	conducts   []func(second int) conduct
	every, now int
	fast, slow []float64
	messages   []string // about those checks
}

func watchReplicas(t *testing.T, every int, slo, rule string, conducts ...func(int) conduct) *replicas {
	r := &replicas{conducts: conducts, every: every, fast: make([]float64, len(conducts)), slow: make([]float64, len(conducts))}
	r.checks.Objectives = must(catalog().Objectives(slo))(t)
	if rule != "" {
		r.checks.Alerts = []diagnose.Alert{must(diagnose.ParseAlert(catalog(), rule))(t)}
	}
	note := func(c diagnose.Change) {
		if findingid.IsEffect(c.ID) {
			r.messages = append(r.messages, fmt.Sprintf("%s%s@%d", map[bool]string{true: "+", false: "-"}[c.Firing], c.Instance, r.now))
		}
	}
	r.Store = diagnose.New(model.NewStore(catalog(), 64<<20), catalog(), diagnose.Options{Checks: r.checks, OnChange: note})
	return r
}

func atSecond(n int) time.Time { return time.Unix(1_800_000_000+int64(n), 0) }

// until plays up to a second, and returns the snapshot of then.
func (r *replicas) until(last int) model.Snapshot {
	for ; r.now <= last; r.now++ {
		for i, conductAt := range r.conducts {
			c := conductAt(r.now)
			r.fast[i] += c.fast
			r.slow[i] += c.slow
			if r.now%r.every == 0 {
				r.Add(r.sample(i, c))
			}
		}
	}
	return r.Snapshot(model.Question{At: atSecond(last), Objectives: r.checks.Objectives})
}

func (r *replicas) sample(i int, c conduct) model.Sample {
	at := atSecond(r.now)
	s := model.Sample{Target: model.Target{ID: fmt.Sprint("r", i)}, Start: at, End: at, Interval: time.Duration(r.every) * time.Second}
	if c.isDown {
		s.State, s.Cause = model.Down, "connection refused"
		return s
	}
	running, all := c.fast+c.slow, r.fast[i]+r.slow[i]
	if c.hangs {
		running = 4
	}
	s.State, s.Layout = model.Up, replicaLayout
	s.Values = []float64{running, c.waiting, 0.2, 50 * all, all, r.fast[i], all, all, 0.5*r.fast[i] + 5*r.slow[i]}
	return s
}

func steadily(c conduct) func(int) conduct { return func(int) conduct { return c } }

// butFor is one conduct, but another from one second up to a later.
func butFor(usual conduct, from, to int, other conduct) func(int) conduct {
	return func(second int) conduct {
		if from <= second && second < to {
			return other
		}
		return usual
	}
}

var serving = conduct{fast: 4}

func TestASilentReplicasRequestsCountAgainstAnObjective(t *testing.T) {
	for name, fault := range map[string]conduct{"stalled": {hangs: true}, "down": {isDown: true}} {
		for _, every := range []int{1, 15, 30} {
			t.Run(fmt.Sprint(name, " ", every), func(t *testing.T) {
				r := watchReplicas(t, every, "ttft=1s", "", steadily(serving), butFor(serving, 121, 301, fault))
				if a := r.until(120).Fleet.Objectives[0]; a.Outcome != model.Met || a.Now.Mark != model.Exact {
					t.Errorf("before the fault: %s, %+v", a.Summary(), a.Now)
				}
				for second := 120 + max(every, 4); second <= 300; second++ {
					if a := r.until(second).Fleet.Objectives[0]; a.Outcome == model.Met {
						t.Fatalf("it is met at %d s", second)
					}
				}
				snap := r.until(300)
				a := snap.Fleet.Objectives[0]
				if a.Outcome != model.Missed || a.Now.Mark != model.Estimate || math.Abs(a.Now.Number-0.5) > 0.05 {
					t.Errorf("half of the requests get no answer, and it is %s: %+v", a.Summary(), a.Now)
				}
				if got, want := snap.Fleet.LeftOut.String(), "r1 ("+name+")"; got != want || snap.Instances[0].Objectives[0].Outcome != model.Met {
					t.Errorf("latencies leave out %q, want %q; the peer has %+v", got, want, snap.Instances[0].Objectives)
				}
				snap = r.until(420)
				a = snap.Fleet.Objectives[0]
				const lost = 180 * 4
				if a.Outcome != model.Met || a.RangeOutcome != model.Missed || math.Abs(a.RangeHeld/lost-1) > 0.2 || snap.Fleet.LeftOut != nil {
					t.Errorf("after %d requests were lost: %s, with %v held, without %v", lost, a.Summary(), a.RangeHeld, snap.Fleet.LeftOut)
				}
				if len(r.messages) != 2 || !strings.HasPrefix(r.messages[1], "-r1@3") {
					t.Errorf("want one miss that clears after the fault, got %q", r.messages)
				}
			})
		}
	}
}

func TestRequestsThatAreAnsweredLateCountOnce(t *testing.T) {
	for name, fault := range map[string]conduct{"stalled": {hangs: true}, "frozen whole": {isDown: true}} {
		resuming := func(second int) conduct {
			if second == 120 {
				return conduct{fast: 4, slow: 60 * 4}
			}
			return butFor(serving, 60, 120, fault)(second)
		}
		a := watchReplicas(t, 1, "ttft=1s", "", steadily(serving), resuming).until(240).Fleet.Objectives[0]
		if a.RangeHeld > 20 || a.RangeOutcome != model.Missed {
			t.Errorf("%s: all 240 held requests are in the histogram, and it is %v with %v more", name, a.RangeOutcome, a.RangeHeld)
		}
	}
}

func TestWhatLeavesAnObjectiveUndecided(t *testing.T) {
	down := conduct{isDown: true}
	for name, c := range map[string]struct {
		slo   string
		other func(int) conduct
		want  string
	}{
		"a drained replica that stops":       {slo: "ttft=1s", other: butFor(conduct{}, 100, 999, down), want: "met"},
		"a replica that never answered":      {slo: "ttft=1s", other: steadily(down), want: "unknown: it leaves out r1 (down)"},
		"one that a router must have let go": {slo: "ttft=1s", other: butFor(serving, 60, 999, down), want: "unknown: it leaves out r1 (down)"},
		"a field that nothing exports":       {slo: "itl=1s", other: steadily(serving), want: "unknown: no instance exports a histogram of itl"},
		"a hang shorter than the limit": {
			slo: "ttft=5m@50%", other: butFor(serving, 450, 999, conduct{hangs: true}), want: "unknown: it leaves out r1 (stalled)",
		},
	} {
		if got := watchReplicas(t, 1, c.slo, "", steadily(serving), c.other).until(500).Fleet.Objectives[0].Summary(); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestACountIsUnknownWhileItsServerIsDown(t *testing.T) {
	count := catalog().MustColumn("ttft.count")
	snap := watchReplicas(t, 1, "", "", steadily(conduct{}), butFor(serving, 10, 99, conduct{isDown: true})).until(20)
	if idle, down := snap.Instances[0].Value(count), snap.Instances[1].Value(count); idle.Status != model.Known || down.Status != model.Empty {
		t.Errorf("an idle server counts %+v, and one that is down %+v", idle, down)
	}
}

func TestNothingClearsDuringAHang(t *testing.T) {
	struggling := func(second int) conduct {
		if second >= 200 {
			return serving
		}
		return butFor(conduct{slow: 4}, 60, 200, conduct{hangs: true})(second)
	}
	for _, check := range [][2]string{{"ttft=1s", ""}, {"", "ttft.p95 > 2s"}, {"", "fleet: ttft.p95 > 2s"}} {
		r := watchReplicas(t, 1, check[0], check[1], steadily(serving), struggling)
		if r.until(200); len(r.messages) != 1 {
			t.Errorf("%q: by the end of the hang it has sent %q", check, r.messages)
		}
		if r.until(300); len(r.messages) != 2 {
			t.Errorf("%q: well after the hang it has sent %q", check, r.messages)
		}
	}
}

func TestARuleAtItsThresholdDoesNotFlap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 15))
	for name, waiting := range map[string]func(second int) float64{
		"every other tick": func(s int) float64 { return 20 + float64(s/2%2) },
		"noise":            func(int) float64 { return float64(10 + random.IntN(21)) },
		"a slow swing":     func(s int) float64 { return 20 + math.Sin(float64(s)/10) },
	} {
		hovering := func(s int) conduct { return butFor(serving, 0, 600, conduct{fast: 4, waiting: waiting(s)})(s) }
		r := watchReplicas(t, 1, "", "waiting > 20", hovering)
		if r.until(665); len(r.messages) != 2 {
			t.Errorf("%s: it sent %q", name, r.messages)
		}
	}
}

func TestARuleThatComesBackStaysOpen(t *testing.T) {
	for _, every := range []int{1, 15, 60} {
		// A short queue at every other scrape, or for 2 s in every 20.
		period, length := max(20, 2*every), max(2, every)
		queueing := func(s int) conduct { return butFor(serving, 0, length, conduct{fast: 4, waiting: 1})(s % period) }
		r := watchReplicas(t, every, "", "waiting > 0", queueing)
		if r.until(1200); len(r.messages) > 3 || len(r.messages)%2 == 0 {
			t.Errorf("scraped every %d s, it sent %q", every, r.messages)
		}
	}
}

func TestRulesFire(t *testing.T) {
	for _, c := range []struct {
		rule  string
		fault conduct
		want  []string
	}{
		{rule: "fleet: output_tokens_per_second < 100", fault: conduct{isDown: true}, want: []string{"+@22", "-@70"}},
		{rule: "fleet: kv_usage < 10%", fault: conduct{isDown: true}},
		{rule: `name="r*" and waiting > 5 FOR 10s`, fault: conduct{fast: 4, waiting: 9}, want: []string{"+r0@32", "-r0@70"}},
		{rule: `name!="a for b" state=down|slow`, fault: conduct{isDown: true}, want: []string{"+r0@22", "-r0@70"}},
		{rule: "finding=down", fault: conduct{isDown: true}, want: []string{"+r0@28", "-r0@72"}},
	} {
		r := watchReplicas(t, 1, "", c.rule, butFor(serving, 21, 61, c.fault))
		if r.until(200); !slices.Equal(r.messages, c.want) {
			t.Errorf("%s: got %q, want %q", c.rule, r.messages, c.want)
		}
	}
}

func TestRulesThatCannotFireAreRefused(t *testing.T) {
	for text, c := range map[string]struct {
		cause       string
		wasAccepted bool
	}{
		"kv_usage > 30":                      {cause: "kv_usage>30%", wasAccepted: true},
		"state=dwon for 1m":                  {cause: `"down"`, wasAccepted: true},
		"state=failed":                       {cause: "it can be up", wasAccepted: true},
		"fleet: model=m waiting>1":           {cause: `drop "fleet:"`, wasAccepted: true},
		"fleet: output_tokens_total > 1":     {cause: "compare output_tokens_per_second", wasAccepted: true},
		"finding=alert:x":                    {cause: "another", wasAccepted: true},
		"down for 1m":                        {cause: `"state=down"`},
		"waiting > 5 fro 1m":                 {cause: `"for"`},
		"waiting > 5 for 1m and running > 5": {cause: "end the rule"},
	} {
		if _, err := diagnose.ParseAlert(catalog(), text); err == nil || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%q gives %v, want %q", text, err, c.cause)
		}
		if _, err := diagnose.ParseRecordedAlert(catalog(), text); (err == nil) != c.wasAccepted {
			t.Errorf("from a recording, %q gives %v", text, err)
		}
	}
}

func TestARuleThatCannotFireOnThisFleetIsToldOf(t *testing.T) {
	for rule, want := range map[string]string{
		"name=r0 waiting>5": "",
		"state=down":        "",
		"name=r waiting>5":  `no instance has name=r (did you mean "*r*"?)`,
		"swapped>0":         "no instance exports swapped",
		"label.cluster=a":   `no instance has the label "cluster"`,
		"engine=tgi itl>1s": "no instance has engine=tgi",
	} {
		r := watchReplicas(t, 1, "", rule, steadily(serving))
		r.until(10)
		if _, got, _ := strings.Cut(r.RuleTrouble(), "cannot fire: "); got != want {
			t.Errorf("%s: got %q, want %q", rule, got, want)
		}
	}
}

func TestAnObjectiveSaysHowManyServersDoNotExportIt(t *testing.T) {
	r := watchReplicas(t, 1, "ttft=1s", "", steadily(serving))
	r.until(10)
	other := r.sample(0, serving)
	other.Target.ID, other.Values = "other", []float64{1}
	other.Layout = model.NewLayout([]model.Series{{Name: "llamacpp:requests_processing"}})
	r.Add(other)
	if got := r.until(11).Fleet.Objectives[0].Summary(); got != "met (not exported by 1 of the instances)" {
		t.Errorf("got %q", got)
	}
}

func TestNoRuleFiresOnAFleetThatHasNotBeenReadYet(t *testing.T) {
	for _, rule := range []string{"state!=up", "engine!=vllm", "fleet: running < 6", "fleet: output_tokens_per_second < 300"} {
		r := watchReplicas(t, 1, "", rule, steadily(serving))
		late := func(state model.State) model.Sample {
			s := r.sample(0, serving)
			s.Target.ID = "late"
			if state == model.Starting {
				s.State, s.Layout, s.Values = state, nil, nil
			}
			return s
		}
		r.Add(late(model.Starting))
		for r.until(2); r.now < 20; r.until(r.now) {
			r.Add(late(model.Up))
		}
		if len(r.messages) > 0 {
			t.Errorf("%s: it sent %q", rule, r.messages)
		}
	}
}
