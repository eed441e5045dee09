package main

import (
	"fmt"
	"os/exec"
	"testing"
	"time"
)

// Most tests let llmtop run until they see what they wait for. Some runs end by llmtop's own clock instead:
// --once and -n wait at most three intervals for their targets, and check has a --duration.
// A busy machine can miss any such limit, so these runs are repeated with a longer interval until it keeps up.

// withEnoughTime doubles the interval until an attempt reports that the machine kept up, or the interval is absurd.
func withEnoughTime(t *testing.T, attempt func(interval time.Duration) (keptUp bool)) bool {
	t.Helper()
	for interval := 250 * time.Millisecond; interval <= 8*time.Second; interval *= 2 {
		if attempt(interval) {
			return true
		}
		t.Logf("an interval of %v was too short", interval)
	}
	return false
}

// finishInTime runs a command that prints so many frames, and returns a run whose first frame had all of its targets.
// That is known from the run's length alone: one that gave up on a target has taken three intervals, and one for each further frame.
func finishInTime(t *testing.T, frames int, prepare func(interval string) *exec.Cmd) (p *process) {
	t.Helper()
	keptUp := withEnoughTime(t, func(interval time.Duration) bool {
		const margin = 20 * time.Millisecond
		p = start(t, prepare(fmt.Sprint(interval.Seconds())))
		p.awaitExit()
		return p.lasted < time.Duration(3+frames-1)*interval-margin
	})
	if !keptUp {
		t.Fatalf("at every interval, llmtop waited in vain for a target\n%s", p.latestOutput())
	}
	return p
}

// runOnce runs llmtop with --once and an interval that is long enough, and requires success.
func runOnce(t *testing.T, args ...string) *process {
	t.Helper()
	return runInTime(t, 1, append(args, "--once")...)
}

// runFrames is runOnce for several frames.
func runFrames(t *testing.T, frames int, args ...string) *process {
	t.Helper()
	return runInTime(t, frames, append(args, "-n", fmt.Sprint(frames))...)
}

func runInTime(t *testing.T, frames int, args ...string) *process {
	t.Helper()
	p := finishInTime(t, frames, func(interval string) *exec.Cmd {
		return llmtop(t, append(args, "-d", interval, "--timeout", patience.String())...)
	})
	p.requireExit(0)
	return p
}
