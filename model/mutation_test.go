package model_test

import (
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/llmtop/llmtop/model"
)

// timelinePages returns the pages of all the timelines, and so of every engine and exporter.
func timelinePages(t *testing.T) (pages []string) {
	files, _ := filepath.Glob("testdata/timelines/*.txt")
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range command.FindAllStringSubmatch(string(text), -1) {
			if match[2] != "" {
				pages = append(pages, shorthand.ReplaceAllStringFunc(match[2], expandHistogram))
			}
		}
	}
	return pages
}

var (
	lineValue  = regexp.MustCompile(`\S+$`)
	labelValue = regexp.MustCompile(`"[^"]*"`)
)

// spoil drops and repeats lines, and gives others odd values and labels.
func spoil(random *rand.Rand, page string) string {
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	var lines []string
	for line := range strings.SplitSeq(page, "\n") {
		switch random.IntN(25) {
		case 0:
			continue
		case 1:
			lines = append(lines, line)
		case 2:
			line = lineValue.ReplaceAllString(line, pick("NaN", "-1", "+Inf", "0", "1e300", "1e-300", "7", "x"))
		case 3:
			line = labelValue.ReplaceAllString(line, pick(`""`, `"-1"`, `"NaN"`, "\"\x1b[2J\""))
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func TestNoSequenceOfSpoiltPagesGivesAnImpossibleFigure(t *testing.T) {
	t.Parallel()
	pages := timelinePages(t)
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 0))
		hosts := []string{"m_a", "m_b", "m_c"}
		chosen := map[string]string{} // each host's page, which now and then becomes another engine's
		r := newRig(t, hosts)
		if seed%2 == 1 {
			r.question.Window = model.AllTime
		}
		for i := range 12 {
			for _, host := range hosts {
				if chosen[host] == "" || random.IntN(8) == 0 {
					chosen[host] = pages[random.IntN(len(pages))]
				}
				r.servePage(host, spoil(random, grown(chosen[host], time.Duration(i)*time.Second)))
			}
			r.scrapeAt(second(i))
			if seed%3 == 0 {
				r.question.From = origin
			}
			checkFigures(t, seed, r.catalog, r.snapshot())
		}
		for _, line := range r.store.Chart(chartOf(r.now, 12*time.Second, 8, r.catalog.Columns()...)).Lines {
			for _, v := range line.Points {
				if v < 0 || math.IsInf(v, 0) {
					t.Errorf("seed %d: the chart of %s has %g", seed, line.Column.Name(), v)
				}
			}
		}
	}
}

func checkFigures(t *testing.T, seed uint64, catalog *model.Catalog, snap model.Snapshot) {
	all := []model.Figures{snap.Fleet.Figures}
	for _, in := range snap.Instances {
		all = append(all, in.Figures)
		if strings.Contains(in.ID+in.Name+in.Model+in.Cause, "\x1b") {
			t.Errorf("seed %d: %q has a control character", seed, in.ID)
		}
		for _, field := range catalog.Fields() {
			in.Origin(field) // must not panic
		}
	}
	for _, d := range append(snap.GPUs, snap.Hosts...) {
		all = append(all, d.Figures)
	}
	for _, column := range catalog.Columns() {
		for _, figures := range all {
			if v := figures.Value(column); v.Number < 0 || math.IsNaN(v.Number) || math.IsInf(v.Number, 0) {
				t.Errorf("seed %d: %s is %+v", seed, column.Name(), v)
			}
		}
	}
}
