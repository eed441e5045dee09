package record

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// The test runs itself again in a mount namespace of its own, where it can mount a small disk.
func TestAFullDiskIsFreedDownToMaxSize(t *testing.T) {
	const disk = "LLMTOP_TEST_SMALL_DISK"
	dir := os.Getenv(disk)
	if dir == "" {
		again := exec.Command(os.Args[0], "-test.run", "^"+t.Name()+"$", "-test.v")
		again.Env = append(os.Environ(), disk+"="+t.TempDir())
		again.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:   syscall.CLONE_NEWUSER,
			Unshareflags: syscall.CLONE_NEWNS,
			UidMappings:  []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
			GidMappings:  []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		}
		output, err := again.CombinedOutput()
		if _, ran := errors.AsType[*exec.ExitError](err); ran {
			t.Fatalf("%s", output)
		}
		if err != nil || bytes.Contains(output, []byte("--- SKIP")) {
			t.Skipf("no small disk can be mounted here: %v\n%s", err, output)
		}
		return
	}
	if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=1m"); err != nil {
		t.Skip(err)
	}
	recordInto(t, dir, Options{}, steady(0, 8*time.Hour, 10*time.Second, "a"))
	before := contents(t, dir)
	if err := os.WriteFile(filepath.Join(dir, "filler"), make([]byte, 1<<20), 0o600); !isDiskFull(err) {
		t.Fatalf("the disk is not full: %v", err)
	}
	more := steady(8*time.Hour, 8*time.Hour+5*time.Minute, time.Second, "a")

	// Within its limits a folder gives up nothing.
	r, err := Create(dir, Options{Catalog: catalog()})
	check(t, err)
	r.Add(bare(more[0]))
	expectError(t, r.Close(), "free some space")
	expectUntouched(t, dir, before)

	_, size := recordings(t, dir)
	recordInto(t, dir, Options{Retention: Retention{MaxSize: size * 3 / 4}}, more)
	source := mustOpen(t, dir)
	expectSamples(t, collect(source.Samples(epoch.Add(8*time.Hour), forever, false)), more)
	if from, _ := source.Span(); from.After(epoch.Add(4 * time.Hour)) {
		t.Errorf("all before %v was deleted", from)
	}
	expectProblem(t, source, "")
}
