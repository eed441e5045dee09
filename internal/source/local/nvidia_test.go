//go:build linux

package local

import (
	"context"
	"fmt"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/llmtop/llmtop/internal/dev/fakesmi"
)

const (
	busy          = "utilization_gpu_ratio"
	shortDeadline = 2 * time.Second
)

func TestOneLoopServesSeveralCards(t *testing.T) {
	t.Parallel()
	d := fakesmi.Synthetic(3)
	r := startRig(newRoot(t, nil), d, patience)
	r.await(figures{
		of(2, "gpu_info", "name=Synthetic GPU", "index=2", "pci_bus_id=00000000:9C:00.0", "driver_version=1.0"): 1,

		of(0, busy): 0.5, of(2, busy): 0.52, of(1, "memory_used_bytes"): 1 << 30, of(1, "power_draw_watts"): 250.5,
		of(1, "clocks_event_reasons_active"): 0x44, of(1, "temperature_slowdown"): 90, of(1, "needs_recovery"): 0,
		of(1, "temperature_memory"): absent, of(1, "enforced_power_limit_watts"): absent,
		of(1, "lost"): 0, "hung": 0, "hangs_total": 0, "kernel_log_readable": absent, "kernel_errors_total": absent,
	})
	r.awaitLoop()
	for _, percent := range []float64{7, 8, 9} {
		d.Cards[2]["utilization.gpu"] = fmt.Sprint(percent)
		r.Set(d)
		r.await(figures{of(2, busy): percent / 100})
	}
	if runs := r.runsWith("--query-gpu"); runs != 2 {
		t.Errorf("%d queries, want a single run and a loop: %v", runs, r.Runs())
	}
}

func TestBadCellsAreUnknown(t *testing.T) {
	t.Parallel()
	d := fakesmi.Synthetic(1)
	for field, cell := range map[string]string{
		"utilization.gpu": "4294967295", "utilization.memory": "", "memory.used": "[Insufficient Permissions]",
		"power.draw": "NaN", "clocks_throttle_reasons.active": "[Unknown Error]", "gpu_recovery_action": "Reset",
	} {
		d.Cards[0][field] = cell
	}
	d.XML = "<nvidia_smi_log><gpu><uu"
	startRig(newRoot(t, nil), d, patience).await(figures{
		of(0, busy): absent, of(0, "utilization_memory_ratio"): absent, of(0, "memory_used_bytes"): absent,
		of(0, "power_draw_watts"): absent, of(0, "clocks_event_reasons_active"): absent,
		of(0, "temperature_gpu"): 60, of(0, "needs_recovery"): 1, of(0, "lost"): 0,
	})
}

func TestRefusedFieldIsDropped(t *testing.T) {
	t.Parallel()
	d := fakesmi.Synthetic(1)
	d.Refuses = "power.draw"
	startRig(newRoot(t, nil), d, patience).await(figures{of(0, busy): 0.5, of(0, "power_draw_watts"): absent})
}

func TestSilentLoopGivesWayToSingleRuns(t *testing.T) {
	t.Parallel()
	d := fakesmi.Synthetic(2)
	d.SilentLoop = true
	r := startRig(newRoot(t, nil), d, answerDeadline)
	r.awaitLoop()
	for _, percent := range []float64{7, 8} {
		d.Cards[1]["utilization.gpu"] = fmt.Sprint(percent)
		r.Set(d)
		r.await(figures{of(1, busy): percent / 100, "hangs_total": 0})
	}
	if loops := r.runsWith("-lms"); loops != 1 {
		t.Errorf("%d loops were started", loops)
	}
}

func TestFailureIsExplainedAndPasses(t *testing.T) {
	t.Parallel()
	r := startRig(newRoot(t, nil), fakesmi.Driver{Failure: "Failed to initialize NVML: Driver/library version mismatch", ExitCode: 18}, patience)
	r.awaitError("version mismatch")
	r.Set(fakesmi.Synthetic(1))
	r.await(figures{of(0, busy): 0.5})
	r.Set(fakesmi.Driver{Failure: "NVIDIA-SMI has failed", ExitCode: exitNoDriver})
	r.awaitError("no longer finds the driver")
}

