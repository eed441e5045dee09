package local

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// process is what /proc/PID/stat says.
type process struct {
	pid, parent int
	name        string
	started     float64 // ticks since boot; with the pid, it identifies the process
	cpuSeconds  float64
}

// The columns of /proc/PID/stat, counted from the one after the name.
const (
	statState      = 0
	statParent     = 1
	statUserTime   = 11
	statSystemTime = 12
	statStarted    = 19
)

// readProcess reports false for a process that has ended.
func readProcess(root tree, pid int) (process, bool) {
	text := root.process(pid).text("stat")
	// The name may itself hold spaces and brackets.
	open := strings.Index(text, "(")
	end := strings.LastIndex(text, ")")
	if open < 0 || end < open {
		return process{}, false
	}
	cells := strings.Fields(text[end+1:])
	const zombie = "Z"
	if len(cells) <= statStarted || cells[statState] == zombie {
		return process{}, false
	}
	parent, err := strconv.Atoi(cells[statParent])
	p := process{
		pid:        pid,
		parent:     parent,
		name:       text[open+1 : end],
		started:    number(cells[statStarted]),
		cpuSeconds: (number(cells[statUserTime]) + number(cells[statSystemTime])) / ticksPerSecond,
	}
	return p, err == nil && known(p.started) && known(p.cpuSeconds)
}

// again reads a process anew, and reports false if it has ended, even if another has its pid.
func (p process) again(root tree) (process, bool) {
	now, ok := readProcess(root, p.pid)
	return now, ok && now.started == p.started
}

func byAge(a, b process) int {
	return cmp.Or(cmp.Compare(a.started, b.started), cmp.Compare(a.pid, b.pid))
}

// processTable holds every process as it was first seen.
type processTable map[int]process

// update lists /proc, and reads only the processes that are new.
func (t processTable) update(root tree) {
	present := map[int]bool{}
	for _, name := range root.list("proc") {
		pid, err := strconv.Atoi(name)
		if err != nil {
			continue
		}
		present[pid] = true
		if _, seen := t[pid]; seen {
			continue
		}
		if p, ok := readProcess(root, pid); ok {
			t[pid] = p
		}
	}
	maps.DeleteFunc(t, func(pid int, _ process) bool { return !present[pid] })
}

func (t processTable) oldestFirst() []process { return slices.SortedFunc(maps.Values(t), byAge) }

// family returns some processes with all of their descendants.
func (t processTable) family(heads []process) []process {
	children := map[int][]process{}
	for _, p := range t {
		children[p.parent] = append(children[p.parent], p)
	}
	members := slices.Clone(heads)
	seen := map[int]bool{}
	for _, p := range heads {
		seen[p.pid] = true
	}
	for i := 0; i < len(members); i++ {
		for _, child := range children[members[i].pid] {
			// A child that is older than its parent had an earlier parent with the same pid.
			if !seen[child.pid] && child.started >= members[i].started {
				seen[child.pid] = true
				members = append(members, child)
			}
		}
	}
	return members
}

// allowedCores counts a list such as "0-3,8" in a process's status.
func allowedCores(status string) float64 {
	var cores float64
	for span := range strings.SplitSeq(after(status, "Cpus_allowed_list:"), ",") {
		first, last, _ := strings.Cut(span, "-")
		cores += number(cmp.Or(last, first)) - number(first) + 1
	}
	return cores
}
