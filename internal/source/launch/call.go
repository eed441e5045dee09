package launch

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// Call is how one process or container was started.
type Call struct {
	Args   []string // the engine's own
	Getenv func(name string) string

	// A container's script can do more than its engine's command shows.
	assigned []string // the words that it puts in variables, where flags are often gathered
	others   []string // all of its words
	starts   int      // how many of its commands start the engine
	rank     string   // the pod's place in its group, for a --node-rank that the script computes
}

// Option returns the value last given to a flag with one of some names, or "".
func (c Call) Option(names ...string) string {
	return cmp.Or(Flag(c.Args, names...), Flag(c.assigned, names...))
}

// has reports whether any of some flags is given, with or without a value.
func (c Call) has(names ...string) bool {
	return hasFlag(c.Args, names...) || hasFlag(c.assigned, names...)
}

// number returns 0 unless a flag's value is a whole number.
func (c Call) number(names ...string) int {
	number, _ := strconv.Atoi(c.Option(names...))
	return number
}

// GivenPort reads an engine's port from its flags, or else from its variable.
func (c Call) GivenPort(e *Engine) (port int, given bool) {
	// Each flag is read alone, since in a shell script a short one such as -p may be another program's.
	for _, name := range e.PortFlags {
		if port, ok := PortIn(c.Option(name)); ok {
			return port, true
		}
	}
	if e.PortVariable == "" {
		return 0, false
	}
	return PortIn(c.Getenv(e.PortVariable))
}

// cutFlag splits `--name=value`. vLLM takes _ for - in a flag's name.
func cutFlag(arg string) (name, value string, hasValue bool) {
	name, value, hasValue = strings.Cut(arg, "=")
	return strings.ReplaceAll(name, "_", "-"), value, hasValue
}

func hasFlag(args []string, names ...string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		name, _, _ := cutFlag(arg)
		return slices.Contains(names, name)
	})
}

// Flag returns the value last given to a flag with one of some names, as in `--port 80` or `--port=80`, or "".
func Flag(args []string, names ...string) string {
	var value string
	for i, arg := range args {
		name, joined, isJoined := cutFlag(arg)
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
