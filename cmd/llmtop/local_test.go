//go:build linux

package main

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/llmtop/llmtop/internal/dev/fakesmi"
)

func init() { fakesmi.Main() }

// localFrame is the part of a line of --json that this machine's sources fill.
type localFrame struct {
	Time  time.Time
	GPUs  []localGPU
	Hosts []localHost
}

type localGPU struct {
	UUID, Name, Health, Error string
	Index                     int
	Problems, Instances       []string
	Utilization               *float64
	MemoryUsed                float64 `json:"memory_used_bytes"`
}

type localHost struct {
	Kind        string
	CoresUsed   float64 `json:"cpu_cores_used"`
	Cores       float64 `json:"cpu_cores"`
	RSS         float64 `json:"memory_rss_bytes"`
	Cache       float64 `json:"memory_cache_bytes"`
	Memory      float64 `json:"memory_total_bytes"`
	Receive     float64 `json:"receive_bits_per_second"`
	Transmit    float64 `json:"transmit_bits_per_second"`
	Connections float64 `json:"tcp_connections"`
}

func (g localGPU) reports(word string) bool {
	return strings.Contains(strings.Join(append([]string{g.Health, g.Error}, g.Problems...), " "), word)
}

// awaitLocal returns the latest frame once it meets a condition.
func (p *process) awaitLocal(what string, met func(localFrame) bool) (found localFrame) {
	p.t.Helper()
	p.await(what, func() bool {
		lines := p.stdout.lines()
		if len(lines) == 0 {
			return false
		}
		found = decode[localFrame](p, lines[len(lines)-1])
		return met(found)
	})
	return found
}

// withStandIn prepares a run that watches one server on this machine, and finds the stand-in as nvidia-smi.
func withStandIn(t *testing.T, smi fakesmi.Program, args ...string) *exec.Cmd {
	cmd := llmtop(t, append([]string{"--json", "-d", "200ms", "alpha=" + serve(t, vllm(3, 0))}, args...)...)
	cmd.Env = append(cmd.Env, "PATH="+smi.Folder)
	return cmd
}

// onceWithStandIn is runOnce with the stand-in as nvidia-smi.
func onceWithStandIn(t *testing.T, smi fakesmi.Program, args ...string) (*process, localFrame) {
	t.Helper()
	p := finishInTime(t, 1, func(interval string) *exec.Cmd { return withStandIn(t, smi, append(args, "--once", "-d", interval)...) })
	p.requireExit(0)
	return p, decode[localFrame](p, p.stdout.String())
}

func bothAnswer(f localFrame) bool {
	return len(f.GPUs) == 2 && f.GPUs[0].Utilization != nil && f.GPUs[1].Utilization != nil
}

func TestLocalGPUsAreInASingleFrame(t *testing.T) {
	t.Parallel()
	p, f := onceWithStandIn(t, fakesmi.Install(t, fakesmi.Synthetic(2)))
	if !bothAnswer(f) {
		t.Fatalf("want two cards with figures in:\n%s", &p.stdout)
	}
	second := f.GPUs[1]
	named := second.UUID == fakesmi.UUID(1) && second.Index == 1 && second.Name == "Synthetic GPU"
	measured := *second.Utilization == 0.51 && second.MemoryUsed == 1<<30
	if !named || !measured || !slices.Equal(second.Instances, []string{"alpha"}) {
		t.Errorf("the second card is wrong in:\n%s", &p.stdout)
	}
}

func TestLostCardAndHangAreReported(t *testing.T) {
	t.Parallel()
	driver := fakesmi.Synthetic(2)
	smi := fakesmi.Install(t, driver)
	p := start(t, withStandIn(t, smi))
	p.awaitLocal("two cards", bothAnswer)

	driver.Lost = []int{1}
	smi.Set(driver)
	p.awaitLocal("the lost card", func(f localFrame) bool {
		return len(f.GPUs) == 2 && f.GPUs[0].Utilization != nil && !f.GPUs[0].reports("lost") &&
			f.GPUs[1].Utilization == nil && f.GPUs[1].reports("lost")
	})

	driver.HangsOn = "-"
	smi.Set(driver)
	p.awaitLocal("the hang", func(f localFrame) bool {
		return len(f.GPUs) == 2 && f.GPUs[0].Utilization == nil && (f.GPUs[0].reports("hang") || f.GPUs[0].reports("hung"))
	})
	p.awaitFrame("the server's figures during the hang", func(f frame) bool { return f.instance("alpha").State == "up" })

	smi.Set(fakesmi.Synthetic(2))
	p.awaitLocal("the recovery", bothAnswer)
}

func TestNoChildOutlivesLlmtop(t *testing.T) {
	t.Parallel()
	for _, signal := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			// A child that prints would also die of its broken pipe.
			driver := fakesmi.Synthetic(2)
			driver.HangsOn = "-q -x"
			smi := fakesmi.Install(t, driver)
			p := start(t, withStandIn(t, smi))
			p.await("a hung child", func() bool {
				return slices.ContainsFunc(smi.Alive(), func(r fakesmi.Run) bool { return r.Args == driver.HangsOn })
			})
			p.signal(signal)
			p.awaitExit()
			if !eventually(func() bool { return len(smi.Alive()) == 0 }) {
				t.Errorf("%v outlive llmtop", smi.Alive())
			}
		})
	}
}

func TestNoLocalStartsNoChild(t *testing.T) {
	t.Parallel()
	smi := fakesmi.Install(t, fakesmi.Synthetic(2))
	_, f := onceWithStandIn(t, smi, "--no-local")
	if len(f.GPUs) > 0 || len(smi.Runs()) > 0 {
		t.Errorf("got the cards %v from the runs %v", f.GPUs, smi.Runs())
	}
}

func TestMachineWithoutGPUShowsNone(t *testing.T) {
	t.Parallel()
	p, f := onceWithStandIn(t, fakesmi.Install(t, fakesmi.Driver{Failure: "No devices were found", ExitCode: 6}))
	if len(f.GPUs) > 0 || strings.Contains(p.stderr.String(), "nvidia-smi") {
		t.Error(p.latestOutput())
	}
}
