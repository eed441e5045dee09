package model

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/llmtop/llmtop/internal/text/xid"
)

// Health sums up how a GPU is doing. It is empty when nothing is known.
type Health string

// The kinds of health.
const (
	Healthy Health = "healthy"
	Warning Health = "warning" // it works, slowed or in need of attention
	Failed  Health = "failed"
	Lost    Health = "lost"
)

// gpuFieldNeeds lists the fields that applyHealth and applyEfficiency work out, and what each is worked out from.
var gpuFieldNeeds = map[string][]string{
	"gpu_count":             {"gpu_lost"},
	"gpu_tokens_per_joule":  {"output_tokens_per_second", "gpu_power_watts"},
	"gpu_xids_fatal":        {"gpu_xids", "gpu_xid_last"},
	"gpu_xids_nonfatal":     {"gpu_xids", "gpu_xid_last"},
	"gpu_ecc_uncorrectable": {"gpu_ecc_double_volatile", "gpu_xids", "gpu_xid_last"},
	"gpu_healthy": {
		"gpu_lost", "gpu_driver_hung", "gpu_needs_recovery", "gpu_health_check", "gpu_xids", "gpu_xid_last", "gpu_ecc_double_volatile",
		"gpu_remap_failed", "gpu_remap_pending", "gpu_nvswitch_fatal", "gpu_throttle_mask", "gpu_temperature_celsius", "gpu_slowdown_celsius",
	},
}

// applyHealth fills in the fields that count a GPU and its faults.
func (r *reader) applyHealth(f Figures, d *device) {
	if !d.countsInTotals() {
		return
	}
	r.set(f, "gpu_count", exactly(1))
	xids := r.xidsOf(f, d)
	if d.unlisted || xids.fellOffBus() {
		r.set(f, "gpu_lost", exactly(1))
	} else if isUnknown(r.number(f, "gpu_lost")) {
		r.set(f, "gpu_lost", exactly(0))
	}
	if xids.known {
		r.set(f, "gpu_xids_fatal", xids.count(func(x xidCount) bool { return x.fatal }))
		r.set(f, "gpu_xids_nonfatal", xids.count(func(x xidCount) bool { return !x.fatal }))
		fromXids := xids.count(func(x xidCount) bool { return xid.IsUncorrectableECC(x.code) })
		fromXids.estimated = true
		r.set(f, "gpu_ecc_uncorrectable", fromXids)
	}
	if doubleBit := r.number(f, "gpu_ecc_double_volatile"); !isUnknown(doubleBit) {
		r.set(f, "gpu_ecc_uncorrectable", exactly(doubleBit))
	}
	if r.wants("gpu_healthy") {
		health, _ := r.health(f, d)
		r.set(f, "gpu_healthy", exactly(oneIf(health == Healthy || health == Warning)))
	}
}

// gpuXids is what is known of a GPU's Xids.
type gpuXids struct {
	counts    []xidCount
	known     bool
	estimated bool // one of them is known only as the last code, and is taken to have come once
}

type xidCount struct {
	code  int
	fatal bool
	count float64
	isOld bool // it is fatal, but the card works
}

// xidOfRow reads a row of gpu_xids.
func xidOfRow(name string, count float64) (x xidCount, isFault bool) {
	codeLabel, fatalLabel, _ := strings.Cut(name, rowSeparator)
	code, err := strconv.Atoi(codeLabel)
	x = xidCount{code: code, fatal: xid.IsFatal(code) || strings.HasPrefix(fatalLabel, "true"), count: count}
	return x, err == nil && code > 0 && code != xid.RecoveryChanged && count > 0
}

func (r *reader) xidsOf(f Figures, d *device) (xids gpuXids) {
	byCode := f.reading(r.field("gpu_xids"))
	for _, row := range byCode.rows {
		if x, isFault := xidOfRow(row.name, row.number); isFault {
			xids.counts = append(xids.counts, x)
		}
	}
	// Counts that are estimates are of the last minutes only.
	hasFreshFatal := byCode.estimated && slices.ContainsFunc(xids.counts, func(x xidCount) bool { return x.fatal })
	last := r.number(f, "gpu_xid_last")
	xids.known = byCode.status == Known || last == 0
	if last > 0 {
		// The counts can be of the last minutes only, or have begun after the last Xid.
		code := int(last)
		isMissedFatal := xid.IsFatal(code) && !xids.has(code)
		if len(xids.counts) == 0 || isMissedFatal {
			xids.counts = append(xids.counts, xidCount{code: code, fatal: xid.IsFatal(code), count: 1})
			xids.known = true
			xids.estimated = true
		}
	}
	for i := range xids.counts {
		x := &xids.counts[i]
		x.isOld = x.fatal && !hasFreshFatal && r.hasOutlived(d.cardRecord(), x.code)
	}
	return xids
}

