package local

import (
	"regexp"
	"slices"
)

// relays listen on behalf of a server that is elsewhere, so their figures are not the server's.
var relays = regexp.MustCompile(`^(docker-proxy|rootless.*|slirp4netns|pasta.*|conmon|ssh|sshd.*|kubectl|socat|systemd.*)$`)

// owner is the process that serves a port.
type owner struct {
	process
	// innerPort is the port inside the container that it is published from, or 0 if the process listens here.
	innerPort int
}

// findOwner returns the oldest process that holds one of a port's listening sockets, since workers inherit them.
func findOwner(root tree, oldestFirst []process, port int, listeners []string) (owner, bool) {
	for _, p := range oldestFirst {
		if p.name == "docker-proxy" {
			if o, ok := behindProxy(root, oldestFirst, p, port); ok {
				return o, true
			}
		}
		if !relays.MatchString(p.name) && holds(root.process(p.pid), listeners) {
			return owner{process: p}, true
		}
	}
	return owner{}, false
}

func holds(folder tree, sockets []string) bool {
	return slices.ContainsFunc(folder.list("fd"), func(fd string) bool { return slices.Contains(sockets, folder.link("fd/"+fd)) })
}

// behindProxy follows a port that Docker publishes to the container, through files that need no root.
func behindProxy(root tree, oldestFirst []process, proxy process, port int) (owner, bool) {
	outer, inner := published(arguments(root.process(proxy.pid)))
	if int(outer.Port()) != port || inner.Port() == 0 {
		return owner{}, false
	}
	tried := map[string]bool{}
	for _, p := range oldestFirst {
		folder := root.process(p.pid)
		// The first process of each container stands for it.
		group := folder.text("cgroup")
		if !containerPath.MatchString(group) || tried[group] {
			continue
		}
		tried[group] = true
		if slices.Contains(ownAddresses(folder), inner.Addr()) {
			return owner{process: p, innerPort: int(inner.Port())}, true
		}
	}
	return owner{}, false
}
