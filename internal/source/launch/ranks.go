package launch

import (
	"slices"
	"strconv"
	"strings"
)

// Serving says whether a process has a metrics page that counts requests of its own.
type Serving int

const (
	// Unknown is for a command that says nothing either way.
	Unknown Serving = iota
	// Serves is for a leader, or a rank that takes its own requests.
	Serves
	// Perhaps is for one that must be asked.
	Perhaps
	// Worker is for a node of a server whose leader counts the requests. It has no page, or one that repeats the leader's.
	Worker
)

// Serving tells a multi-node server's workers from the processes that serve.
func (c Call) Serving(e *Engine) Serving {
	if e.serving != nil {
		if serving := e.serving(c); serving != Unknown {
			return serving
		}
	}
	// The leader may start anything on such a node, even a server.
	joinsRay := (c.runs("ray") && hasFlag(c.others, "--address")) || hasFlag(c.others, "--ray-address")
	awaitsLeader := !c.NamesEngine() && (c.runs("sshd") || c.runs("rpc-server")) // for mpirun, and for llama.cpp
	mayLead := c.NamesEngine() && c.rank == "0"
	if (joinsRay && !mayLead) || awaitsLeader {
		return Perhaps
	}
	return Unknown
}

func (c Call) runs(program string) bool {
	return slices.ContainsFunc(c.others, func(word string) bool { return baseName(word) == program })
}

const (
	headless    = "--headless"
	nodeRank    = "--node-rank"
	portPerRank = "--data-parallel-multi-port-external-lb"
)

func vllmServing(c Call) Serving {
	// A script that leader and workers share starts the engine in each branch, or adds the flag on a condition.
	alwaysHeadless := slices.Contains(c.Args, headless) && c.starts <= 1 && !slices.Contains(c.assigned, headless)
	mentionsHeadless := slices.ContainsFunc(c.others, func(word string) bool { return strings.Contains(word, headless) })
	hasOwnAPI := c.has(portPerRank, "--data-parallel-hybrid-lb", "--data-parallel-external-lb", "--data-parallel-rank")
	switch {
	case alwaysHeadless:
		return Worker
	case mentionsHeadless && c.rank == "0":
		return Serves
	case mentionsHeadless:
		return Perhaps
	case hasOwnAPI:
		return Serves
	case c.number(nodeRank, "-r") > 0:
		return Perhaps
	}
	return Unknown
}

var sglangGroupFlags = []string{"--dp-size", "--data-parallel-size", "--dp"}

// sglangServing knows that every node has a page, with the series of its own ranks.
// Tensor and pipeline ranks repeat the requests of their data-parallel group, so only a node that starts a group counts.
func sglangServing(c Call) Serving {
	if !c.has(nodeRank) {
		return Unknown
	}
	rank, err := strconv.Atoi(c.Option(nodeRank))
	if err != nil || c.starts > 1 {
		rank, err = strconv.Atoi(c.rank)
	}
	if err != nil {
		return Unknown
	}
	groups := c.number(sglangGroupFlags...)
	stages := max(c.number("--pp-size", "--pipeline-parallel-size", "--pp"), 1)
	startsGroup := groups > 1
	if nodes := c.number("--nnodes"); nodes > 0 {
		nodesPerStage := max(nodes/stages, 1)
		startsGroup = startsGroup && rank < nodesPerStage && rank*groups%nodesPerStage == 0
	}
	if rank == 0 || (startsGroup && c.has("--enable-metrics")) {
		return Serves
	}
	return Worker
}

// metricsOptional is for a router whose page is off, on loopback or behind a token unless it is told otherwise.
func metricsOptional(Call) Serving { return Perhaps }

// HasPortPerRank reports whether each of vLLM's data-parallel ranks serves a port, counted up from the given one.
func (c Call) HasPortPerRank() bool { return c.has(portPerRank) }

// RankPorts lists those ports. Where a script computes how many there are, they go on for as long as isOpen says.
func (c Call) RankPorts(first int, isOpen func(port int) bool) []int {
	const mostRanks, lastPort = 256, 65535
	ranks := c.number("--data-parallel-size-local", "-dpl")
	ports := []int{first}
	for port := first + 1; port <= lastPort && len(ports) < mostRanks; port++ {
		isRank := len(ports) < ranks || (ranks == 0 && isOpen(port))
		if !isRank {
			break
		}
		ports = append(ports, port)
	}
	return ports
}
