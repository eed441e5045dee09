// Package xid explains the codes with which NVIDIA's driver reports errors.
package xid

import (
	"cmp"
	"slices"
)

// Codes that need a treatment of their own.
const (
	OffBus          = 79  // the GPU has fallen off the bus
	RecoveryChanged = 154 // follows another Xid, and only says what recovery that one calls for
)

// group is the codes that have one meaning.
type group struct {
	meaning string
	codes   []int
}

// After these, the GPU or its machine needs a reset or repair.
var fatal = []group{
	{meaning: "the GPU timed out; reset it", codes: []int{46, 109, 158}},
	{meaning: "a double-bit memory error; reset it", codes: []int{48, 171, 172}},
	{meaning: "auxiliary power is missing; check the cables", codes: []int{54}},
	{meaning: "an internal controller halted; reset it", codes: []int{62}},
	{meaning: "row remapping failed; replace it", codes: []int{64}},
	{meaning: "an NVLink error; reset it and check the link", codes: []int{74, 136, 155}},
	{meaning: "it fell off the bus; reboot, and check its slot, power and cooling", codes: []int{79}},
	{meaning: "a memory error that was not contained; reset it", codes: []int{95, 140}},
	{meaning: "a security fault; reset it", codes: []int{110}},
	{meaning: "its GSP firmware timed out or failed; reset it", codes: []int{119, 120}},
	{meaning: "it failed to start; reset it", codes: []int{143}},
	{meaning: "part of the chip was retired; reset it", codes: []int{156}},
}

var nonFatal = []group{
	{meaning: "an application's work stalled or was malformed", codes: []int{8, 11, 25, 32, 69, 80}},
	{meaning: "a compute fault, usually a bug in a kernel", codes: []int{13}},
	{meaning: "an application used a bad memory address", codes: []int{31}},
	{meaning: "a firmware or context switch fault", codes: []int{37, 38, 44}},
	{meaning: "a copy engine fault", codes: []int{39, 40, 41, 70, 71, 72, 75, 76, 77, 85}},
	{meaning: "an application's work was stopped", codes: []int{43}},
	{meaning: "clean-up after a kill or an earlier error", codes: []int{45}},
	{meaning: "a memory row was remapped", codes: []int{63}},
	{meaning: "a video decoder fault", codes: []int{68}},
	{meaning: "many single-bit memory errors", codes: []int{92}},
	{meaning: "a memory error within one application", codes: []int{94}},
	{meaning: "an error on the link to the CPU", codes: []int{121}},
	{meaning: "an NVLink access violation", codes: []int{137}},
	{meaning: "an NVLink error", codes: []int{144, 145, 146, 147, 148, 149, 150}},
	{meaning: "the recovery that the driver asks for has changed", codes: []int{154}},
}

var fatalMeanings, nonFatalMeanings = byCode(fatal), byCode(nonFatal)

func byCode(groups []group) map[int]string {
	meanings := map[int]string{}
	for _, g := range groups {
		for _, code := range g.codes {
			meanings[code] = g.meaning
		}
	}
	return meanings
}

// Meaning says in words what the driver reports with a code.
func Meaning(code int) string {
	return cmp.Or(fatalMeanings[code], nonFatalMeanings[code], "not in llmtop's list; see NVIDIA's catalogue")
}

// IsFatal reports whether the GPU or its machine needs a reset or repair after a code.
func IsFatal(code int) bool { return fatalMeanings[code] != "" }

// IsUncorrectableECC reports whether a code tells of a memory error that could not be corrected.
func IsUncorrectableECC(code int) bool { return slices.Contains([]int{48, 94, 95, 140}, code) }
