package local

import (
	"encoding/binary"
	"encoding/hex"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// device is a line of net/dev.
type device struct {
	name                  string
	received, transmitted float64
}

// devices reads the network devices, but for loopback, of /proc or of one process's folder in it.
func devices(proc tree) []device {
	const (
		receivedColumn    = 0
		transmittedColumn = 8
	)
	var all []device
	for line := range strings.Lines(proc.text("net/dev")) {
		name, rest, _ := strings.Cut(strings.TrimSpace(line), ":")
		if cells := strings.Fields(rest); len(cells) > transmittedColumn && name != "lo" {
			all = append(all, device{name: name, received: number(cells[receivedColumn]), transmitted: number(cells[transmittedColumn])})
		}
	}
	return all
}

var innerDevice = regexp.MustCompile(`^(veth|docker|br-|virbr|cni|cali|lxc|flannel|tunl)|\.\d+$`)

// outwardDevices returns the devices that between them carry the machine's traffic once.
// Those are the hardware ones: bonds, bridges, VLANs and tunnels repeat their bytes. A container has none.
func outwardDevices(root tree) []device {
	var hardware, virtual []device
	for _, d := range devices(root.sub("proc")) {
		about := root.sub("sys/class/net/" + d.name)
		switch {
		case about.has("master/device"): // a virtual function, counted by the device that it speeds up
		case about.has("device"):
			hardware = append(hardware, d)
		case about.has("bridge"), about.has("bonding_slave"), innerDevice.MatchString(d.name): // these repeat another's bytes
		default:
			virtual = append(virtual, d)
		}
	}
	if len(hardware) > 0 {
		return hardware
	}
	return virtual
}

// establishedCount reads net/snmp, in which a line of names comes before a line of values.
func establishedCount(root tree) float64 {
	column := -1
	for line := range strings.Lines(root.text("proc/net/snmp")) {
		if !strings.HasPrefix(line, "Tcp:") {
			continue
		}
		words := strings.Fields(line)
		if column >= 0 && column < len(words) {
			return number(words[column])
		}
		column = slices.Index(words, "CurrEstab")
	}
	return unknown
}

// sockets is the TCP sockets of a network namespace, by local port.
type sockets struct {
	listening   map[int][]string // as they appear in a process's fd folder
	established map[int]float64
	listeners   []Listener
}

// The columns of net/tcp, and two of its states.
const (
	addressColumn = 1
	stateColumn   = 3
	userColumn    = 7
	inodeColumn   = 9

	stateEstablished = "01"
	stateListening   = "0A"
)

func readSockets(proc tree) sockets {
	s := sockets{listening: map[int][]string{}, established: map[int]float64{}}
	for _, file := range []string{"net/tcp", "net/tcp6"} {
		for line := range strings.Lines(proc.text(file)) {
			s.add(strings.Fields(line))
		}
	}
	return s
}

func (s *sockets) add(cells []string) {
	if len(cells) <= inodeColumn {
		return
	}
	address, portDigits, _ := strings.Cut(cells[addressColumn], ":")
	port, err := strconv.ParseUint(portDigits, 16, 16)
	if err != nil {
		return
	}
	switch cells[stateColumn] {
	case stateEstablished:
		s.established[int(port)]++
	case stateListening:
		l := Listener{
			Address: netip.AddrPortFrom(socketAddress(address), uint16(port)),
			socket:  "socket:[" + cells[inodeColumn] + "]",
			user:    cells[userColumn],
		}
		s.listening[int(port)] = append(s.listening[int(port)], l.socket)
		s.listeners = append(s.listeners, l)
	}
}

// socketAddress reads an address that the kernel has printed as 32-bit words in the machine's byte order.
func socketAddress(digits string) netip.Addr {
	raw, _ := hex.DecodeString(digits) // a wrong length gives the zero address
	for i := 0; i+4 <= len(raw); i += 4 {
		binary.NativeEndian.PutUint32(raw[i:], binary.BigEndian.Uint32(raw[i:]))
	}
	address, _ := netip.AddrFromSlice(raw)
	return address.Unmap()
}
