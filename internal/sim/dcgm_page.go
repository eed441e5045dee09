package sim

import (
	"math"
	"strconv"
)

// dcgmFields has the names and units of dcgm-exporter up to 4.8, optional ones included.
var dcgmFields = []struct {
	name, kind, help string
	value            func(*card) float64
}{
	{"DEV_SM_CLOCK", "gauge", "Clock of the multiprocessors, in MHz.", func(c *card) float64 { return c.mhz }},
	{"DEV_CLOCKS_EVENT_REASONS", "gauge", "Why the clock is held down, as a bit mask.", func(c *card) float64 { return float64(c.throttle) }},
	{"DEV_GPU_TEMP", "gauge", "Degrees Celsius of the chip.", func(c *card) float64 { return math.Round(c.celsius) }},
	{"DEV_SLOWDOWN_TEMP", "gauge", "Degrees Celsius at which the card slows.", func(c *card) float64 { return c.slowdown }},
	{"DEV_SHUTDOWN_TEMP", "gauge", "Degrees Celsius at which the card stops.", func(c *card) float64 { return c.shutdown }},
	{"DEV_POWER_USAGE", "gauge", "Watts that the board draws.", func(c *card) float64 { return thousandths(c.watts) }},
	{"DEV_ENFORCED_POWER_LIMIT", "gauge", "Watts that the board may draw.", func(c *card) float64 { return c.limitWatts }},

	{"DEV_GPU_UTIL", "gauge", "Percent of time with a kernel running.", func(c *card) float64 { return math.Round(100 * c.rate.kernels) }},
	{"DEV_MEM_COPY_UTIL", "gauge", "Percent of time with memory being read or written.", func(c *card) float64 { return math.Round(90 * c.rate.memory) }},
	{"DEV_FB_FREE", "gauge", "MiB of memory that are free.", func(c *card) float64 { return c.memoryMiB - c.reservedMiB - c.usedMiB }},
	{"DEV_FB_USED", "gauge", "MiB of memory that programs hold.", func(c *card) float64 { return c.usedMiB }},
	{"DEV_FB_RESERVED", "gauge", "MiB of memory that the driver holds.", func(c *card) float64 { return c.reservedMiB }},

	{"DEV_XID_ERRORS", "gauge", "The code of the last Xid, or 0.", untilReset(xidDoubleBitError)},
	{"DEV_ECC_SBE_VOL_TOTAL", "counter", "Memory errors corrected since the driver loaded.", func(c *card) float64 { return c.correctedErrors }},
	{"DEV_ECC_DBE_VOL_TOTAL", "counter", "Memory errors not corrected since the driver loaded.", untilReset(1)},
	{"DEV_ECC_SBE_AGG_TOTAL", "counter", "Memory errors corrected in the card's life.", func(c *card) float64 { return 4 * c.correctedErrors }},
	{"DEV_ECC_DBE_AGG_TOTAL", "counter", "Memory errors not corrected in the card's life.", uncorrectedErrors},
	{"DEV_CORRECTABLE_REMAPPED_ROWS", "counter", "Rows replaced after corrected errors.", never},
	{"DEV_UNCORRECTABLE_REMAPPED_ROWS", "counter", "Rows replaced after errors that were not corrected.", uncorrectedErrors},
	{"DEV_ROW_REMAP_PENDING", "gauge", "1 while a row's replacement awaits a reset.", untilReset(1)},
	{"DEV_ROW_REMAP_FAILURE", "gauge", "1 if a row could not be replaced.", never},

	{"PROF_GR_ENGINE_ACTIVE", "gauge", "Share of time with the graphics engine busy.", activity(1, 0, 0)},
	{"PROF_SM_ACTIVE", "gauge", "Share of time with work on a multiprocessor.", activity(0.6, 0.3, 0.1)},
	{"PROF_SM_OCCUPANCY", "gauge", "Share of the room for warps that is taken.", activity(0.1, 0.25, 0.1)},
	{"PROF_PIPE_TENSOR_ACTIVE", "gauge", "Share of cycles with the tensor pipe busy.", activity(0, 0.7, 0)},
	{"PROF_PIPE_FP32_ACTIVE", "gauge", "Share of cycles with the FP32 pipe busy.", activity(0.015, 0.08, 0)},
	{"PROF_PIPE_FP16_ACTIVE", "gauge", "Share of cycles with the FP16 pipe busy.", activity(0.004, 0.03, 0)},
	{"PROF_DRAM_ACTIVE", "gauge", "Share of cycles with memory moving data.", activity(0, 0, 0.75)},
	// Batches go to the card and sampled tokens come back.
	{"PROF_PCIE_TX_BYTES", "gauge", "Bytes a second from the card to the host.", func(c *card) float64 { return math.Round(4e6*c.rate.kernels + 60*c.rate.sent) }},
	{"PROF_PCIE_RX_BYTES", "gauge", "Bytes a second from the host to the card.", func(c *card) float64 { return math.Round(20e6*c.rate.kernels + 16e3*c.rate.tokens) }},
}

func never(*card) float64 { return 0 }

func uncorrectedErrors(c *card) float64 { return c.uncorrectedErrors }

// untilReset is v from a double-bit error until the card is reset, and otherwise 0.
func untilReset(v float64) func(*card) float64 {
	return func(c *card) float64 {
		if c.badMemory {
			return v
		}
		return 0
	}
}

func thousandths(v float64) float64 { return math.Round(1e3*v) / 1e3 }

// activity is a ratio that follows the card's three kinds of busy time, by these weights.
func activity(kernels, arithmetic, memory float64) func(*card) float64 {
	return func(c *card) float64 {
		return thousandths(kernels*c.rate.kernels + arithmetic*c.rate.arithmetic + memory*c.rate.memory)
	}
}

func newDCGMPage(m *machine) *layout[*machine] {
	var gpus [gpusPerMachine]labels
	for i := range gpus {
		var container, namespace, pod string
		if i < len(m.owners) {
			container, namespace, pod = podContainer, podNamespace, m.owners[i].name
		}
		index := strconv.Itoa(i)
		gpus[i] = label("gpu", index).with("UUID", "GPU-"+uuid(m.name+"/"+index)).
			with("modelName", m.board.name).with("Hostname", m.name).
			with("container", container).with("namespace", namespace).with("pod", pod)
	}

	l := newLayout[*machine](dcgmDialect)
	for _, field := range dcgmFields {
		name := "DCGM_FI_" + field.name
		l.family(name, field.kind, field.help)
		for i, ls := range gpus {
			l.sample(name, ls, func(m *machine) float64 { return field.value(&m.cards[i]) })
		}
	}
	return l
}