func TestMachineWithoutCardOrDriverHasAnEmptyPage(t *testing.T) {
	t.Parallel()
	for code, text := range map[int]string{exitNotFound: "No devices were found", exitNoDriver: "NVIDIA-SMI has failed"} {
		r := startRig(newRoot(t, files{"dev/kmsg": ""}), fakesmi.Driver{Failure: text, ExitCode: code}, patience)
		if got := r.await(nil); len(got) > 0 {
			t.Errorf("%s gave %v", text, got)
		}
	}
}

func TestHangIsOneEpisodeWithoutStaleReadings(t *testing.T) {
	t.Parallel()
	d := fakesmi.Synthetic(2)
	r := startRig(newRoot(t, nil), d, shortDeadline)
	r.await(figures{of(0, "temperature_slowdown"): 90})
	d.HangsOn = "-"
	r.Set(d)
	hangs := r.await(figures{"hung": 1, of(0, busy): absent, of(0, "temperature_slowdown"): absent, of(0, "lost"): 0})["hangs_total"]
	before := len(r.Runs())
	eventually(func() bool { return len(r.Runs()) >= before+2 })
	if alive := r.Alive(); len(alive) > 2 {
		t.Errorf("children pile up: %v", alive)
	}
	r.await(figures{"hung": 1, "hangs_total": max(hangs, 1)})
	d.HangsOn = ""
	r.Set(d)
	r.await(figures{"hung": 0, of(0, busy): 0.5})
}

func TestHangFromTheStartIsAnError(t *testing.T) {
	t.Parallel()
	r := startRig(newRoot(t, nil), fakesmi.Driver{HangsOn: "-"}, shortDeadline)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := r.state.read(ended); err == nil {
		t.Error("no error before any answer")
	}
	r.awaitError("nvidia-smi hangs")
}

func TestHungSlowQueryLeavesTheReadings(t *testing.T) {
	t.Parallel()
	d := fakesmi.Synthetic(1)
	d.HangsOn = "-q -x"
	r := startRig(newRoot(t, nil), d, shortDeadline)
	if !eventually(func() bool { return r.await(figures{"hung": 0, of(0, busy): 0.5})["hangs_total"] > 0 }) {
		t.Error("the hang was not counted")
	}
}

func TestNoChildStartsWhileOneSurvivesItsKill(t *testing.T) {
	t.Parallel()
	program := fakesmi.Install(t, fakesmi.Synthetic(1))
	stuck := &child{gone: make(chan struct{})}
	s := smi{program: program.Path(), killed: []*child{stuck}}
	var released atomic.Bool
	c, err := s.start(t.Context(), time.Second/4, func() {
		released.Store(len(program.Runs()) == 0)
		close(stuck.gone)
	}, "-L")
	must(t, err)
	s.end(c)
	if !released.Load() {
		t.Error("a child started beside the stuck one")
	}
}

func TestLostCard(t *testing.T) {
	t.Parallel()
	for name, lose := range map[string]func(*fakesmi.Driver){
		"error line":            func(d *fakesmi.Driver) { d.Lost = []int{1} },
		"the whole query fails": func(d *fakesmi.Driver) { d.Lost, d.LostFailsAll = []int{1}, true },
		"its row vanishes":      func(d *fakesmi.Driver) { d.Cards = []fakesmi.Card{d.Cards[0], d.Cards[2]} },
		"its cells say so":      func(d *fakesmi.Driver) { d.Cards[1]["name"] = "[GPU is lost]" },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := fakesmi.Synthetic(3)
			r := startRig(newRoot(t, nil), d, patience)
			r.awaitLoop()
			lose(&d)
			r.Set(d)
			r.await(figures{
				of(1, "gpu_info", "name=Synthetic GPU", "index=1", "pci_bus_id=00000000:9B:00.0", "driver_version=1.0"): 1,

				of(1, "lost"): 1, of(1, busy): absent, of(0, "lost"): 0, of(2, busy): 0.52, "hangs_total": 0,
			})
			r.Set(fakesmi.Synthetic(3))
			r.await(figures{of(1, "lost"): 0, of(1, busy): 0.51})
		})
	}
}