func (x gpuXids) has(code int) bool {
	return slices.ContainsFunc(x.counts, func(c xidCount) bool { return c.code == code })
}

func (x gpuXids) fellOffBus() bool {
	return slices.ContainsFunc(x.counts, func(c xidCount) bool { return c.code == xid.OffBus && !c.isOld })
}

func (x gpuXids) count(which func(xidCount) bool) reading {
	rd := reading{status: Known, estimated: x.estimated}
	for _, c := range x.counts {
		if which(c) {
			rd.number += c.count
		}
	}
	return rd
}

// XidMeaning says in words what the driver reports with a code.
func XidMeaning(code int) string { return xid.Meaning(code) }

func describeXid(code int) string { return fmt.Sprintf("Xid %d: %s", code, xid.Meaning(code)) }

// The values of gpu_health_check.
const healthCheckWarns, healthCheckFails = 10, 20

// health returns a GPU's health, and its problems in words. They are checked worst first, so the first gives the health.
func (r *reader) health(f Figures, d *device) (health Health, problems []string) {
	number := func(name string) float64 { return r.number(f, name) }
	note := func(its Health, problem string) {
		health = cmp.Or(health, its)
		problems = append(problems, problem)
	}
	noteIf := func(holds bool, its Health, problem string) {
		if holds {
			note(its, problem)
		}
	}
	xids := r.xidsOf(f, d)
	if xids.fellOffBus() {
		note(Lost, describeXid(xid.OffBus))
	} else if number("gpu_lost") > 0 {
		note(Lost, "lost: it no longer answers; drain the machine and reboot it")
	}
	noteIf(number("gpu_driver_hung") > 0, Failed, "driver hang: nvidia-smi does not answer")
	for _, x := range xids.counts {
		if x.fatal && !x.isOld && x.code != xid.OffBus {
			note(Failed, describeXid(x.code))
		}
	}
	noteIf(number("gpu_needs_recovery") > 0, Failed, "the driver asks for a reset")
	noteIf(number("gpu_ecc_double_volatile") > 0, Failed, "double-bit ECC errors since the driver was loaded; reset it")
	noteIf(number("gpu_remap_failed") > 0, Failed, "row remapping failed; replace it")
	noteIf(number("gpu_health_check") >= healthCheckFails, Failed, "it fails the exporter's health check")

	noteIf(number("gpu_health_check") == healthCheckWarns, Warning, "the exporter's health check warns")
	noteIf(number("gpu_nvswitch_fatal") > 0, Warning, "an NVSwitch of its machine had a fatal error")
	noteIf(number("gpu_remap_pending") > 0, Warning, "a row remapping waits for a reset")
	for _, reason := range throttleWords(number("gpu_throttle_mask"), worryingThrottles) {
		note(Warning, "throttled: "+reason)
	}
	isTooHot := number("gpu_temperature_celsius") >= number("gpu_slowdown_celsius")
	noteIf(isTooHot, Warning, "at its slowdown temperature; check the cooling")
	for _, x := range xids.counts {
		if x.isOld {
			meaning, _, _ := strings.Cut(xid.Meaning(x.code), "; ")
			note(Warning, fmt.Sprintf("an earlier Xid %d (%s), but it works now", x.code, meaning))
		}
	}
	return cmp.Or(health, Healthy), problems
}

// throttleReasons name the bits of the driver's mask, from the lowest.
var throttleReasons = []string{
	"idle", "clocks set by the operator", "at the power limit", "hardware slowdown", "sync boost",
	"heat, slowed by the driver", "heat, slowed by the hardware", "power supply brake", "display clock setting",
}

const (
	allThrottles = math.MaxUint64
	// Hardware slowdown, both kinds of heat, and the power brake. A power limit alone is normal under load.
	worryingThrottles = 0x8 | 0x20 | 0x40 | 0x80
)

// throttleWords names the bits of a mask that are also in among.
func throttleWords(mask float64, among uint64) (words []string) {
	if isUnknown(mask) {
		return nil
	}
	bits := uint64(mask) & among
	for bit, reason := range throttleReasons {
		if bits&(1<<bit) != 0 {
			words = append(words, reason)
		}
	}
	return words
}
