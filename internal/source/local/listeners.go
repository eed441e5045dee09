package local

import (
	"cmp"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/llmtop/llmtop/internal/source/launch"
)

// Listener is a listening TCP socket.
type Listener struct {
	Address netip.AddrPort // in its own network namespace
	Held    bool           // the program is seen to hold it; if not, it only belongs to the same user

	socket, user string
}

// Listeners returns a program's listening sockets, by port and with IPv4 first.
// If its files may not be read, they are all that its user has in its network namespace.
func (c *Census) Listeners(p *Program) []Listener {
	files := map[string]bool{}
	for _, fd := range p.folder.list("fd") {
		if target := p.folder.link("fd/" + fd); target != "" {
			files[target] = true
		}
	}
	users := strings.Fields(after(p.folder.text("status"), "Uid:"))
	var listeners []Listener
	for _, l := range c.socketsAround(p).listeners {
		l.Held = files[l.socket]
		mayBeHeld := len(files) == 0 && slices.Contains(users, l.user)
		if l.Held || mayBeHeld {
			listeners = append(listeners, l)
		}
	}
	slices.SortFunc(listeners, func(a, b Listener) int {
		return cmp.Or(cmp.Compare(a.Address.Port(), b.Address.Port()), a.Address.Compare(b.Address))
	})
	return listeners
}

// socketsAround returns the sockets of a program's network namespace. The kernel is slow to list them, so ours are read once.
func (c *Census) socketsAround(p *Program) sockets {
	if c.sharesOurNetwork(p) {
		return c.ourSockets()
	}
	return readSockets(p.folder)
}

// sharesOurNetwork compares addresses too, since the namespace of another user's process is hidden.
func (c *Census) sharesOurNetwork(p *Program) bool {
	addresses := p.folder.text("net/fib_trie")
	if addresses == "" || addresses != c.root.text("proc/net/fib_trie") {
		return false
	}
	namespace := p.folder.link("ns/net")
	return namespace == "" || namespace == c.root.link("proc/self/ns/net")
}

func (c *Census) ourSockets() sockets {
	if c.ours == nil {
		c.ours = new(readSockets(c.root.sub("proc")))
	}
	return *c.ours
}

// slirpAddress is what a rootless container has. Nothing outside reaches it.
var slirpAddress = netip.MustParseAddr("10.0.2.100")

// Reach returns the address at which llmtop can connect to a listener. For one in a container,
// that is the port that it is published at, or else the container's address.
func (c *Census) Reach(p *Program, l Listener) (netip.AddrPort, bool) {
	port := l.Address.Port()
	if slices.Contains(c.ourSockets().listening[int(port)], l.socket) {
		return l.Address, true
	}
	addresses := slices.DeleteFunc(ownAddresses(p.folder), func(a netip.Addr) bool {
		listensOnIt := a == l.Address.Addr() || l.Address.Addr().IsUnspecified()
		return a.IsLoopback() || !listensOnIt
	})
	if len(addresses) == 0 {
		return netip.AddrPort{}, false
	}
	for _, proxy := range c.table.oldestFirst() {
		if proxy.name != "docker-proxy" {
			continue
		}
		outer, inner := published(c.programs[proxy.pid].Args)
		if inner.Port() == port && slices.Contains(addresses, inner.Addr()) {
			return outer, true
		}
	}
	if addresses[0] == slirpAddress { // the relay does not show its ports, but mostly they are the same on both sides
		isPublished := len(c.ourSockets().listening[int(port)]) > 0
		return netip.AddrPortFrom(netip.IPv4Unspecified(), port), isPublished
	}
	return netip.AddrPortFrom(addresses[0], port), true
}

var localRoute = regexp.MustCompile(`-- (\S+)\s+(?:/\d+ \w+ \w+\s+)*/32 host LOCAL`)

// ownAddresses returns the IPv4 addresses of a process's network namespace.
func ownAddresses(folder tree) []netip.Addr {
	var addresses []netip.Addr
	for _, match := range localRoute.FindAllStringSubmatch(folder.text("net/fib_trie"), -1) {
		if address, err := netip.ParseAddr(match[1]); err == nil {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

// published reads docker-proxy's arguments. Both ports are 0 if it relays no TCP.
func published(args []string) (outer, inner netip.AddrPort) {
	end := func(side string) netip.AddrPort {
		address, _ := netip.ParseAddr(cmp.Or(launch.Flag(args, "-"+side+"-ip"), "0.0.0.0"))
		port, _ := strconv.ParseUint(launch.Flag(args, "-"+side+"-port"), 10, 16)
		return netip.AddrPortFrom(address, uint16(port))
	}
	if launch.Flag(args, "-proto") != "tcp" {
		return outer, inner
	}
	return end("host"), end("container")
}
