// Package launch knows how each engine is started: its programs, its images, and how it is told its port.
// The search of this machine and the search of a cluster read the same table, in engines.go.
package launch

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Engine is one row of the table. Its ports are those of its metrics.
type Engine struct {
	Name string

	program    *regexp.Regexp // the command of the process that holds the port
	plainWord  bool           // the program's name could as well be a folder or a flag's value
	entrypoint *regexp.Regexp // other commands that mark a container as the engine's, such as a launcher
	image      *regexp.Regexp // without tag or digest

	PortFlags      []string
	PortVariable   string
	Port           int  // the default, or 0 if it has none
	containerPort  int  // the default in a container, where that differs
	OwnMetricsPort bool // the port of its API has no metrics
}

// command matches whole words at the start of a command line.
func command(pattern string) *regexp.Regexp { return regexp.MustCompile(`^(` + pattern + `)( |$)`) }

func image(pattern string) *regexp.Regexp { return regexp.MustCompile(pattern) }

func matches(pattern *regexp.Regexp, text string) bool {
	return pattern != nil && pattern.MatchString(text)
}

// ContainerPort is the engine's default port in a container.
func (e *Engine) ContainerPort() int { return cmp.Or(e.containerPort, e.Port) }

// DefaultPorts lists the ports that engines take outside a container.
func DefaultPorts() []int {
	var ports []int
	for _, e := range engines {
		if e.Port != 0 && !slices.Contains(ports, e.Port) {
			ports = append(ports, e.Port)
		}
	}
	return ports
}

func find(isIt func(*Engine) bool) *Engine {
	if i := slices.IndexFunc(engines, isIt); i >= 0 {
		return engines[i]
	}
	return nil
}

// OfProcess returns the engine that a process is, or nil. One that only mentions an engine, as `ssh gpu1 vllm serve` does, is none.
func OfProcess(args []string) *Engine {
	line := Command(args)
	return find(func(e *Engine) bool { return matches(e.program, line) })
}

var (
	tagAndDigest = regexp.MustCompile(`(:[^/:@]*)?(@.*)?$`)
	// Images such as vllm-router are named after the engine that they stand beside.
	companionImage = regexp.MustCompile(`(operator|controller|router|proxy|benchmark)[^/]*$`)
)

// OfContainer returns the engine that a container runs, or nil. The command counts before the image, which can hold several.
// It may be a shell script, so an engine can start at any of its words.
func OfContainer(imageName string, words []string) *Engine {
	own := Command(words)
	var starts []string
	for i := range words {
		starts = append(starts, firstWords(words[i:]))
	}
	byCommand := find(func(e *Engine) bool {
		if e.plainWord {
			return matches(e.program, own)
		}
		return slices.ContainsFunc(starts, func(line string) bool { return matches(e.program, line) || matches(e.entrypoint, line) })
	})
	name := tagAndDigest.ReplaceAllString(strings.ToLower(imageName), "")
	if byCommand != nil || companionImage.MatchString(name) {
		return byCommand
	}
	return find(func(e *Engine) bool { return matches(e.image, name) })
}

var python = regexp.MustCompile(`^[Pp]ython[\d.]*t?$`)

// Command returns the name of a program, or of the script or module that Python runs, and its first two arguments.
func Command(args []string) string {
	if len(args) > 0 && python.MatchString(path.Base(args[0])) {
		args = afterPythonOptions(args[1:])
	}
	return firstWords(args)
}

func afterPythonOptions(args []string) []string {
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		takesValue := args[0] == "-X" || args[0] == "-W"
		if takesValue && len(args) > 1 {
			args = args[1:]
		}
		args = args[1:]
	}
	return args
}

func firstWords(args []string) string {
	if len(args) == 0 {
		return ""
	}
	program := args[0][strings.LastIndex(args[0], "/")+1:]
	return program + " " + strings.Join(args[1:min(len(args), 3)], " ")
}

// Flag returns the value last given to a flag with one of some names, as in `--port 80` or `--port=80`, or "".
func Flag(args []string, names ...string) string {
	var value string
	for i, arg := range args {
		name, joined, isJoined := strings.Cut(arg, "=")
		if !slices.Contains(names, name) {
			continue
		}
		if isJoined {
			value = joined
		} else if i+1 < len(args) {
			value = args[i+1]
		}
	}
	return value
}

// PortIn reads a port that stands alone or ends an address, as in 80, :80 or http://0.0.0.0:80/.
func PortIn(text string) (port int, ok bool) {
	digits := strings.TrimSuffix(text[strings.LastIndex(text, ":")+1:], "/")
	number, err := strconv.ParseUint(digits, 10, 16)
	if err != nil {
		return 0, false
	}
	return int(number), true
}
