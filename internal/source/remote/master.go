package remote

import (
	"cmp"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/scrape"
)

const loginDeadline = 30 * time.Second

// These take precedence over the user's config. Host keys, identities and jump hosts are left to it.
var masterOptions = []string{
	"-M", "-N", "-T", "-a", "-x",
	"-o", "BatchMode=yes", "-o", "ControlPersist=no", "-o", "ClearAllForwardings=yes", "-o", "PermitLocalCommand=no",
	"-o", "ConnectTimeout=15", "-o", "Compression=yes",
	// A dead link must be noticed (in 8 s) before nvidia-smi's silence is taken for a hung driver (in 10 s).
	"-o", "ServerAliveInterval=2", "-o", "ServerAliveCountMax=3",
	"-o", "LogLevel=INFO", // at which ssh says why a forward failed
}

// stayInForeground keeps the user's config from making a daemon of ssh. Before 8.7 it cannot, and the option is an error.
var stayInForeground = sync.OnceValue(func() []string {
	option := []string{"-o", "ForkAfterAuthentication=no"}
	probe := exec.Command("ssh", append(option, "-F", os.DevNull, "-G", "localhost")...) // -G connects to nothing
	detach(probe)
	if probe.Run() != nil {
		return nil
	}
	return option
})

// guardScript kills a process group and removes a folder once its input ends, as it does however llmtop dies.
const guardScript = `read -r _; kill -s KILL -- "-$1"; command -p rm -rf -- "$2"`

// master is one connection: an ssh that others share through a socket in a private folder.
type master struct {
	folder   string
	ssh      *os.Process
	log      log
	gone     chan struct{}
	guard    *exec.Cmd
	lifeline io.Closer // the guard's input
	readGPUs func(context.Context) ([]byte, error)

	mu        sync.Mutex
	forwarded map[string]bool // by port
}

// A socket's path has room for 103 bytes, and ssh gives a meaning to % and : in one.
var fitForSockets = regexp.MustCompile(`^/[\w./-]{0,54}$`)

func startMaster(to login) (*master, error) {
	parent := os.TempDir()
	if !fitForSockets.MatchString(parent) {
		parent = "/tmp"
	}
	folder, err := os.MkdirTemp(parent, "llmtop-ssh-")
	if err != nil {
		return nil, err
	}
	m := &master{folder: folder, gone: make(chan struct{}), forwarded: map[string]bool{}}
	if err := m.start(to); err != nil {
		_ = os.RemoveAll(folder)
		return nil, err
	}
	return m, nil
}

func (m *master) start(to login) (err error) {
	args := slices.Concat(masterOptions, stayInForeground(), []string{"-S", m.socket("control")}, to.arguments())
	ssh := exec.Command("ssh", args...)
	// BatchMode does not reach the ssh of a jump host, which would ask on the terminal or in a window.
	ssh.Env = append(os.Environ(), "SSH_ASKPASS_REQUIRE=never")
	detach(ssh)
	ssh.Stderr = &m.log
	ssh.WaitDelay = 100 * time.Millisecond // a ProxyCommand can hold the pipe open
	if err := ssh.Start(); err != nil {
		return err
	}
	m.ssh = ssh.Process
	go func() {
		_ = ssh.Wait() // the log tells why
		close(m.gone)
	}()
	m.guard = exec.Command("/bin/sh", "-c", guardScript, "llmtop-ssh-guard", strconv.Itoa(m.ssh.Pid), m.folder)
	detach(m.guard)
	m.lifeline, err = m.guard.StdinPipe()
	if err == nil {
		err = m.guard.Start()
	}
	if err != nil {
		_ = m.ssh.Kill()
	}
	return err
}

func (m *master) socket(name string) string { return filepath.Join(m.folder, name) }

// awaitLogin waits for the control socket, which ssh makes once it has logged in.
func (m *master) awaitLogin(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, loginDeadline)
	defer cancel()
	for {
		select {
		case <-time.After(20 * time.Millisecond):
		case <-m.gone:
			return false
		case <-ctx.Done():
			return false
		}
		if _, err := os.Stat(m.socket("control")); err == nil {
			return true
		}
	}
}

// sharing gives the arguments of an ssh that uses this connection, and cannot make its own if this one is gone.
func (m *master) sharing(options ...string) []string {
	return slices.Concat([]string{"-F", os.DevNull, "-S", m.socket("control"), "-o", "ProxyCommand=false"}, options, []string{"--", "shared"})
}

// forward returns a socket that leads to a port of the host's loopback.
func (m *master) forward(ctx context.Context, port string) (string, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.forwarded[port] {
		ssh := exec.CommandContext(ctx, "ssh", m.sharing("-O", "forward", "-L", m.socket(port)+":localhost:"+port)...)
		detach(ssh)
		if output, err := ssh.CombinedOutput(); err != nil {
			reason := cmp.Or(lastLine(string(output)), err.Error())
			return "", scrape.Failure(model.Down, "ssh cannot forward to a socket ("+reason+"); it needs OpenSSH 6.7 or later")
		}
		m.forwarded[port] = true
	}
	return m.socket(port), nil
}

// end waits until ssh and the folder are gone.
func (m *master) end() {
	_ = m.lifeline.Close()
	_ = m.guard.Wait()
	_ = m.ssh.Kill() // in case something has killed the guard
	<-m.gone
	_ = os.RemoveAll(m.folder)
}
