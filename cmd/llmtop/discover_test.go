//go:build real && linux

package main

import (
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/llmtop/llmtop/internal/dev/tinymodel"
)

// loopbackUp, as its argument, makes the test binary do what `ip link set lo up` does.
const loopbackUp = "loopback-up"

func init() {
	if len(os.Args) != 2 || os.Args[1] != loopbackUp {
		return
	}
	request, _ := unix.NewIfreq("lo") // only a long name fails
	request.SetUint16(unix.IFF_UP)
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err == nil {
		err = unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
	}
	if err != nil {
		log.Fatal(err)
	}
	os.Exit(0)
}

func TestRealDiscoveryFindsALlamaServerThatStartsLater(t *testing.T) {
	server := llamaServer(t, "--model", modelFile(t, tinymodel.Slow))
	launch := inNamespaces
	if output, err := unshare(t, "true").CombinedOutput(); err != nil {
		t.Logf("no namespaces (%v: %s), so llmtop is shown a /proc of links to the test's own processes", err, output)
		launch = behindLinks
	} else {
		t.Log("in PID, mount and network namespaces of its own")
	}
	top, startServer := launch(t, server)
	top.await("words on what to type", func() bool { return strings.Contains(top.output(), "llmtop 8000") })
	startServer()
	id := strings.TrimPrefix(server.url, "http://")
	found := top.awaitFrame("the server", func(f frame) bool { return f.instance(id).State == "up" })
	if len(found.Instances) != 1 || !strings.Contains(found.instance(id).Engine, "llama") {
		t.Errorf("found %+v", found.Instances)
	}
	top.awaitLocal("the server's process", func(f localFrame) bool {
		return slices.ContainsFunc(f.Hosts, func(h localHost) bool { return h.Kind == "process" })
	})
}

// unshare prepares a shell script that has namespaces of its own, with loopback up. All in them ends with it.
func unshare(t *testing.T, script string, args ...string) *exec.Cmd {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	flags := []string{"--user", "--map-root-user", "--pid", "--kill-child", "--mount-proc", "--net"}
	shell := []string{"/bin/sh", "-ec", `"$0" ` + loopbackUp + "; " + script, self}
	return exec.Command("unshare", slices.Concat(flags, shell, args)...)
}

func inNamespaces(t *testing.T, server *realServer) (top *process, startServer func()) {
	plain := llmtop(t)
	cmd := unshare(t, `"$1" --json & shift; read go; "$@" >&2`, append([]string{plain.Path}, server.command().Args...)...)
	cmd.Dir = plain.Dir
	cmd.Env = append(plain.Env, "LLMTOP_ROOT="+withLink(t, t.TempDir(), "/proc"))
	input, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	return start(t, cmd), func() {
		if _, err := io.WriteString(input, "\n"); err != nil {
			t.Fatal(err)
		}
	}
}

func behindLinks(t *testing.T, server *realServer) (top *process, startServer func()) {
	root := rootWithOnly(t, os.Getpid())
	cmd := llmtop(t, "--json")
	cmd.Env = append(cmd.Env, "LLMTOP_ROOT="+root)
	return start(t, cmd), func() {
		server.start()
		withLink(t, root, fmt.Sprint("/proc/", server.running.cmd.Process.Pid))
	}
}

// withLink makes a path visible under a root, and returns the root.
func withLink(t *testing.T, root, path string) string {
	must(t, os.Symlink(path, filepath.Join(root, path)))
	return root
}
