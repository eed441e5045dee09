// Command incidents plays recordings of known faults to the rules, as if llmtop had scraped every 1, 15 or 30 s,
// or had been started late. It prints the hits, delays and false alarms for docs/findings.md.
package main

import (
	"flag"
	"fmt"
	"log"
	"strings"

	"github.com/llmtop/llmtop/model"
)

var (
	folder  = flag.String("folder", "internal/verdict/diagnose/testdata/incidents", "the `folder` of recordings and their .tsv files")
	only    = flag.String("only", "*", "a `pattern` for the recordings' names")
	verbose = flag.Bool("v", false, "also list each miss, slow finding, repeat and false alarm")
)

func main() {
	flag.Parse()
	log.SetFlags(0)
	if flag.NArg() > 0 {
		log.Fatalf("unexpected %q; name a folder with -folder", flag.Arg(0))
	}
	catalog, err := model.NewCatalog()
	if err != nil {
		log.Fatal(err)
	}
	all, err := load(catalog, *folder, *only)
	if err != nil {
		log.Fatal(err)
	}
	printTotals(printRecordings(catalog, all))
}

// printRecordings returns a total for each view.
func printRecordings(catalog *model.Catalog, all []incident) []score {
	fmt.Print("| Recording |")
	for _, v := range views {
		fmt.Printf(" %s |", v.name)
	}
	fmt.Println("\n| --- |" + strings.Repeat(" --- |", len(views)))
	totals := make([]score, len(views))
	for _, in := range all {
		fmt.Printf("| `%s` |", in.name)
		for i, v := range views {
			s := v.score(catalog, in)
			totals[i].add(s)
			fmt.Printf(" %s |", cell(s))
		}
		fmt.Println()
	}
	return totals
}

// cell gives the longest delay, and whatever went wrong.
func cell(s score) string {
	var parts []string
	if len(s.delays) > 0 {
		parts = append(parts, fmt.Sprintf("%.0f s", s.longest().Seconds()))
	}
	if s.misses > 0 {
		parts = append(parts, fmt.Sprintf("%d of %d missed", s.misses, s.misses+len(s.delays)))
	}
	if s.falseAlarms > 0 {
		parts = append(parts, fmt.Sprintf("%d false", s.falseAlarms))
	}
	if len(parts) == 0 {
		return "quiet"
	}
	return strings.Join(parts, ", ")
}

func printTotals(totals []score) {
	fmt.Println("\n| Scrapes | Found | Missed | Median delay | Longest | Goal | Beyond it | False alarms | Fired twice |")
	fmt.Println("|" + strings.Repeat(" --- |", 9))
	for i, v := range views {
		s := totals[i]
		fmt.Printf("| %s | %d | %d | %.0f s | %.0f s | %.0f s | %d | %d | %d |\n",
			v.name, len(s.delays), s.misses, s.median().Seconds(), s.longest().Seconds(),
			v.goal.Seconds(), s.slow, s.falseAlarms, s.repeats)
	}
	for _, s := range totals {
		if *verbose && len(s.notes) > 0 {
			fmt.Println("\n" + strings.Join(s.notes, "\n"))
		}
	}
}
