package local

import (
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	containerPath = regexp.MustCompile(`[0-9a-f]{64}|/lxc[./]`)
	// launchers only start a server. A login, a terminal or a job runner above it makes the cgroup theirs.
	launchers = regexp.MustCompile(
		`^(sh|bash|dash|ash|uv|uvx|conda|timeout|numactl|tini|dumb-init|docker-init|catatonit|.*\.sh|nvidia_entrypoi)$`)
)

// cgroup is where a process's CPU and memory are accounted and limited.
type cgroup struct {
	v1                 bool
	cpu, usage, memory controller
}

// controller is one hierarchy's mount, and a path under it. In version 2 there is only one hierarchy.
type controller struct {
	mount tree
	path  string
}

func (c controller) folder() tree { return c.mount.sub(c.path) }

// least is the tightest of a limit in this folder and those above it; +Inf if there is none.
func (c controller) least(limit func(folder tree) float64) float64 {
	least := math.Inf(1)
	for at := c.path; c.mount != ""; at = path.Dir(at) {
		if value := limit(c.mount.sub(at)); value > 0 {
			least = min(least, value)
		}
		if at == "/" {
			break
		}
	}
	return least
}

func readCgroup(root tree, pid int) cgroup {
	mounts := root.sub("sys/fs/cgroup")
	membership := root.process(pid).text("cgroup")
	found := map[string]controller{}
	for line := range strings.Lines(membership) {
		// A line is ID:CONTROLLERS:PATH. Version 2 names no controllers.
		_, rest, _ := strings.Cut(strings.TrimSpace(line), ":")
		names, groupPath, _ := strings.Cut(rest, ":")
		outsideOurNamespace := strings.Contains(groupPath, "/..")
		if !strings.HasPrefix(groupPath, "/") || outsideOurNamespace {
			continue
		}
		for name := range strings.SplitSeq(names, ",") {
			c := controller{mount: mounts.sub(name), path: groupPath}
			// A container without a cgroup namespace has its own folder mounted in place of the whole hierarchy.
			if !c.mount.has(c.path) && membership == root.text("proc/self/cgroup") {
				c.path = "/"
			}
			found[name] = c
		}
	}
	if memory, v1 := found["memory"]; v1 {
		return cgroup{v1: true, cpu: found["cpu"], usage: found["cpuacct"], memory: memory}
	}
	return cgroup{cpu: found[""], usage: found[""], memory: found[""]}
}

// isUnit reports whether the cgroup is a container or a service, and not a login or the whole machine.
func (g cgroup) isUnit() bool {
	if g.memory.mount == "" || g.usage.mount == "" {
		return false
	}
	if g.memory.path == "/" {
		return g.isContainersRoot()
	}
	return containerPath.MatchString(g.memory.path) || strings.HasSuffix(g.memory.path, ".service")
}

// isContainersRoot tells the root that a container sees from the machine's,
// which alone lacks cgroup.type, and in version 1 alone has a release agent.
func (g cgroup) isContainersRoot() bool {
	if g.memory.mount.has("cgroup.type") {
		return true
	}
	return g.v1 && !g.memory.mount.has("release_agent")
}

// belongsTo reports whether the cgroup is a unit that exists to run a process: its first is that one or its launcher.
func (g cgroup) belongsTo(server process, table processTable) bool {
	if !g.isUnit() || !known(g.cpuSeconds()) {
		return false
	}
	var members []process
	for _, pid := range g.pids() {
		if p, ok := table[pid]; ok {
			members = append(members, p)
		}
	}
	if len(members) == 0 {
		return false
	}
	first := slices.MinFunc(members, byAge)
	ancestor := server
	for depth := 0; ancestor.pid != first.pid; depth++ {
		ancestor = table[ancestor.parent]
		if depth > len(members) || !launchers.MatchString(ancestor.name) {
			return false
		}
	}
	return true
}

func (g cgroup) pids() []int {
	var pids []int
	for word := range strings.FieldsSeq(g.memory.folder().text("cgroup.procs")) {
		if pid, err := strconv.Atoi(word); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

func (g cgroup) cpuSeconds() float64 {
	if g.v1 {
		return g.usage.folder().number("cpuacct.usage") / 1e9
	}
	return number(after(g.usage.folder().text("cpu.stat"), "usage_usec ")) / 1e6
}

func (g cgroup) cpuLimit() float64 {
	return g.cpu.least(func(folder tree) float64 {
		if g.v1 {
			return folder.number("cpu.cfs_quota_us") / folder.number("cpu.cfs_period_us")
		}
		quota, period, _ := strings.Cut(folder.text("cpu.max"), " ")
		return number(quota) / number(period)
	})
}

func (g cgroup) memoryUse() (rss, cache float64) {
	stat := g.memory.folder().text("memory.stat")
	if g.v1 {
		return number(after(stat, "total_rss ")), number(after(stat, "total_cache "))
	}
	return number(after(stat, "anon ")), number(after(stat, "file "))
}

func (g cgroup) memoryLimit() float64 {
	return g.memory.least(func(folder tree) float64 {
		if g.v1 {
			return folder.number("memory.limit_in_bytes")
		}
		return folder.number("memory.max")
	})
}
