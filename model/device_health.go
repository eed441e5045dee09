package model

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/llmtop/llmtop/internal/text/xid"
)

// Health sums up a GPU's condition. It is empty when nothing is known.
type Health string

// The conditions.
const (
	Healthy Health = "healthy"
	Warning Health = "warning" // it works, slowed or in need of attention
	Failed  Health = "failed"
	Lost    Health = "lost"
)

// judgedFrom lists what each field that is judged in Go needs.
var judgedFrom = map[string][]string{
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

// judge fills in a GPU's fields that no series gives.
func (r *reader) judge(f Figures, d *device) {
	if !d.counts() {
		return
	}
	exactly := func(number float64) reading { return reading{status: Known, number: number} }
	r.set(f, "gpu_count", exactly(1))
	reports, counted, known := r.xidsOf(f)
	if d.unlisted || slices.ContainsFunc(reports, xidReport.isOffBus) {
		r.set(f, "gpu_lost", exactly(1))
	} else if isUnknown(r.number(f, "gpu_lost")) {
		r.set(f, "gpu_lost", exactly(0))
	}
	if known {
		count := func(which func(xidReport) bool) reading {
			rd := reading{status: Known, estimated: !counted}
			for _, report := range reports {
				if which(report) {
					rd.number += report.count
				}
			}
			return rd
		}
		r.set(f, "gpu_xids_fatal", count(func(x xidReport) bool { return x.fatal }))
		r.set(f, "gpu_xids_nonfatal", count(func(x xidReport) bool { return !x.fatal }))
		memory := count(func(x xidReport) bool { return xid.IsUncorrectableECC(x.code) })
		memory.estimated = true
		r.set(f, "gpu_ecc_uncorrectable", memory)
	}
	if errors := r.number(f, "gpu_ecc_double_volatile"); !isUnknown(errors) {
		r.set(f, "gpu_ecc_uncorrectable", exactly(errors))
	}
	if r.asked.slot(r.field("gpu_healthy")) >= 0 {
		r.set(f, "gpu_healthy", exactly(0))
		if health, _ := r.health(f); health == Healthy || health == Warning {
			r.set(f, "gpu_healthy", exactly(1))
		}
	}
}

type xidReport struct {
	code  int
	fatal bool
	count float64
}

func (x xidReport) isOffBus() bool { return x.code == xid.OffBus }

// xidsOf returns a GPU's Xids. Unless they are counted, only the last is known.
func (r *reader) xidsOf(f Figures) (reports []xidReport, counted, known bool) {
	all := f.reading(r.field("gpu_xids"))
	for _, row := range all.rows {
		text, saysFatal, _ := strings.Cut(row.name, rowSeparator)
		if code, err := strconv.Atoi(text); err == nil && code > 0 && code != xid.RecoveryChanged && row.number > 0 {
			reports = append(reports, xidReport{code, xid.IsFatal(code) || strings.HasPrefix(saysFatal, "true"), row.number})
		}
	}
	last := r.number(f, "gpu_xid_last")
	// Counts can be of the last minutes only, or have begun after the last Xid.
	isLast := func(x xidReport) bool { return x.code == int(last) }
	if code := int(last); last > 0 && (len(reports) == 0 || xid.IsFatal(code) && !slices.ContainsFunc(reports, isLast)) {
		return append(reports, xidReport{code, xid.IsFatal(code), 1}), false, true
	}
	return reports, all.status == Known || last == 0, all.status == Known || last == 0
}

// health returns a GPU's condition, and its problems in words, worst first.
func (r *reader) health(f Figures) (health Health, problems []string) {
	number := func(name string) float64 { return r.number(f, name) }
	note := func(holds bool, condition Health, problem string) {
		if holds {
			if problems = append(problems, problem); len(problems) == 1 {
				health = condition
			}
		}
	}
	health = Healthy
	reports, _, _ := r.xidsOf(f)
	offBus := slices.ContainsFunc(reports, xidReport.isOffBus)
	note(offBus, Lost, "Xid 79: "+XidMeaning(79))
	note(number("gpu_lost") > 0 && !offBus, Lost, "lost: it no longer answers; drain the machine and reboot it")
	note(number("gpu_driver_hung") > 0, Failed, "driver hang: nvidia-smi does not answer")
	for _, x := range reports {
		note(x.fatal && !x.isOffBus(), Failed, fmt.Sprintf("Xid %d: %s", x.code, XidMeaning(x.code)))
	}
	note(number("gpu_needs_recovery") > 0, Failed, "the driver asks for a reset")
	note(number("gpu_ecc_double_volatile") > 0, Failed, "double-bit ECC errors since the driver was loaded; reset it")
	note(number("gpu_remap_failed") > 0, Failed, "row remapping failed; replace it")
	note(number("gpu_health_check") >= 20, Failed, "it fails the exporter's health check")
	note(number("gpu_health_check") == 10, Warning, "the exporter's health check warns")
	note(number("gpu_nvswitch_fatal") > 0, Warning, "an NVSwitch of its machine had a fatal error")
	note(number("gpu_remap_pending") > 0, Warning, "a row remapping waits for a reset")
	for _, reason := range throttleWords(number("gpu_throttle_mask"), worrying) {
		note(true, Warning, "throttled: "+reason)
	}
	note(number("gpu_temperature_celsius") >= number("gpu_slowdown_celsius"), Warning, "at its slowdown temperature; check the cooling")
	return health, problems
}

// throttleReasons are the driver's bits, from the lowest.
var throttleReasons = []string{
	"idle", "clocks set by the operator", "at the power limit", "hardware slowdown", "sync boost",
	"heat, slowed by the driver", "heat, slowed by the hardware", "power supply brake", "display clock setting",
}

// Hardware slowdown, both kinds of heat, and the power brake. A power limit alone is normal under load.
const worrying = 0x8 | 0x20 | 0x40 | 0x80

// throttleWords names the bits of a mask; only those of only, unless that is 0.
func throttleWords(mask float64, only uint64) (words []string) {
	for bit, reason := range throttleReasons {
		if !isUnknown(mask) && uint64(mask)>>bit&1 == 1 && (only == 0 || only>>bit&1 == 1) {
			words = append(words, reason)
		}
	}
	return words
}

// XidMeaning says in words what the driver reports with a code.
func XidMeaning(code int) string { return xid.Meaning(code) }
