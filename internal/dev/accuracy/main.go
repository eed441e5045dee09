// Command accuracy measures the error of llmtop's percentiles, and prints the tables of docs/percentiles.md.
package main

import (
	"flag"
	"fmt"
	"log"
	"time"

	"github.com/llmtop/llmtop/model"
)

var (
	captures = flag.String("captures", "internal/dev/accuracy/testdata", "the `folder` of recordings and client logs; empty for none")
	windows  = flag.Int("windows", 400, "how many windows to simulate for each case")
	seed     = flag.Uint64("seed", 1, "of the simulation")
)

func main() {
	flag.Parse()
	log.SetFlags(0)
	if flag.NArg() > 0 {
		log.Fatalf("unexpected %q; name a folder with -captures", flag.Arg(0))
	}
	catalog, err := model.NewCatalog()
	if err != nil {
		log.Fatal(err)
	}
	if *captures != "" {
		printRecorded(catalog, "Recorded", reference)
		printRecorded(catalog, "Recorded, held out", heldOut)
	}
	if *windows > 0 {
		printSimulated(catalog, time.Second)
		printSimulated(catalog, 15*time.Second)
	}
}

func printRecorded(catalog *model.Catalog, title string, names []string) {
	fmt.Printf("\n## %s\n\n", title)
	fmt.Println("| Recording | Windows | `prometheus` p50, p90, p99 | `sharp` p50, p90, p99 | Ratio |")
	fmt.Println("| --- | --- | --- | --- | --- |")
	var all []score
	for _, name := range names {
		s, err := scoreRecording(catalog, *captures, name)
		if err != nil {
			log.Fatal(err)
		}
		all = append(all, s)
		fmt.Printf("| `%s` | %d | %v | %v | %.2f |\n", name, s.windows, s.prometheus.over(s.windows), s.sharp.over(s.windows), s.ratio())
	}
	s := meanOf(all)
	fmt.Printf("| Mean | | %v | %v | **%.2f** |\n", s.prometheus.over(s.windows), s.sharp.over(s.windows), s.ratio())
}

func printSimulated(catalog *model.Catalog, interval time.Duration) {
	fmt.Printf("\n## Simulated, a scrape every %v\n\n| Requests/s |", interval)
	for _, l := range latencies {
		fmt.Printf(" %s |", l.name)
	}
	fmt.Print("\n| --- |")
	for range latencies {
		fmt.Print(" --- |")
	}
	for _, rate := range rates {
		fmt.Printf("\n| %g |", rate)
		for _, l := range latencies {
			s := simulation{latency: l, rate: rate, interval: interval}.score(catalog, *windows, *seed)
			fmt.Printf(" %.1f%%, %.1f%%: %.2f |", 100*s.prometheus.over(s.windows).mean(), 100*s.sharp.over(s.windows).mean(), s.ratio())
		}
	}
	fmt.Println()
}
