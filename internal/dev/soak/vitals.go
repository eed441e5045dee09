//go:build linux

package main

import (
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/llmtop/llmtop/internal/dev/rig"
)

const readingInterval = 5 * time.Second

// trace reads what the Go runtime tells of its heap and goroutines on standard error.
type trace struct {
	lines
	mu         sync.Mutex
	heap       float64 // megabytes in use after the latest collection
	goroutines int     // in the latest whole list of them
	counting   int     // in the list that is being read
	complaints []string
}

func traced(cmd *exec.Cmd) (*exec.Cmd, *trace) {
	t := &trace{}
	t.each = t.read
	cmd.Env = append(cmd.Env, fmt.Sprint("GODEBUG=gctrace=1,scheddetail=1,schedtrace=", readingInterval.Milliseconds()))
	cmd.Stderr = t
	return cmd, t
}

var (
	liveHeap  = regexp.MustCompile(`\d+->\d+->(\d+) MB`)
	goroutine = regexp.MustCompile(`^  G\d+: status=(\d+)`)
	complaint = regexp.MustCompile(`^(llmtop:|panic:|fatal error:)`)
)

func (t *trace) read(text []byte) {
	const dead = "6" // the runtime keeps such goroutines for reuse
	line := string(text)
	t.mu.Lock()
	defer t.mu.Unlock()
	if match := goroutine.FindStringSubmatch(line); match != nil && match[1] != dead {
		t.counting++
	} else if strings.HasPrefix(line, "SCHED ") {
		t.goroutines = t.counting
		t.counting = 0
	} else if match := liveHeap.FindStringSubmatch(line); match != nil {
		t.heap = rig.Must(strconv.ParseFloat(match[1], 64)) * (1 << 20) / 1e6
	} else if complaint.MatchString(line) {
		t.complaints = append(t.complaints, strings.TrimSpace(line))
	}
}

// vitals are the readings of what one llmtop holds.
type vitals struct {
	name                              string
	process                           rig.Process
	trace                             *trace
	resident, heap, goroutines, files []float64
}

func watchVitals(name string, process rig.Process, t *trace) *vitals {
	return &vitals{name: name, process: process, trace: t}
}

func (v *vitals) read() {
	v.trace.mu.Lock()
	defer v.trace.mu.Unlock()
	if !v.process.Running() {
		return // finish tells of it
	}
	v.resident = append(v.resident, v.process.Memory())
	v.files = append(v.files, float64(v.process.OpenFiles()))
	v.heap = append(v.heap, v.trace.heap)
	v.goroutines = append(v.goroutines, float64(v.trace.goroutines))
}

func (v *vitals) String() string {
	last := len(v.resident) - 1
	if last < 0 {
		return v.name + " has ended"
	}
	return fmt.Sprintf("%s %.0f MB, heap %.0f MB, %.0f goroutines, %.0f files",
		v.name, v.resident[last], v.heap[last], v.goroutines[last], v.files[last])
}

// finish stops the process.
func (v *vitals) finish() []verdict {
	ranOn := v.process.Running()
	v.process.Stop()
	return []verdict{
		judge(ranOn && v.process.ProcessState.Success() && len(v.trace.complaints) == 0,
			"%s: ran to the end: %t; %v; complaints: %q", v.name, ranOn, v.process.ProcessState, v.trace.complaints),
		level(v.name+": resident MB", v.resident),
		level(v.name+": live heap MB", v.heap),
		level(v.name+": goroutines", v.goroutines),
		level(v.name+": open files", v.files),
	}
}

// level compares the last quarter of the readings with the one before.
// A steady leak that doubles a figure over the run adds 15% between them.
func level(what string, readings []float64) verdict {
	const mostGrowth = 1.1
	quarter := len(readings) / 4
	if quarter == 0 {
		return judge(false, "%s: too few readings", what)
	}
	var medians []float64
	for part := range slices.Chunk(readings[len(readings)%4:], quarter) {
		medians = append(medians, slices.Sorted(slices.Values(part))[quarter/2])
	}
	isLevel := medians[2] > 0 && medians[3] <= mostGrowth*medians[2]
	return judge(isLevel, "%s by quarter: %.0f, at most %.0f", what, medians, slices.Max(readings))
}
