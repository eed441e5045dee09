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
	{
		name: "DEV_SM_CLOCK", kind: "gauge", help: "Clock of the multiprocessors, in MHz.",
		value: func(c *card) float64 { return c.mhz },
	},
	{
		name: "DEV_CLOCKS_EVENT_REASONS", kind: "gauge", help: "Why the clock is held down, as a bit mask.",
		value: func(c *card) float64 { return float64(c.throttle) },
	},
	{
		name: "DEV_GPU_TEMP", kind: "gauge", help: "Degrees Celsius of the chip.",
		value: func(c *card) float64 { return math.Round(c.celsius) },
	},
	{
		name: "DEV_SLOWDOWN_TEMP", kind: "gauge", help: "Degrees Celsius at which the card slows.",
		value: func(c *card) float64 { return c.slowdown },
	},
	{
		name: "DEV_SHUTDOWN_TEMP", kind: "gauge", help: "Degrees Celsius at which the card stops.",
		value: func(c *card) float64 { return c.shutdown },
	},
	{
		name: "DEV_POWER_USAGE", kind: "gauge", help: "Watts that the board draws.",
		value: func(c *card) float64 { return thousandths(c.watts) },
	},
	{
		name: "DEV_ENFORCED_POWER_LIMIT", kind: "gauge", help: "Watts that the board may draw.",
		value: func(c *card) float64 { return c.limitWatts },
	},

	{
		name: "DEV_GPU_UTIL", kind: "gauge", help: "Percent of time with a kernel running.",
		value: func(c *card) float64 { return math.Round(100 * c.rate.kernels) },
	},
	{
		name: "DEV_MEM_COPY_UTIL", kind: "gauge", help: "Percent of time with memory being read or written.",
		value: func(c *card) float64 { return math.Round(90 * c.rate.memory) },
	},
	{
		name: "DEV_FB_FREE", kind: "gauge", help: "MiB of memory that are free.",
		value: func(c *card) float64 { return c.memoryMiB - c.reservedMiB - c.usedMiB },
	},
	{
		name: "DEV_FB_USED", kind: "gauge", help: "MiB of memory that programs hold.",
		value: func(c *card) float64 { return c.usedMiB },
	},
	{
		name: "DEV_FB_RESERVED", kind: "gauge", help: "MiB of memory that the driver holds.",
		value: func(c *card) float64 { return c.reservedMiB },
	},

	{
		name: "DEV_XID_ERRORS", kind: "gauge", help: "The code of the last Xid, or 0.",
		value: untilReset(xidDoubleBitError),
	},
	{
		name: "DEV_ECC_SBE_VOL_TOTAL", kind: "counter", help: "Memory errors corrected since the driver loaded.",
		value: func(c *card) float64 { return c.correctedErrors },
	},
	{
		name: "DEV_ECC_DBE_VOL_TOTAL", kind: "counter", help: "Memory errors not corrected since the driver loaded.",
		value: untilReset(1),
	},
	{
		name: "DEV_ECC_SBE_AGG_TOTAL", kind: "counter", help: "Memory errors corrected in the card's life.",
		value: func(c *card) float64 { return 4 * c.correctedErrors },
	},
	{
		name: "DEV_ECC_DBE_AGG_TOTAL", kind: "counter", help: "Memory errors not corrected in the card's life.",
		value: uncorrectedErrors,
	},
	{
		name: "DEV_CORRECTABLE_REMAPPED_ROWS", kind: "counter", help: "Rows replaced after corrected errors.",
		value: never,
	},
	{
		name: "DEV_UNCORRECTABLE_REMAPPED_ROWS", kind: "counter", help: "Rows replaced after errors that were not corrected.",
		value: uncorrectedErrors,
	},
	{
		name: "DEV_ROW_REMAP_PENDING", kind: "gauge", help: "1 while a row's replacement awaits a reset.",
		value: untilReset(1),
	},
	{
		name: "DEV_ROW_REMAP_FAILURE", kind: "gauge", help: "1 if a row could not be replaced.",
		value: never,
	},

	{
		name: "PROF_GR_ENGINE_ACTIVE", kind: "gauge", help: "Share of time with the graphics engine busy.",
		value: activity(work{kernels: 1}),
	},
	{
		name: "PROF_SM_ACTIVE", kind: "gauge", help: "Share of time with work on a multiprocessor.",
		value: activity(work{kernels: 0.6, arithmetic: 0.3, memory: 0.1}),
	},
	{
		name: "PROF_SM_OCCUPANCY", kind: "gauge", help: "Share of the room for warps that is taken.",
		value: activity(work{kernels: 0.1, arithmetic: 0.25, memory: 0.1}),
	},
	{
		name: "PROF_PIPE_TENSOR_ACTIVE", kind: "gauge", help: "Share of cycles with the tensor pipe busy.",
		value: activity(work{arithmetic: 0.7}),
	},
	{
		name: "PROF_PIPE_FP32_ACTIVE", kind: "gauge", help: "Share of cycles with the FP32 pipe busy.",
		value: activity(work{kernels: 0.015, arithmetic: 0.08}),
	},
	{
		name: "PROF_PIPE_FP16_ACTIVE", kind: "gauge", help: "Share of cycles with the FP16 pipe busy.",
		value: activity(work{kernels: 0.004, arithmetic: 0.03}),
	},
	{
		name: "PROF_DRAM_ACTIVE", kind: "gauge", help: "Share of cycles with memory moving data.",
		value: activity(work{memory: 0.75}),
	},
	// Batches go to the card and sampled tokens come back.
	{
		name: "PROF_PCIE_TX_BYTES", kind: "gauge", help: "Bytes a second from the card to the host.",
		value: func(c *card) float64 { return math.Round(4e6*c.rate.kernels + 60*c.rate.sent) },
	},
	{
		name: "PROF_PCIE_RX_BYTES", kind: "gauge", help: "Bytes a second from the host to the card.",
		value: func(c *card) float64 { return math.Round(20e6*c.rate.kernels + 16e3*c.rate.tokens) },
	},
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
func activity(weights work) func(*card) float64 {
	return func(c *card) float64 {
		return thousandths(weights.kernels*c.rate.kernels + weights.arithmetic*c.rate.arithmetic + weights.memory*c.rate.memory)
	}
}

func newDCGMPage(m *machine) *layout[*machine] {
	var gpus [gpusPerMachine]labels
	for i := range gpus {
		var container, namespace, pod string
		if i < len(m.owners) {
			container = podContainer
			namespace = podNamespace
			pod = m.owners[i].name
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
