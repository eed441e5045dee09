package discover

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"

	"github.com/llmtop/llmtop/internal/source/local"
)

// role is what a program has to do with serving. Of two that apply, the greater counts.
type role int

const (
	gpuUser      role = iota + 1 // or the parent of one; it may as well be training
	workerParent                 // of an engine's workers, so it embeds that engine
	knownEngine
)

type candidate struct {
	*local.Program
	role   role
	engine *engine // of a knownEngine
}

// survey returns the URLs of the servers that listen now, and words on an engine that cannot be watched.
func survey(census *local.Census) (urls []string, hint string) {
	for _, c := range candidates(census.Programs()) {
		listener, listens := c.choose(census.Listeners(c.Program))
		address, reachable := netip.AddrPort{}, false
		if listens {
			address, reachable = census.Reach(c.Program, listener)
		}
		switch {
		case reachable:
			urls = append(urls, c.url(address))
		case c.role != knownEngine:
		case listens:
			hint = fmt.Sprintf("%s (pid %d) listens only inside its container; have it listen on 0.0.0.0 and publish its port", c.engine.name, c.PID)
		default:
			hint = fmt.Sprintf("%s (pid %d) has no metrics port open yet; wait for it to start, or %s", c.engine.name, c.PID, whatToType)
		}
	}
	return urls, hint
}

// candidates returns the programs that may be servers, in the order given, which has parents first.
func candidates(programs []*local.Program) []candidate {
	all, inEngine := map[int]*candidate{}, map[int]bool{}
	raise := func(c *candidate, r role) {
		if c != nil && !workbench.MatchString(commandOf(c.Args)) {
			c.role = max(c.role, r)
		}
	}
	for _, p := range programs {
		// What an engine starts is internal to it, even a whole llama-server.
		if inEngine[p.Parent] {
			inEngine[p.PID] = true
			continue
		}
		c, command := &candidate{Program: p}, commandOf(p.Args)
		if c.engine = engineOf(command); c.engine != nil {
			c.role, inEngine[p.PID] = knownEngine, true
		} else if workerTitle.MatchString(command) {
			raise(all[p.Parent], workerParent)
			inEngine[p.PID] = true
		} else if p.UsesGPU {
			raise(all[p.Parent], gpuUser)
			if parent := all[p.Parent]; parent == nil || !slices.Equal(parent.Args, p.Args) { // forks are many, and add nothing
				raise(c, gpuUser)
			}
		}
		all[p.PID] = c
	}
	var found []candidate
	for _, p := range programs {
		if c := all[p.PID]; c != nil && c.role != 0 {
			found = append(found, *c)
		}
	}
	return found
}

// choose picks the listener that serves metrics. A request to any other could upset the protocol that it speaks.
func (c candidate) choose(listeners []local.Listener) (local.Listener, bool) {
	flags, variable, usual := portFlag, "", defaultPorts()
	if c.role == knownEngine {
		flags, variable, usual = c.engine.flags, c.engine.variable, []int{c.engine.port}
	}
	port, given := givenPort(c.Program, flags, variable)
	if given {
		usual = []int{port}
	}
	i := slices.IndexFunc(listeners, func(l local.Listener) bool {
		return slices.Contains(usual, int(l.Address.Port())) && (l.Held || c.role != gpuUser)
	})
	switch {
	case i >= 0:
	case given && port == 0 && len(listeners) == 1 && listeners[0].Held: // the kernel chose
		i = 0
	case !given && (c.role == workerParent || c.role == knownEngine && c.Option("--config") != ""):
		i = slices.IndexFunc(listeners, func(l local.Listener) bool { return l.Held && pickedByAPerson(l.Address.Port()) })
	}
	if i < 0 {
		return local.Listener{}, false
	}
	return listeners[i], true
}

// pickedByAPerson leaves out the ports that the kernel hands out, and those at which PyTorch's and vLLM's ranks meet.
func pickedByAPerson(port uint16) bool { return port < 32768 && (port < 29400 || port > 29599) }

func (c candidate) url(address netip.AddrPort) string {
	scheme := "http://"
	if c.Option("--ssl-certfile", "--ssl-cert-file") != "" {
		scheme = "https://"
	}
	port := ":" + strconv.Itoa(int(address.Port()))
	switch address.Addr() {
	case netip.IPv4Unspecified():
		return scheme + "127.0.0.1" + port
	case netip.IPv6Unspecified(): // it may take either kind of address, or only one
		return scheme + "localhost" + port
	}
	return scheme + address.String()
}
