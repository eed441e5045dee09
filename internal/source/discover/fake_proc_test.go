//go:build unix

package discover

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/llmtop/llmtop/scrape"
)

// fakeMachine is a /proc tree, and the finder that reads it.
type fakeMachine struct {
	t       *testing.T
	root    string
	sockets int
	finder  *machine
}

type fakeProcess struct {
	pid, parent int
	command     string
	environment string
	listens     string // addresses, parted by spaces
	container   string // its address, if it has a network namespace of its own
	user        int    // the files of any but user 0 cannot be read
	gpu         bool
}

func newFakeMachine(t *testing.T, processes ...fakeProcess) *fakeMachine {
	m := &fakeMachine{t: t, root: t.TempDir()}
	m.add("dev/nvidia-uvm", "")
	m.add("proc/net/fib_trie", routesOf("192.0.2.1"))
	m.finder = newMachine(m.root, nil)
	for _, p := range processes {
		m.spawn(p)
	}
	return m
}

func routesOf(address string) string {
	return "Main:\n  +-- 0.0.0.0/0 3 0 5\n     |-- 127.0.0.0\n        /8 host LOCAL\n     |-- 127.0.0.1\n        /32 host LOCAL\n" +
		"     |-- " + address + "\n        /32 host LOCAL\n     |-- 172.17.255.255\n        /32 link BROADCAST\n"
}

// add appends to a file.
func (m *fakeMachine) add(name, text string) {
	path := filepath.Join(m.root, name)
	before, _ := os.ReadFile(path)
	must(m.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(m.t, os.WriteFile(path, append(before, text...), 0o600))
}

func (m *fakeMachine) link(name, target string) {
	path := filepath.Join(m.root, name)
	must(m.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(m.t, os.Symlink(target, path))
}

func (m *fakeMachine) spawn(p fakeProcess) {
	const stat = "%d (%.15s) S %d 0 0 0 0 0 0 0 0 0 0 0 0 0 20 0 1 0 %[1]d 0\n"
	folder := "proc/" + strconv.Itoa(p.pid)
	args := strings.Fields(p.command)
	m.add(folder+"/stat", fmt.Sprintf(stat, p.pid, filepath.Base(args[0]), p.parent))
	m.add(folder+"/status", fmt.Sprintf("Uid:\t%d\t%[1]d\t%[1]d\t%[1]d\n", p.user))
	m.add(folder+"/cmdline", strings.Join(args, "\x00")+"\x00\x00")
	m.add(folder+"/environ", "A=1\x00"+p.environment+"\x00")
	if p.container == "" {
		m.link(folder+"/net", "../net")
	} else {
		m.add(folder+"/net/fib_trie", routesOf(p.container))
	}
	files := []string{"/dev/null"}
	if p.gpu {
		files = append(files, "/dev/nvidia-uvm")
	}
	for address := range strings.FieldsSeq(p.listens) {
		files = append(files, m.listen(folder, netip.MustParseAddrPort(address), p.user))
	}
	for fd, file := range files {
		if p.user == 0 {
			m.link(folder+"/fd/"+strconv.Itoa(fd), file)
		}
	}
}

func (m *fakeMachine) listen(folder string, address netip.AddrPort, user int) (socket string) {
	table := "/net/tcp"
	if address.Addr().Is6() {
		table += "6"
	}
	var digits string
	for raw := address.Addr().AsSlice(); len(raw) > 0; raw = raw[4:] {
		digits += fmt.Sprintf("%08X", binary.NativeEndian.Uint32(raw))
	}
	m.sockets++
	m.add(folder+table, fmt.Sprintf("0: %s:%04X 0:0 0A 0:0 00:0 0 %d 0 %d 1\n", digits, address.Port(), user, m.sockets))
	return fmt.Sprintf("socket:[%d]", m.sockets)
}

func (m *fakeMachine) exit(pid int) {
	must(m.t, os.RemoveAll(filepath.Join(m.root, "proc", strconv.Itoa(pid))))
}

// after returns what the last of some looks finds.
func (m *fakeMachine) after(looks int) (targets []scrape.Target, err error) {
	for range looks {
		targets, err = m.finder.look(m.t.Context())
	}
	return targets, err
}
