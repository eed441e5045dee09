package diagnose

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/llmtop/llmtop/model"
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

func (s *Store) gpuSigns(snap *model.Snapshot) (signs []sign) {
	c := s.columns.gpu
	clocks := map[string][]float64{}
	for _, card := range snap.GPUs {
		if c.busy(&card) && card.Name != "" {
			clocks[card.Name] = append(clocks[card.Name], number(card.Figures, c.clock))
		}
	}
	usualClock := map[string]float64{}
	for board, all := range clocks {
		if len(all) > 2 {
			usualClock[board] = median(all)
		}
	}
	for i := range snap.GPUs {
		card := &snap.GPUs[i]
		f, t := c.fault(card), timing{0, 10 * second}
		if f == nil {
			// A card at its limit goes in and out of throttling.
			f, t = c.throttled(card, usualClock[card.Name]), timing{6 * second, 30 * second}
		}
		if f == nil {
			continue
		}
		f.GPU, f.Instance, f.Detail = card.ID, card.Sources[0], cardName(card)+", "+f.Detail
		if len(card.Instances) == 1 {
			f.Instance = card.Instances[0]
		}
		signs = append(signs, sign{Finding: *f, timing: t, seen: snap.Time})
	}
	return signs
}

func cardName(card *model.Device) string {
	if card.Index < 0 {
		return cmp.Or(card.UUID, "a card") + " on " + card.Host
	}
	return fmt.Sprintf("card %d on %s", card.Index, card.Host)
}

func (c gpuColumns) busy(card *model.Device) bool { return number(card.Figures, c.use) >= 0.5 }

func cite(f *model.Finding, figures model.Figures, columns ...model.Column) {
	for _, column := range columns {
		add(f, column.Name(), number(figures, column), column.Unit())
	}
}

func (c gpuColumns) fault(card *model.Device) *model.Finding {
	if card.Health != model.Failed && card.Health != model.Lost {
		return nil
	}
	problem, remedy, _ := strings.Cut(card.Problems[0], "; ")
	f := &model.Finding{ID: "gpu-fault", Severity: critical, Title: "GPU fault", Detail: problem, Advice: "Move its load away. " + sentence(cmp.Or(remedy, "reset it"))}
	cite(f, card.Figures, c.faults...)
	return f
}

func (c gpuColumns) throttled(card *model.Device, usualClock float64) *model.Finding {
	const powerCap = 0x4
	clock, heat := number(card.Figures, c.clock), number(card.Figures, c.heat)
	f := &model.Finding{ID: "gpu-throttled", Severity: warning, Title: "GPU throttled", Advice: "Check its cooling and power supply; drain it if that lasts."}
	switch {
	case len(card.Slowed) > 0:
		f.Detail = strings.Join(card.Slowed, " and ")
	case !c.busy(card):
		return nil
	case clock < 0.7*usualClock:
		f.Detail = "clock far below its peers' " + model.Hertz.Format(usualClock)
	case uint64(firstKnown(number(card.Figures, c.throttle), 0))&powerCap != 0:
		f.Severity, f.Title, f.Detail = model.SeverityInfo, "GPU at its power limit", "which is normal under load"
		f.Advice = "Nothing, unless the limit was lowered by mistake; nvidia-smi -pl sets it."
	default:
		return nil
	}
	if known(clock) && known(heat) {
		f.Detail += fmt.Sprintf(" (%s, %s)", model.Hertz.Format(clock), model.Celsius.Format(heat))
	}
	cite(f, card.Figures, c.clock, c.heat, c.power, c.throttle)
	if usualClock > 0 {
		add(f, "peers_"+c.clock.Name(), usualClock, model.Hertz)
	}
	return f
}
