// Command headroom estimates capacity from recordings of light traffic, and sets it beside what each server then sustained.
// It prints the tables of docs/capacity.md.
package main

import (
	"fmt"
	"log"
	"os"
	"time"

	"github.com/llmtop/llmtop/model"
)

var intervals = []time.Duration{time.Second, 15 * time.Second}

func main() {
	log.SetFlags(0)
	folders := os.Args[1:]
	if len(folders) == 0 {
		folders = []string{"internal/dev/headroom/testdata/shaping", "internal/dev/headroom/testdata/held-out"}
	}
	catalog, err := model.NewCatalog()
	if err != nil {
		log.Fatal(err)
	}
	for _, folder := range folders {
		trials, err := readTrials(catalog, folder)
		if err != nil {
			log.Fatal(err)
		}
		for _, interval := range intervals {
			fmt.Printf("\n%s, a scrape every %v\n\n", folder, interval)
			fmt.Println("| Recording | Sustained tokens/s | Error | High over low | Range holds it | Limit | Error of the rate within `ttft=1s` |")
			fmt.Println("| --- | --- | --- | --- | --- | --- | --- |")
			for _, t := range trials {
				fmt.Println(t.run(catalog, interval))
			}
		}
	}
}
