// Package fakesmi is a stand-in for nvidia-smi, for tests. It is the test binary itself, run under that name.
package fakesmi

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Driver is how the stand-in answers.
type Driver struct {
	Help  string
	Cards []Card
	XML   string
	Apps  string // rows of --query-compute-apps

	Refuses      string // a field that the help lists and a query does not accept
	Failure      string // all that any run prints, with ExitCode
	ExitCode     int
	HangsOn      string // runs whose arguments contain this never answer; "-" is in all
	SilentLoop   bool   // as if its output were buffered
	Lost         []int  // indices of Cards
	LostFailsAll bool   // no row is printed while a lost card is among those asked for
}

// nvidia-smi's exit codes.
const (
	exitBadArguments = 2
	exitLost         = 15
)

// Card holds the cells of --query-gpu by field, without units.
type Card map[string]string

// UUID is that of a synthetic card.
func UUID(index int) string { return fmt.Sprintf("GPU-5e571c00-0000-4000-8000-%012d", index) }

// Synthetic returns a driver with made-up cards. Card i is 50+i percent busy, at bus 9A+i.
func Synthetic(cards int) Driver {
	d := Driver{XML: "<nvidia_smi_log>"}
	for i := range cards {
		d.Cards = append(d.Cards, Card{
			"uuid": UUID(i), "index": strconv.Itoa(i), "name": "Synthetic GPU", "driver_version": "1.0",
			"pci.bus_id":      fmt.Sprintf("00000000:%02X:00.0", 0x9a+i),
			"utilization.gpu": strconv.Itoa(50 + i), "utilization.memory": "20", "memory.used": "1024", "memory.total": "4096",
			"temperature.gpu": "60", "temperature.memory": "N/A", "power.draw": "250.50", "enforced.power.limit": "[N/A]",
			"clocks_throttle_reasons.active": "0x0000000000000044", "gpu_recovery_action": "None",
		})
		d.XML += "<gpu><uuid>" + UUID(i) + "</uuid><temperature><gpu_temp_slow_threshold>90 C</gpu_temp_slow_threshold></temperature></gpu>"
	}
	d.XML += "</nvidia_smi_log>"
	d.Help = HelpFor(d.Cards[0])
	return d
}

// HelpFor lists a card's fields as --help-query-gpu does.
func HelpFor(c Card) string {
	return `"` + strings.Join(slices.Sorted(maps.Keys(c)), "\"\n\n\"") + "\"\n"
}

// cell finds a field under any of the names that the help gives it.
func (d Driver) cell(c Card, field string) (string, bool) {
	for line := range strings.Lines(d.Help) {
		namesField := strings.HasPrefix(line, `"`) && strings.Contains(line, `"`+field+`"`)
		if !namesField || field == d.Refuses {
			continue
		}
		for name := range strings.SplitSeq(line, `"`) {
			if cell, ok := c[name]; ok {
				return cell, true
			}
		}
	}
	return "", false
}

// report prints a line for each card that is asked for, and returns the exit code.
func (d Driver) report(only string, line func(Card) string) (text string, code int) {
	var rows, errors string
	for i, c := range d.Cards {
		switch {
		case only != "" && !strings.Contains(only, c["uuid"]):
		case slices.Contains(d.Lost, i):
			errors += "Unable to determine the device handle for GPU" + c["pci.bus_id"][4:] + ": Unknown Error\n"
			code = exitLost
		default:
			rows += line(c) + "\n"
		}
	}
	if code != 0 && d.LostFailsAll {
		rows = ""
	}
	return errors + rows, code
}

func (d Driver) query(fields []string, only string) (text string, code int) {
	for _, field := range fields {
		if _, ok := d.cell(d.Cards[0], field); !ok {
			return fmt.Sprintf("Field %q is not a valid field to query.\n\n", field), exitBadArguments
		}
	}
	return d.report(only, func(c Card) string {
		cells := make([]string, len(fields))
		for i, field := range fields {
			cells[i], _ = d.cell(c, field)
		}
		return strings.Join(cells, ", ")
	})
}

func (d Driver) answer(args []string) (text string, code int) {
	fields, isQuery := strings.CutPrefix(args[0], "--query-gpu=")
	switch {
	case d.Failure != "":
		return d.Failure + "\n", d.ExitCode
	case isQuery:
		return d.query(strings.Split(fields, ","), option(args, "-i"))
	case args[0] == "--help-query-gpu":
		return d.Help, 0
	case args[0] == "--query-compute-apps=gpu_uuid,pid,used_gpu_memory":
		return d.Apps, 0
	case args[0] == "-q" && slices.Contains(args, "-x"):
		return d.XML, 0
	case args[0] == "-L":
		d.LostFailsAll = false
		return d.report("", func(c Card) string { return fmt.Sprintf("GPU %s: %s (UUID: %s)", c["index"], c["name"], c["uuid"]) })
	}
	return "Invalid combination of input arguments.\n", exitBadArguments
}

func option(args []string, name string) string {
	if i := slices.Index(args, name); i >= 0 && i+1 < len(args) {
		return args[i+1]
	}
	return ""
}
