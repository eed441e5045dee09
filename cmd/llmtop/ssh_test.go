//go:build real && linux

package main

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/llmtop/llmtop/internal/dev/fakesmi"
)

// sshHost is OpenSSH's sshd on a loopback port, which the test's own ssh config calls gpu1.
// The test accepts each connection and hands it to `sshd -i`, so that it can count and cut them.
type sshHost struct {
	t      *testing.T
	folder string
	smi    fakesmi.Program
	log    transcript

	mu          sync.Mutex
	connections []*net.TCPConn
}

const sshdConfig = `HostKey %[1]s/host
AuthorizedKeysFile %[1]s/authorized
SetEnv HOME=%[1]s PATH=%[2]s:/usr/bin:/bin
StrictModes no
UsePAM no
PermitUserRC no
AuthenticationMethods publickey
%[3]s
`

// From RequestTTY on, these are settings that a user may have and that llmtop must override.
const sshConfig = `HostName 127.0.0.1
Port %[2]d
HostKeyAlias gpu1
UserKnownHostsFile %[1]s/known
GlobalKnownHostsFile /dev/null
IdentityFile %[1]s/user
IdentitiesOnly yes
IdentityAgent none
RequestTTY force
RemoteCommand false
ControlPersist yes
ForkAfterAuthentication yes
LogLevel QUIET
`