func TestCardLostBeforeItWasSeenGoesByItsAddress(t *testing.T) {
	t.Parallel()
	d := fakesmi.Synthetic(2)
	d.Lost, d.LostFailsAll = []int{1}, true
	r := startRig(newRoot(t, nil), d, patience)
	r.await(figures{"lost{uuid=00000000:9B:00.0}": 1, of(0, busy): 0.5, of(0, "temperature_slowdown"): 90})
	r.Set(fakesmi.Synthetic(2))
	r.await(figures{"lost{uuid=00000000:9B:00.0}": absent, of(1, "lost"): 0})
}

func TestUnifiedMemory(t *testing.T) {
	t.Parallel()
	d := fakesmi.Synthetic(1)
	d.Cards[0]["name"], d.Cards[0]["memory.used"], d.Cards[0]["memory.total"] = "NVIDIA GB10", "[N/A]", "[N/A]"
	d.Apps = fmt.Sprintf("%[1]s, 7, 1000\n%[1]s, 8, 24\n", fakesmi.UUID(0))
	startRig(newRoot(t, files{"proc/meminfo": "MemTotal: 8388608 kB\n"}), d, patience).await(figures{
		of(0, "shared_memory_used_bytes"): 1 << 30, of(0, "shared_memory_total_bytes"): 8 << 30, of(0, "memory_total_bytes"): absent,
	})
}

func TestCardsAreJoinedByTreeOrElseCgroup(t *testing.T) {
	t.Parallel()
	root := newMachine(t)
	root.listen(8000, 8001)
	root.spawn(fakeProcess{pid: 10, parent: 1, name: "vllm", port: 8000})
	root.spawn(fakeProcess{pid: 11, parent: 10, name: "engine"})
	root.spawn(fakeProcess{pid: 12, parent: 11, name: "worker"})
	root.spawn(fakeProcess{pid: 20, parent: 1, name: "vllm", port: 8001, cgroup: "0::/system.slice/ray.service"})
	root.spawn(fakeProcess{pid: 21, parent: 1, name: "ray", cgroup: "0::/system.slice/ray.service"})
	root.write(files{
		"sys/fs/cgroup/system.slice/ray.service/cgroup.procs": "20\n21\n",
		"sys/fs/cgroup/system.slice/ray.service/cpu.stat":     "usage_usec 1\n",
	})
	d := fakesmi.Synthetic(3)
	d.Apps = fmt.Sprintf("%[1]s, 11, 1\n%[1]s, 12, [N/A]\n%s, 21, 1\n%s, 99, 1\n", fakesmi.UUID(0), fakesmi.UUID(1), fakesmi.UUID(2))
	startRig(root, d, patience, 8000, 8001).await(figures{
		of(0, "used_by", "port=8000"): 1, of(1, "used_by", "port=8000"): absent, of(2, "used_by", "port=8000"): absent,
		of(0, "used_by", "port=8001"): absent, of(1, "used_by", "port=8001"): 1, of(2, "used_by", "port=8001"): absent,
	})
}

func TestOpenFindsTheSourcesAndStopEndsTheChildren(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	sources, stop := Open(Options{Root: t.TempDir()})
	stop()
	if len(sources) > 0 {
		t.Errorf("an empty machine has %v", sources)
	}

	program, root := fakesmi.Install(t, fakesmi.Synthetic(1)), newMachine(t)
	root.write(amdFiles)
	must(t, os.Setenv("PATH", program.Folder))
	sources, stop = Open(Options{Root: string(root.tree)})
	defer stop()
	if len(sources) != 3 || sources[0].Name != "nvidia-smi" || sources[1].Name != "amdgpu" || sources[2].Name != "proc" {
		t.Fatalf("the sources are %v", sources)
	}
	wantPage(t, sources[0].Read, figures{of(0, busy): 0.5})
	stop()
	if !eventually(func() bool { return len(program.Alive()) == 0 }) {
		t.Errorf("%v outlive stop", program.Alive())
	}
}
