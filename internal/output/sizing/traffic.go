package sizing

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// Traffic is what to size for. Its zero value is the traffic that was seen.
type Traffic struct {
	Times     float64 // a multiple of that
	PerSecond float64 // or requests a second, shared among the models as the seen ones were
}

var trafficForm = regexp.MustCompile(`^(\d*\.?\d+)(k?)(x|×|%|rps|(?:req|requests)?/(?:s|sec|second|m|min|minute|h|hour))$`)

// Set reads 3x, 150%, 40/s, 2400/min or 10k/h. It makes Traffic a flag's value.
func (t *Traffic) Set(text string) error {
	match := trafficForm.FindStringSubmatch(strings.ToLower(strings.Join(strings.Fields(text), "")))
	if match == nil {
		return errors.New("write a multiple of the present traffic, such as 3x, or a rate of requests, such as 40/s or 2400/min")
	}
	amount, err := strconv.ParseFloat(match[1], 64)
	if match[2] == "k" {
		amount *= 1e3
	}
	const most = 1e9
	if err != nil || amount <= 0 || amount > most {
		return errors.New("write an amount above 0, and at most a billion")
	}
	switch _, period, _ := strings.Cut(match[3], "/"); {
	case match[3] == "x", match[3] == "×":
		*t = Traffic{Times: amount}
	case match[3] == "%":
		*t = Traffic{Times: amount / 100}
	case strings.HasPrefix(period, "m"):
		*t = Traffic{PerSecond: amount / 60}
	case strings.HasPrefix(period, "h"):
		*t = Traffic{PerSecond: amount / 3600}
	default:
		*t = Traffic{PerSecond: amount}
	}
	return nil
}

func (t *Traffic) String() string {
	switch {
	case t.PerSecond > 0:
		return strconv.FormatFloat(t.PerSecond, 'g', 4, 64) + "/s"
	case t.Times > 0:
		return strconv.FormatFloat(t.Times, 'f', -1, 64) + "x"
	}
	return ""
}

// Type names the flag's value in help.
func (*Traffic) Type() string { return "traffic" }

// need is how many replicas a pool needs, spares included.
type need struct {
	unknown              string // why there is no answer
	demand               float64
	fewest, likely, most int
}

func (a *Answer) needOf(p *pool) need {
	if p.typical == nil {
		return need{unknown: string(p.Capacity().Unknown)}
	}
	demand, supply := a.usable(p)
	switch {
	case a.Traffic.PerSecond > 0 && p.Capacity().Requests.Likely == 0:
		return need{unknown: "its engine counts no requests; give --traffic as a multiple, such as 3x"}
	case a.Traffic.PerSecond > 0:
		demand = a.Traffic.PerSecond * a.shareOfArrivals(p)
	case a.Traffic.Times > 0:
		demand *= a.Traffic.Times
	}
	switch {
	case math.IsNaN(supply.Likely):
		return need{unknown: a.whyNoObjectiveRate(p)}
	case supply.Likely == 0:
		return need{unknown: "no number of replicas meets the objective, since one request alone misses it"}
	case math.IsNaN(demand):
		return need{unknown: "there was no traffic to go by"}
	}
	replicasAt := func(rate float64) int {
		const rounding = 0.005 // so that a fleet which is exactly full is not given one more
		return max(int(math.Ceil(demand/rate*p.count-rounding)), 1) + a.Spare
	}
	return need{demand: demand, fewest: replicasAt(supply.High), likely: replicasAt(supply.Likely), most: replicasAt(supply.Low)}
}

func (a *Answer) shareOfArrivals(of *pool) float64 {
	if len(a.pools) == 1 {
		return 1
	}
	all := 0.0
	for i := range a.pools {
		if arrivals := number(a.pools[i].Figures, a.columns.arrivals); arrivals > 0 {
			all += arrivals
		}
	}
	return number(of.Figures, a.columns.arrivals) / all
}

func (a *Answer) whyNoObjectiveRate(p *pool) string {
	for _, o := range a.Objectives {
		if !o.IsPredictable() {
			return o.Within.Field.Name + " cannot be predicted; use objectives on ttft, queue_time, itl, tpot or e2e"
		}
	}
	if p.Capacity().Requests.Likely == 0 {
		return "its engine counts no requests, so its latency cannot be predicted"
	}
	return "it was seen only while saturated, so its latency at other loads cannot be predicted"
}

// replicasNeeded adds up the models' needs. It is unknown if any of them is.
func (a *Answer) replicasNeeded() (total need) {
	for _, p := range a.pools {
		if p.needed.unknown != "" {
			return p.needed
		}
		total.fewest += p.needed.fewest
		total.likely += p.needed.likely
		total.most += p.needed.most
	}
	return total
}