func startSSHHost(t *testing.T, driver fakesmi.Driver, settings string) *sshHost {
	sshd := findProgram(t, "SSHD", "/usr/sbin/sshd")
	h := &sshHost{t: t, folder: t.TempDir(), smi: fakesmi.Install(t, driver)}
	if os.Getuid() == 0 {
		must(t, os.MkdirAll("/run/sshd", 0o755)) // as root, sshd needs this empty folder, which its service would make
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	h.write("known", "gpu1 "+h.newKey("host"))
	h.write("authorized", h.newKey("user"))
	h.write("sshd_config", fmt.Sprintf(sshdConfig, h.folder, h.smi.Folder, settings))
	h.write("config", fmt.Sprintf(sshConfig, h.folder, listener.Addr().(*net.TCPAddr).Port))
	h.write("ssh", fmt.Sprintf("#!/bin/sh\nexec '%s' -F '%s/config' \"$@\"\n", findProgram(t, "SSH", "ssh"), h.folder))

	var serving sync.WaitGroup
	serving.Go(func() {
		for {
			conn, err := listener.AcceptTCP()
			if err != nil {
				return
			}
			serving.Go(func() { h.serve(sshd, conn) })
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		h.cut()
		serving.Wait()
		if t.Failed() {
			t.Log("sshd:", &h.log)
		}
	})
	return h
}

func (h *sshHost) serve(sshd string, conn *net.TCPConn) {
	defer func() { _ = conn.Close() }()
	h.mu.Lock()
	h.connections = append(h.connections, conn)
	h.mu.Unlock()
	socket, err := conn.File()
	if err != nil {
		h.t.Error(err)
		return
	}
	defer func() { _ = socket.Close() }()
	cmd := exec.Command(sshd, "-i", "-e", "-f", filepath.Join(h.folder, "sshd_config"))
	cmd.Stdin, cmd.Stdout = socket, socket
	cmd.Stderr = &h.log
	_ = cmd.Run() // its log tells how it ended
}

// cut drops every connection, and returns how many there have been.
func (h *sshHost) cut() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, conn := range h.connections {
		_ = conn.CloseWrite()
		_ = conn.CloseRead()
	}
	return len(h.connections)
}

func (h *sshHost) write(name, text string) {
	must(h.t, os.WriteFile(filepath.Join(h.folder, name), []byte(text), 0o700))
}

func (h *sshHost) newKey(name string) (public string) {
	path := filepath.Join(h.folder, name)
	must(h.t, exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", path).Run())
	text, err := os.ReadFile(path + ".pub")
	must(h.t, err)
	return string(text)
}

func (h *sshHost) watch(ports ...string) *process {
	args := []string{"--json", "--no-local", "-d", "200ms"}
	for _, port := range ports {
		args = append(args, "ssh://gpu1/"+port)
	}
	cmd := llmtop(h.t, args...)
	cmd.Env = append(cmd.Env, "PATH="+h.folder)
	return start(h.t, cmd)
}

// clients returns the command lines of the ssh processes that use this host's config.
func (h *sshHost) clients() (commands [][]string) {
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range files {
		if text, _ := os.ReadFile(file); strings.Contains(string(text), h.folder+"/config") {
			commands = append(commands, strings.Split(string(text), "\x00"))
		}
	}
	return commands
}

func vllmPort(t *testing.T, running int) string {
	url := serve(t, vllm(running, 0))
	return url[strings.LastIndex(url, ":")+1:]
}

func (p *process) awaitOnGPU1(port, state, cause string) {
	p.t.Helper()
	p.awaitFrame(state+" "+cause, func(f frame) bool {
		in := f.instance("gpu1:" + port)
		return in.State == state && strings.Contains(in.Error, cause)
	})
}

func TestRealSSHCarriesServersAndGPUsAndRecovers(t *testing.T) {
	t.Parallel()
	h := startSSHHost(t, fakesmi.Synthetic(2), "")
	first, closed := vllmPort(t, 3), freePort(t)
	p := h.watch(first, vllmPort(t, 4), closed)
	p.awaitFrame("both servers' figures", func(f frame) bool { return f.Fleet.Up == 2 && f.Fleet.Running == 7 })
	p.awaitOnGPU1(closed, "down", "connection refused on the host")
	if second := p.awaitLocal("two cards", bothAnswer).GPUs[1]; second.UUID != fakesmi.UUID(1) || *second.Utilization != 0.51 {
		t.Errorf("the second card is %+v", second)
	}

	h.write("known", "") // keeps it down until the test has seen that
	if count := h.cut(); count != 1 {
		t.Errorf("it made %d connections, want 1", count)
	}
	p.awaitOnGPU1(first, "down", "ssh")
	p.await("the end of nvidia-smi", func() bool { return len(h.smi.Alive()) == 0 })
	p.awaitLocal("the loss of the cards' figures", func(f localFrame) bool { return !bothAnswer(f) })

	key, err := os.ReadFile(filepath.Join(h.folder, "host.pub"))
	must(t, err)
	h.write("known", "gpu1 "+string(key))
	p.awaitOnGPU1(first, "up", "")
	p.awaitLocal("the cards again", bothAnswer)
}

func TestRealSSHRefusalsAreExplained(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, settings string
		spoil          func(*sshHost)
		state, cause   string
	}{
		{name: "unknown host key", spoil: func(h *sshHost) { h.write("known", "") }, state: "down", cause: "connect once by hand"},
		{
			name: "changed host key", spoil: func(h *sshHost) { h.write("known", "gpu1 "+h.newKey("other")) },
			state: "down", cause: "has changed",
		},
		{name: "key not authorized", spoil: func(h *sshHost) { h.write("authorized", "") }, state: "denied", cause: "Permission denied"},
		{
			name: "no forwarding", settings: "AllowTcpForwarding no", spoil: func(*sshHost) {},
			state: "denied", cause: "prohibits forwarding",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			h := startSSHHost(t, fakesmi.Synthetic(1), c.settings)
			port := vllmPort(t, 3)
			c.spoil(h)
			p := h.watch(port)
			p.awaitOnGPU1(port, c.state, c.cause)
			if strings.Contains(p.stderr.String(), "\r") {
				t.Errorf("ssh wrote to standard error:\n%s", &p.stderr)
			}
		})
	}
}

func TestRealSSHLeavesNothingRunning(t *testing.T) {
	t.Parallel()
	for _, signal := range []os.Signal{syscall.SIGINT, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			driver := fakesmi.Synthetic(2)
			driver.HangsOn = "-q -x" // one that prints would also die of its broken pipe
			h := startSSHHost(t, driver, "")
			p := h.watch(vllmPort(t, 3))
			p.await("a hung nvidia-smi", func() bool {
				return slices.ContainsFunc(h.smi.Alive(), func(r fakesmi.Run) bool { return r.Args == driver.HangsOn })
			})
			client := h.clients()[0]
			sockets := filepath.Dir(client[slices.Index(client, "-S")+1])
			p.signal(signal)
			p.awaitExit()
			if !eventually(func() bool {
				_, err := os.Stat(sockets)
				return err != nil && len(h.clients()) == 0 && len(h.smi.Alive()) == 0
			}) {
				t.Errorf("%s, %q or %v outlive llmtop", sockets, h.clients(), h.smi.Alive())
			}
		})
	}
}
