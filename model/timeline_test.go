package model_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/llmtop/llmtop/model"
)

// TestTimelines runs testdata/timelines, whose pages are synthetic. Their commands are:
//
//	case NAME                   starts a test
//	serve HOST[/PATH] [STATUS]  answers with the indented lines that follow
//	refuse HOST                 refuses connections
//	scrape N [SPACING]          scrapes every host N times, each a second after the last
//	wait DURATION               lets time pass
//	ask KEY=VALUE...            sets window, rate_window, percentiles, or from (so long ago)
//	expect SUBJECT WORD...      see rig.expect
//	asked HOST/PATH N           checks how often a path was requested
//
// In a page, 100+5/s is 100 when served and grows by 5 a second. The line
// `histogram NAME{LABELS} sum=1.5 0.1=2 +Inf=0` is one that gains so much each second, bucket by bucket.
func TestTimelines(t *testing.T) {
	files, _ := filepath.Glob("testdata/timelines/*.txt")
	if len(files) == 0 {
		t.Fatal("no timelines")
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, block := range strings.Split(string(text), "\ncase ")[1:] {
			name, script, _ := strings.Cut(block, "\n")
			t.Run(filepath.Base(file)+"/"+name, func(t *testing.T) { runTimeline(t, script) })
		}
	}
}

var (
	servedHost = regexp.MustCompile(`(?m)^(?:serve|refuse) (\w+)`)
	command    = regexp.MustCompile(`(?m)^([a-z].*)\n((?:  .*\n)*)`)
	growing    = regexp.MustCompile(`([\d.]+)\+([\d.]+)/s`)
	shorthand  = regexp.MustCompile(`(?m)^  histogram ([\w:]+)\{(.*)\} sum=(\S+) (.*)$`)
)

func runTimeline(t *testing.T, script string, files ...model.EngineFile) {
	var hosts []string
	for _, match := range servedHost.FindAllStringSubmatch(script, -1) {
		if !slices.Contains(hosts, match[1]) {
			hosts = append(hosts, match[1])
		}
	}
	r := newRig(t, hosts, files...)
	checks := 0
	for _, match := range command.FindAllStringSubmatch(script+"\n", -1) {
		words := strings.Fields(match[1])
		switch words[0] {
		case "serve":
			since, page := r.now, strings.ReplaceAll("\n"+shorthand.ReplaceAllStringFunc(match[2], expandHistogram), "\n  ", "\n")
			r.serve(words[1], int(number(append(words, "200")[2])), func() string { return grown(page, r.now.Sub(since)) })
		case "refuse":
			r.refuse(words[1])
		case "scrape":
			for range int(number(words[1])) {
				r.scrapeAt(r.now.Add(duration(append(words, "1s")[2])))
			}
		case "wait":
			r.now = r.now.Add(duration(words[1]))
		case "ask":
			setQuestion(&r.question, r.now, words[1:])
		case "expect":
			checks++
			if err := r.expect(words[1], words[2:]...); err != nil {
				t.Errorf("check %d:\n%v", checks, err)
			}
		case "asked":
			if checks++; r.asked[words[1]] != int(number(words[2])) {
				t.Errorf("check %d: %s was asked for %d times, want %s", checks, words[1], r.asked[words[1]], words[2])
			}
		default:
			t.Fatalf("unknown command %q", match[1])
		}
	}
	if checks == 0 {
		t.Error("the case checks nothing")
	}
}

func setQuestion(q *model.Question, now time.Time, settings []string) {
	for _, setting := range settings {
		switch key, value, _ := strings.Cut(setting, "="); key {
		case "window":
			q.Window = duration(value)
		case "from":
			q.From = now.Add(-duration(value))
		case "rate_window":
			q.RateWindow = duration(value)
		default:
			q.Percentiles = model.Percentiles(value)
		}
	}
}

func expandHistogram(line string) string {
	m := shorthand.FindStringSubmatch(line)
	name, labels := m[1], m[2]
	var lines []string
	total := 0.0
	for _, bucket := range strings.Fields(m[4]) {
		bound, gain, _ := strings.Cut(bucket, "=")
		total += number(gain)
		lines = append(lines, fmt.Sprintf("%s_bucket{le=%q,%s} 0+%g/s", name, bound, labels, total))
	}
	return strings.Join(lines, "\n") + fmt.Sprintf("\n%s_sum{%s} 0+%s/s\n%[1]s_count{%[2]s} 0+%[4]g/s", name, labels, m[3], total)
}

func grown(page string, age time.Duration) string {
	return growing.ReplaceAllStringFunc(page, func(text string) string {
		m := growing.FindStringSubmatch(text)
		return strconv.FormatFloat(math.Round((number(m[1])+number(m[2])*age.Seconds())*1e9)/1e9, 'f', -1, 64)
	})
}

func number(text string) float64 {
	v, err := strconv.ParseFloat(text, 64)
	if err != nil {
		panic(err)
	}
	return v
}

func duration(text string) time.Duration {
	if text == "all" {
		return model.AllTime
	}
	d, err := time.ParseDuration(text)
	if err != nil {
		panic(err)
	}
	return d
}
