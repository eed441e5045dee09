//go:build unix

package remote

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/llmtop/llmtop/internal/dev/fakesmi"
)

// Started under the name ssh, the test binary stands in for it. Every host is this machine, and its name says how it acts.
func init() {
	fakesmi.Main()
	if filepath.Base(os.Args[0]) != "ssh" {
		return
	}
	if err := actAsSSH(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		syscall.Exit(255)
	}
	syscall.Exit(0) // os.Exit would linger under the race detector
}

func actAsSSH(args []string) error {
	after := func(option string) string { return args[slices.Index(args, option)+1] }
	switch {
	case slices.Contains(args, "-G"):
		return nil
	case slices.Contains(args, "-M"):
		return actAsMaster(after("--"), after("-S"))
	}
	control, err := net.Dial("unix", after("-S"))
	if err != nil {
		return err
	}
	if slices.Contains(args, "-O") {
		_, _ = fmt.Fprintln(control, after("-L"))
		_, err := io.ReadAll(control)
		return err
	}
	return syscall.Exec("/bin/sh", []string{"sh", "-c", args[len(args)-1]}, os.Environ())
}

func actAsMaster(host, control string) error {
	switch host {
	case "denies":
		return fmt.Errorf("ada@%s: Permission denied (publickey)", host)
	case "silent":
		control += ".never"
	}
	return acceptAll(control, func() {}, func(client net.Conn) {
		request, _ := bufio.NewReader(client).ReadString('\n')
		if socket, server, isForward := strings.Cut(strings.TrimSpace(request), ":"); isForward {
			_ = acceptAll(socket, func() { _ = client.Close() }, func(from net.Conn) { actAsForward(host, from, server) })
		}
	})
}

func actAsForward(host string, from net.Conn, server string) {
	if host == "prohibits" {
		fmt.Fprint(os.Stderr, "channel 2: open failed: administratively prohibited: open failed\r\n")
		return
	}
	to, err := net.Dial("tcp", server)
	if err != nil {
		fmt.Fprint(os.Stderr, "channel 2: open failed: connect failed: Connection refused\r\n")
		return
	}
	go func() { _, _ = io.Copy(to, from) }()
	_, _ = io.Copy(from, to)
}

func acceptAll(socket string, listening func(), serve func(net.Conn)) error {
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return err
	}
	listening()
	for {
		conn, err := listener.Accept()
		if err != nil {
			return err
		}
		go func() {
			serve(conn)
			_ = conn.Close()
		}()
	}
}
