package local

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/llmtop/llmtop/internal/source/launch"
)

const (
	// Reading every process in each round would be costly. One is read in its first few rounds, and then once in a turn.
	newRounds     = 3
	roundsPerTurn = 15
	// mostGPUFiles bounds the search for a GPU among a process's files; it is among the first to be opened.
	mostGPUFiles = 1024
)

// computeDevices are opened by CUDA and ROCm, and not by programs that only draw.
var computeDevices = []string{"/dev/nvidia-uvm", "/dev/kfd"}

// Program is a running process, as the search for servers needs it.
type Program struct {
	PID, Parent int
	Args        []string // or its title, if it has renamed itself
	UsesGPU     bool     // as far as its files may be read

	process process
	folder  tree
	since   int // the round in which it was first seen
}

// Census lists this machine's programs again and again, cheaply.
type Census struct {
	root     tree
	round    int
	table    processTable
	programs map[int]*Program
	ours     *sockets // of llmtop's own network namespace, once read in this round
}

// NewCensus returns nil if there is no /proc under root.
func NewCensus(root string) *Census {
	c := &Census{root: tree(cmp.Or(root, "/")), table: processTable{}, programs: map[int]*Program{}}
	if len(c.root.list("proc")) == 0 {
		return nil
	}
	return c
}

// Programs starts a round, and returns what runs now, oldest first.
func (c *Census) Programs() []*Program {
	c.round++
	c.ours = nil
	for pid, p := range c.programs {
		if c.isDue(p) {
			delete(c.table, pid)
		}
	}
	kept := maps.Clone(c.table)
	c.table.update(c.root)
	maps.DeleteFunc(c.programs, func(pid int, _ *Program) bool { return c.table[pid].pid == 0 })
	hasGPU := slices.ContainsFunc(computeDevices, c.root.has)
	var programs []*Program
	for _, p := range c.table.oldestFirst() {
		if _, unchanged := kept[p.pid]; !unchanged {
			c.read(p, hasGPU)
		}
		programs = append(programs, c.programs[p.pid])
	}
	return programs
}

// isDue reports whether a program is to be read again in this round.
func (c *Census) isDue(p *Program) bool {
	isNew := c.round-p.since < newRounds
	hasItsTurn := (p.PID+c.round)%roundsPerTurn == 0
	mayExecServer := launchers.MatchString(p.process.name)
	return isNew || hasItsTurn || mayExecServer
}

func (c *Census) read(p process, hasGPU bool) {
	folder := c.root.process(p.pid)
	program := &Program{PID: p.pid, Parent: p.parent, Args: arguments(folder), process: p, folder: folder, since: c.round}
	if before := c.programs[p.pid]; before != nil && before.process.started == p.started {
		program.since = before.since
	}
	program.UsesGPU = hasGPU && hasGPUOpen(folder)
	c.programs[p.pid] = program
}

func hasGPUOpen(folder tree) bool {
	return slices.ContainsFunc(folder.listSome("fd", mostGPUFiles), func(fd string) bool {
		return slices.Contains(computeDevices, folder.link("fd/"+fd))
	})
}

// Option returns the value that the program was last given for a flag with one of some names, or "".
func (p *Program) Option(names ...string) string { return launch.Flag(p.Args, names...) }

// Getenv returns a variable of the program's environment, or "" if it may not be read.
func (p *Program) Getenv(name string) string {
	for variable := range strings.SplitSeq(p.folder.text("environ"), "\x00") {
		if value, found := strings.CutPrefix(variable, name+"="); found {
			return value
		}
	}
	return ""
}

func arguments(folder tree) []string {
	return strings.FieldsFunc(folder.text("cmdline"), func(r rune) bool { return r == 0 })
}
