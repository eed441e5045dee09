//go:build linux

// Command flood points llmtop at many bad servers at once, and one good one. It checks that memory stays
// under a cap, that the bad ones are refused with their cause, and that the good one is still watched.
package main

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/llmtop/llmtop/internal/dev/rig"
	"github.com/llmtop/llmtop/internal/sim"
)

var (
	targets   = flag.Int("targets", 200, "how many bad servers there are")
	length    = flag.Duration("for", 20*time.Second, "how long each flood lasts")
	memoryCap = flag.Float64("memory", 1000, "the resident `megabytes` at which llmtop is killed, and has failed")
	mode      = flag.String("in", "json", "the `mode` that llmtop runs in: json, record, or dashboard, which records too")
)

const longestSilence = 5 * time.Second // of the good server

func main() {
	flag.Parse()
	var names []string
	for _, f := range floods {
		names = append(names, f.name)
	}
	if slices.ContainsFunc(flag.Args(), func(name string) bool { return !slices.Contains(names, name) }) {
		log.Fatalf("name any of %s, or none for all", strings.Join(names, ", "))
	}
	if !slices.Contains([]string{"json", "record", "dashboard"}, *mode) {
		log.Fatal("-in takes json, record or dashboard")
	}
	w := rig.NewWorkshop()
	passed := true
	fmt.Println("| Flood | Targets | Refused with the cause | Memory at most | Longest gap of the good server | |")
	for _, f := range floods {
		if flag.NArg() == 0 || slices.Contains(flag.Args(), f.name) {
			passed = f.run(w) && passed
		}
	}
	w.Close()
	if !passed {
		os.Exit(1)
	}
}

func (f flood) run(w *rig.Workshop) (passed bool) {
	count := cmp.Or(f.servers, *targets)
	bad := httptest.NewServer(f.server())
	defer bad.Close()
	good := httptest.NewServer(sim.NewFleet(sim.Options{Instances: 1, Start: time.Now()})[0].Handler(time.Now))
	defer good.Close()
	args := []string{"good=" + good.URL, fmt.Sprintf("%s/[1-%d]/metrics", bad.URL, count)}
	limit := *memoryCap
	if f.churnCap > 0 {
		limit = min(limit, f.churnCap)
		args = append(args, "--interval", "100ms")
	}
	if f.churnCap > 0 && *mode != "record" {
		args = append(args, "--history-size", "8MiB")
	}
	began := time.Now()
	p, finish := f.start(w, args, began)

	peak := 0.0
	for time.Since(began) < *length && peak < limit && p.Running() {
		peak = p.PeakMemory()
		time.Sleep(10 * time.Millisecond)
	}
	survived := p.Running()
	ended := time.Now()
	if peak >= limit {
		_ = p.Process.Kill() // it may have ended already
	}
	o := finish()

	gap := max(o.longestGap, ended.Sub(o.lastGood))
	explained := f.cause == "" || len(o.refused) > 0
	passed = survived && peak < limit && gap < longestSilence && explained
	verdict := "FAIL"
	if passed {
		verdict = "ok"
	}
	fmt.Printf("| %s | %d | %d | %.0f MB | %.1f s | %s |\n", f.name, count, len(o.refused), peak, gap.Seconds(), verdict)
	return passed
}

// start runs llmtop in the chosen mode. Finish ends it, and tells what its frames or its recording showed.
func (f flood) start(w *rig.Workshop, args []string, began time.Time) (p rig.Process, finish func() outcome) {
	recording := f.name + ".llmtop"
	switch *mode {
	case "json":
		return f.startFrames(w.Llmtop(append(args, "--json")...), began)
	case "record":
		cmd := w.Llmtop(append([]string{"record", "-o", recording}, args...)...)
		cmd.Stderr = nil // it logs each refusal
		p = rig.Start(cmd)
	default:
		p = rig.OnTerminal(w.Llmtop(append(args, "--record", recording)...)).Process
	}
	return p, func() outcome {
		p.Stop()
		replay := w.Llmtop("replay", recording, "--json", "--interval", "1s")
		frames := rig.Must(replay.StdoutPipe())
		defer rig.Start(replay).Stop()
		return f.watch(frames, began)
	}
}

func (f flood) startFrames(cmd *exec.Cmd, began time.Time) (p rig.Process, finish func() outcome) {
	frames := rig.Must(cmd.StdoutPipe())
	p = rig.Start(cmd)
	watched := make(chan outcome)
	go func() { watched <- f.watch(frames, began) }()
	return p, func() outcome {
		defer p.Stop()
		_ = p.Process.Kill() // it may have ended already
		return <-watched
	}
}

type outcome struct {
	refused    map[string]bool
	lastGood   time.Time
	longestGap time.Duration
}

func (f flood) watch(frames io.Reader, began time.Time) outcome {
	o := outcome{refused: map[string]bool{}, lastGood: began}
	for decoder := json.NewDecoder(frames); ; {
		var frame struct {
			Instances []struct {
				ID, Error string
				Sampled   time.Time
			}
		}
		if decoder.Decode(&frame) != nil {
			return o
		}
		for _, in := range frame.Instances {
			if in.ID == "good" && in.Sampled.After(o.lastGood) {
				o.longestGap = max(o.longestGap, in.Sampled.Sub(o.lastGood))
				o.lastGood = in.Sampled
			} else if f.cause != "" && strings.Contains(in.Error, f.cause) {
				o.refused[in.ID] = true
			}
		}
	}
}
