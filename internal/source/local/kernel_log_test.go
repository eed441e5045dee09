//go:build linux

package local

import (
	"os"
	"slices"
	"sync"
	"syscall"
	"testing"

	"github.com/llmtop/llmtop/internal/dev/fakesmi"
)

// syntheticLog follows the formats in the drivers' sources.
const syntheticLog = `6,1,1000000,-;NVRM: GPU at PCI:0000:9b:00: GPU-5e571c00
4,2,2000000,-;NVRM: Xid (PCI:0000:9b:00): 31, pid=7, name=python, Ch 00000008, MMU Fault
 SUBSYSTEM=pci,a,b;NVRM: Xid (PCI:0000:9b:00): 31, not a record
4,3,3000000,-;NVRM: Xid (0000:9b:00): 31, Ch 00000008
4,4,4000000,-;NVRM: Xid (PCI:0000:9a:00 GPU-I:05 GPU-CI:00): 94, pid='<unknown>', name=<unknown>, Contained
4,5,5000000,-;NVRM: Xid (PCI:0000:9a:00): 145, RLW_REMAP Nonfatal XC0 i0 Link 00
4,6,6000000,-;NVRM: Xid (PCI:0000:9a:00): 145, RLW_REMAP Fatal XC0 i0 Link 00
4,7,7000000,-;nvidia-nvswitch0: SXid (PCI:0000:05:00.0): 12028, Non-fatal, Link 32 egress non-posted PRIV error
4,8,7000001,-;nvidia-nvswitch0: SXid (PCI:0000:05:00.0): 12028, Severity 0 Engine instance 32
4,9,8000000,-;NVRM: GPU 0000:9a:00.0: RmInitAdapter failed! (0x22:0x56:762)
4,10,10000000,-;NVRM: Xid (PCI:0000:9a:00): 119, Timeout waiting for RPC from GSP0!
4,11,10000001,-;NVRM: GPU0 GSP RPC buffer contains function 76
4,12,16000000,-;NVRM: Xid (PCI:0000:9a:00): 119, Timeout waiting for RPC from GSP0!
3,13,1000000000,-;INFO: task jbd2:5 blocked for more than 120 seconds.
4,14,1000000100,-; io_schedule+0x12/0x40
4,15,1500000000,-; os_acquire_rwlock_write+0x35/0x40 [nvidia]
3,16,2000000000,-;INFO: task python:7 blocked for more than 120 seconds.
4,17,2000000100,-; os_acquire_rwlock_write+0x35/0x40 [nvidia]
4,18,2100000000,-;NVRM: GPU 0000:18:00.0: GPU has fallen off the bus.
4,19,2100000001,-;NVRM: Xid (PCI:0000:9b:00): 79, GPU has fallen off the bus.
3,20,2200000000,-;[drm:amdgpu_job_timedout [amdgpu]] *ERROR* ring gfx timeout
6,21,2200000001,-;amdgpu 0000:03:00.0: amdgpu: 0 uncorrectable hardware errors detected in umc block
`

func TestKernelLogIsCounted(t *testing.T) {
	t.Parallel()
	startRig(newRoot(t, files{"dev/kmsg": syntheticLog}), fakesmi.Synthetic(2)).await(figures{
		"kernel_log_readable": 1, "kernel_errors_total": 1, "hangs_total": 2, "hung": 0,
		"sxid_errors_total{fatal=true}": 0, "sxid_errors_total{fatal=false}": 1,
		of(1, "xid_errors_total", "xid=31", "fatal="):      2,
		of(0, "xid_errors_total", "xid=94", "fatal="):      1,
		of(0, "xid_errors_total", "xid=145", "fatal="):     1,
		of(0, "xid_errors_total", "xid=145", "fatal=true"): 1,
		of(0, "xid_errors_total", "xid=119", "fatal="):     2,

		"lost{uuid=00000000:18:00.0}": 1,
		of(1, "lost"):                 0, // it answers again
	})
}

func TestKernelLogIsFollowed(t *testing.T) {
	t.Parallel()
	root := newRoot(t, files{"dev/other": ""})
	must(t, syscall.Mkfifo(root.path("dev/kmsg"), 0o600))
	r := startRig(root, fakesmi.Synthetic(1))
	r.await(figures{"sxid_errors_total{fatal=true}": 0})
	log, err := os.OpenFile(root.path("dev/kmsg"), os.O_WRONLY, 0)
	must(t, err)
	defer func() { _ = log.Close() }()
	for fatal, part := range []string{"4,1,1,-;nvidia-nvswitch0: SXid (PCI:0000:05:00.0): 20034, Fa", "tal, Link 30 LTSSM Fault Up\n"} {
		_, err = log.WriteString(part)
		must(t, err)
		r.await(figures{"sxid_errors_total{fatal=true}": float64(fatal)})
	}
}

func TestNullDeviceIsNoKernelLog(t *testing.T) {
	t.Parallel()
	root := newRoot(t, files{"dev/other": ""})
	must(t, os.Symlink(os.DevNull, root.path("dev/kmsg")))
	startRig(root, fakesmi.Synthetic(1)).await(figures{"hung": 0, "kernel_log_readable": absent})
}

func TestJournalStandsInForTheKernelLog(t *testing.T) {
	bin := newRoot(t, files{"journalctl": `#!/bin/sh
echo '[   12.000001] box kernel: NVRM: Xid (PCI:0000:9b:00): 48, pid=7, DBE'
exec /bin/sleep 600
`})
	must(t, os.Chmod(bin.path("journalctl"), 0o700))
	t.Setenv("PATH", string(bin.tree))
	var log kernelLog
	var running sync.WaitGroup
	running.Go(func() { log.followJournal(t.Context(), patience) })
	t.Cleanup(running.Wait)
	if !eventually(func() bool { return log.events().readable }) {
		t.Fatal("the journal was not read")
	}
	want := []xidCount{{xid: xid{address: "00000000:9B:00.0", code: "48"}, count: 1}}
	if xids := log.events().xids; !slices.Equal(xids, want) {
		t.Errorf("the Xids are %v", xids)
	}
}
