package diagnose

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/llmtop/llmtop/internal/verdict/findingid"
	"github.com/llmtop/llmtop/model"
)

var gpuFaultRule = rule{
	id:          findingid.GPUFault,
	severity:    critical,
	clearsAfter: 10 * time.Second,
}

// gpuThrottledRule is slow to clear, because a card at its limit goes in and out of throttling.
var gpuThrottledRule = rule{
	id:          findingid.GPUThrottled,
	severity:    warning,
	firesAfter:  6 * time.Second,
	clearsAfter: 30 * time.Second,
	worstBy:     lowest("gpu_sm_clock_hertz"),
}

const (
	busyGPU     = 0.5 // utilisation; an idle card lowers its clock by design
	slowClock   = 0.7 // of the median over busy cards of the same board
	powerCapBit = 0x4 // in the driver's throttle mask
)

type gpuColumns struct {
	power, powerLimit, use, clock, heat, throttle model.Column
	faults                                        []model.Column
}

func newGPUColumns(column func(name string) model.Column) gpuColumns {
	column("gpu_healthy")
	c := gpuColumns{
		power: column("gpu_power_watts"), powerLimit: column("gpu_power_limit_watts"), use: column("gpu_utilization"),
		clock: column("gpu_sm_clock_hertz"), heat: column("gpu_temperature_celsius"), throttle: column("gpu_throttle_mask"),
	}
	for _, name := range []string{"gpu_lost", "gpu_xid_last", "gpu_ecc_double_volatile", "gpu_remap_failed", "gpu_driver_hung"} {
		c.faults = append(c.faults, column(name))
	}
	return c
}

func (c gpuColumns) signs(snap *model.Snapshot) (signs []sign) {
	usualClocks := c.usualClocks(snap.GPUs)
	for i := range snap.GPUs {
		card := &snap.GPUs[i]
		r, f := &gpuFaultRule, c.fault(card)
		if f == nil {
			r, f = &gpuThrottledRule, c.throttled(card, usualClocks[card.Name])
		}
		if f == nil {
			continue
		}
		f.GPU = card.ID
		f.Detail = cardName(card) + ", " + f.Detail
		owner := card.Sources[0]
		if len(card.Instances) == 1 {
			owner = card.Instances[0]
		}
		signs = append(signs, r.sign(f, owner, snap.Time))
	}
	return signs
}

// usualClocks returns the median clock of each board of which at least three cards are busy.
func (c gpuColumns) usualClocks(cards []model.Device) map[string]float64 {
	clocks := map[string][]float64{}
	for i := range cards {
		if card := &cards[i]; c.busy(card) && card.Name != "" {
			clocks[card.Name] = append(clocks[card.Name], number(card.Figures, c.clock))
		}
	}
	usual := map[string]float64{}
	for board, all := range clocks {
		if len(all) > 2 {
			usual[board] = median(all)
		}
	}
	return usual
}

func cardName(card *model.Device) string {
	if card.Index < 0 {
		return cmp.Or(card.UUID, "a card") + " on " + card.Host
	}
	return fmt.Sprintf("card %d on %s", card.Index, card.Host)
}

func (c gpuColumns) busy(card *model.Device) bool { return number(card.Figures, c.use) >= busyGPU }

func (c gpuColumns) fault(card *model.Device) *model.Finding {
	if card.Health != model.Failed && card.Health != model.Lost {
		return nil
	}
	problem, remedy, _ := strings.Cut(card.Problems[0], "; ")
	f := &model.Finding{Title: "GPU fault", Detail: problem, Advice: "Move its load away. " + sentence(cmp.Or(remedy, "reset it"))}
	citeColumns(f, card.Figures, c.faults...)
	return f
}

func (c gpuColumns) throttled(card *model.Device, usualClock float64) *model.Finding {
	clock, heat := number(card.Figures, c.clock), number(card.Figures, c.heat)
	f := &model.Finding{Title: "GPU throttled", Advice: "Check its cooling and power supply; drain it if that lasts."}
	switch {
	case len(card.Slowed) > 0:
		f.Detail = strings.Join(card.Slowed, " and ")
	case !c.busy(card):
		return nil
	case clock < slowClock*usualClock:
		f.Detail = "clock far below its peers' " + model.Hertz.Format(usualClock)
	case uint64(firstKnown(number(card.Figures, c.throttle), 0))&powerCapBit != 0:
		f.Severity = model.SeverityInfo
		f.Title, f.Detail = "GPU at its power limit", "which is normal under load"
		f.Advice = "Nothing, unless the limit was lowered by mistake; nvidia-smi -pl sets it."
	default:
		return nil
	}
	if known(clock) && known(heat) {
		f.Detail += fmt.Sprintf(" (%s, %s)", model.Hertz.Format(clock), model.Celsius.Format(heat))
	}
	citeColumns(f, card.Figures, c.clock, c.heat, c.power, c.throttle)
	if usualClock > 0 {
		add(f, "peers_"+c.clock.Name(), usualClock, model.Hertz)
	}
	return f
}
