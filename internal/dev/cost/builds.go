//go:build linux

package main

import (
	"fmt"
	"path/filepath"

	"github.com/llmtop/llmtop/internal/dev/rig"
)

// A build is an llmtop binary that is measured.
type build struct {
	name     string // heads its column
	agent    string // the servers count pages by it
	workshop *rig.Workshop
}

// builds lists this build, and then the one that -against names, if any.
func builds(w *rig.Workshop) []build {
	all := []build{{name: "This build", agent: thisAgent, workshop: w}}
	if *against != "" {
		all = append(all, build{name: filepath.Base(*against), agent: otherAgent, workshop: w.With(*against)})
	}
	return all
}

func (b build) watch(target string) *rig.Terminal {
	return rig.OnTerminal(b.workshop.Llmtop(target, "--header", "User-Agent: "+b.agent))
}

// A figure is one result for one build.
type figure struct {
	name   string
	format string
	value  float64
}

// printFigures prints a row for each figure and a column for each build. Two builds get a third column, of their ratio.
func printFigures(builds []build, byBuild [][]figure) {
	paired := len(builds) == 2
	fmt.Print("| Measure |")
	for _, b := range builds {
		fmt.Printf(" %s |", b.name)
	}
	if paired {
		fmt.Print(" Ratio |")
	}
	fmt.Println()
	for row, first := range byBuild[0] {
		fmt.Printf("| %s |", first.name)
		for _, figures := range byBuild {
			fmt.Printf(" "+first.format+" |", figures[row].value)
		}
		if paired {
			fmt.Printf(" %s |", ratio(first.value, byBuild[1][row].value))
		}
		fmt.Println()
	}
}

func ratio(a, b float64) string {
	if b == 0 {
		return "-"
	}
	return fmt.Sprintf("%.2f×", a/b)
}
