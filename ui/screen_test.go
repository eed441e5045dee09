package ui

import (
	"flag"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/themes"
)

var update = flag.Bool("update", false, "rewrite the screens in testdata")

const fullCharts = 340 * time.Second

func TestScreens(t *testing.T) {
	fleet := watching(t, fullCharts, mixedFleet...)
	denied := watching(t, time.Minute, server{name: "gpu1", fails: model.Denied})
	ascii := fleet
	ascii.ASCII = true
	rich := watching(t, fullCharts, richFleet...)
	withObjectives := rich
	withObjectives.Question.Objectives, _ = rich.Catalog.Objectives("ttft=500ms@99%,itl=100ms")
	richASCII := rich
	richASCII.ASCII = true
	equipped := watching(t, fullCharts, equippedFleet...)
	saved := watching(t, 0, server{name: "page", model: "Qwen3-32B", size: 20, more: everything("sql"), saved: true})
	for _, test := range []struct {
		name          string
		options       Options
		width, height int
		keys          []string
	}{
		{"fleet-40x10", fleet, 40, 10, nil},
		{"fleet-80x24", fleet, 80, 24, nil},
		{"fleet-160x45", fleet, 160, 45, nil},
		{"fleet-ascii", ascii, 80, 24, nil},
		{"groups-40x10", byModel(fleet), 40, 10, nil},
		{"groups-80x24", byModel(fleet), 80, 24, nil},
		{"groups-160x45", byModel(fleet), 160, 45, nil},
		{"group-80x24", byModel(fleet), 80, 24, []string{"G", "enter"}},
		{"searching", finding(watching(t, 0), model.Pending, nothingFound), 80, 24, nil},
		{"instance-40x10", fleet, 40, 10, []string{"jjj", "enter"}},
		{"instance-80x24", fleet, 80, 24, []string{"jjj", "enter"}},
		{"instance-slow", fleet, 80, 24, []string{"enter"}},
		{"instance-down", fleet, 80, 24, []string{"j", "enter"}},
		{"llamacpp", watching(t, fullCharts, mixedFleet[5]), 80, 24, nil},
		{"compare", fleet, 80, 24, []string{">>s"}},
		{"latency-40x10", rich, 40, 10, []string{"2"}},
		{"latency-80x24", rich, 80, 24, []string{"2j"}},
		{"latency-160x45", rich, 160, 45, []string{"enter", "2"}},
		{"latency-ascii", richASCII, 80, 24, []string{"2"}},
		{"engine-40x10", rich, 40, 10, []string{"3"}},
		{"engine-80x24", rich, 80, 24, []string{"enter", "3G"}},
		{"engine-160x45", rich, 160, 45, []string{"3"}},
		{"equipped-80x24", equipped, 80, 24, nil},
		{"gpu-40x10", equipped, 40, 10, []string{"4"}},
		{"gpu-80x24", equipped, 80, 24, []string{"4"}},
		{"gpu-160x45", equipped, 160, 45, []string{"4"}},
		{"gpu-card", equipped, 80, 24, []string{"4", "enter"}},
		{"gpu-512", watching(t, 2*time.Second, cards("big", 512, 300)), 80, 24, nil},
		{"host-80x24", equipped, 80, 24, []string{"5"}},
		{"events", fleet, 80, 24, []string{"6"}},
		{"events-40x10", fleet, 40, 10, []string{"6"}},
		{"objectives", withObjectives, 80, 24, []string{"2"}},
		{"rewound", fleet, 80, 24, []string{"[Tx", "right"}},
		{"replay-40x10", replaying(fleet), 40, 10, []string{"n"}},
		{"replay-80x24", replaying(equipped), 80, 24, []string{"]]]]+"}},
		{"raw-40x10", rich, 40, 10, []string{"7", "enter"}},
		{"raw-fleet", fleet, 80, 24, []string{"7jj"}},
		{"raw-search", watching(t, time.Minute, richFleet[0]), 80, 24, []string{"7/ttft", "enter", "j"}},
		{"saved", saved, 80, 24, nil},
		{"saved-latency", saved, 80, 24, []string{"2"}},
		{"ollama", watching(t, fullCharts, ollama), 80, 24, nil},
		{"ollama-fleet", watching(t, fullCharts, ollama, mixedFleet[0]), 80, 24, nil},
		{"tensor", watching(t, fullCharts, tensor), 80, 24, nil},
		{"denied-40x10", denied, 40, 10, nil},
		{"denied-80x24", denied, 80, 24, nil},
	} {
		d := start(t, test.options, test.width, test.height)
		d.keys(test.keys...)
		path := "testdata/" + test.name + ".txt"
		if *update {
			if err := os.WriteFile(path, []byte(d.screen()), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if want, err := os.ReadFile(path); err != nil || d.screen() != string(want) {
			t.Errorf("%s: %v\ngot\n%swant\n%s", path, err, d.screen(), want)
		}
	}
}

func TestEverySizeFillsTheTerminalExactly(t *testing.T) {
	fleet, rich := watching(t, time.Minute, mixedFleet...), watching(t, time.Minute, richFleet...)
	equipped := watching(t, 5*time.Second, equippedFleet...)
	for _, test := range []struct {
		options Options
		keys    []string
	}{
		{byModel(fleet), []string{">s"}}, {byModel(fleet), []string{"enter"}}, {finding(watching(t, 0), model.Down, nothingFound), nil},
		{fleet, nil}, {fleet, []string{"enter"}}, {fleet, []string{"?G"}}, {fleet, []string{"cG"}},
		{fleet, []string{"/waiting>"}}, {watching(t, 0), []string{"jr>", "enter"}},
		{equipped, []string{"4G"}}, {equipped, []string{"4a", "enter", "G"}}, {equipped, []string{"5"}}, {equipped, []string{"7G", "enter"}},
		{replaying(fleet), []string{"]x"}}, {fleet, []string{"N6G"}}, {replaying(watching(t, 0)), []string{"tn@"}},
		{rich, []string{">>sm"}}, {rich, []string{"2G"}}, {rich, []string{"3G"}}, {rich, []string{"7G"}},
		{rich, []string{"enter", "2"}}, {rich, []string{"enter", "3"}}, {rich, []string{"enter", "7G/e"}},
		{fleet, []string{"j", "enter", "2i"}}, {fleet, []string{"j", "enter", "3"}}, {watching(t, 0), []string{"2j3j7j", "enter"}},
	} {
		d := start(t, test.options, 80, 24)
		d.keys(test.keys...)
		for _, width := range []int{1, 2, 3, 4, 5, 7, 8, 9, 12, 19, 20, 21, 39, 59, 60, 78, 140} {
			for height := 1; height <= 22; height++ {
				d.resize(width, height)
				lines := strings.Split(d.View().Content, "\n")
				for _, l := range lines {
					if ansi.StringWidth(l) != width || len(lines) != height {
						t.Fatalf("after %v, %dx%d drew\n%s", test.keys, width, height, d.screen())
					}
				}
			}
		}
	}
}

func TestNoSizeMeans80x24(t *testing.T) {
	options := watching(t, time.Minute, mixedFleet...)
	if got, want := start(t, options, 0, 0).screen(), start(t, options, 80, 24).screen(); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestTheFirstScreenNeedsNoAnswer(t *testing.T) {
	d := newDriver(t, watching(t, 0))
	d.Init()
	d.want("llmtop", "Waiting for the first answers", "q quit")
}

func TestAnIdleServerShowsZeroRatesAndNoLatency(t *testing.T) {
	d := start(t, watching(t, time.Minute, server{name: "gpu1", size: 1, idle: true}), 80, 24)
	d.want(" 0 out", "p50 - ", "count 0", "no data in this range")
}

var styleSequence = regexp.MustCompile("\x1b\\[[0-9;]*m")

// tour calls check with what the dashboard writes in each of its modes.
func tour(d *driver, check func(frame string)) {
	for _, keys := range []string{"", "b", "enter", "enter", "esc", "esc", "bbb", "?", "pgdown", "G", "esc", "c", "esc", "/千é", "esc", "enter", "esc", "G", "enter", "space",
		"2", "3", "G", "7", "G", "i", "esc", "esc", "7", "3", "G", "2", "1", "s", "g", "enter", "3", "G", "7", "G", "i",
		"esc", "esc", "4", "enter", "a", "5", "enter", "6", "G", "enter", "N", "x", "@千é", "enter"} {
		d.keys(keys)
		check(d.View().Content)
	}
}

func TestLabelsCannotBreakTheScreen(t *testing.T) {
	const hostile = "千问\x1b]0;title\a\x1b[2J\r\n\u009b31m\u202e👩‍👩‍👧🇳🇴e\u0301\xff"
	options := watching(t, time.Minute,
		server{name: hostile, model: strings.Repeat(hostile, 50), size: 5, more: everything(hostile)},
		cards(hostile, 12, 1), machine(hostile),
		server{name: "b" + hostile, fails: model.Down})
	for _, options.ASCII = range []bool{false, true} {
		tour(start(t, options, 100, 30), func(frame string) {
			for l := range strings.SplitSeq(styleSequence.ReplaceAllString(frame, ""), "\n") {
				unsafe := func(r rune) bool { return !unicode.IsGraphic(r) || options.ASCII && r > unicode.MaxASCII }
				if strings.ContainsFunc(l, unsafe) || ansi.StringWidth(l) != 100 {
					t.Fatalf("ASCII %v: %q", options.ASCII, l)
				}
			}
		})
	}
}

func TestASCIIHasASignForEveryGlyph(t *testing.T) {
	options := watching(t, fullCharts, slices.Concat(richFleet, mixedFleet[3:], equippedFleet[3:])...)
	options.ASCII = true
	d := start(t, options, 160, 200)
	for _, keys := range []string{"", "2", "3", "4", "5", "6", "7", "1b", "enter", "1Tx", "?"} {
		d.keys(keys)
		known := strings.NewReplacer("? help", "", "? h F1", "", "address?", "")
		if strings.Contains(known.Replace(d.screen()), "?") {
			t.Errorf("got\n%s", d.screen())
		}
	}
}

func TestThemesAndNoColor(t *testing.T) {
	options := watching(t, time.Minute, mixedFleet...)
	var err error
	if options.Themes, err = themes.Load(t.TempDir()); err != nil {
		t.Fatal(err)
	}
	options.Theme = "nord"
	d := start(t, options, 80, 24)
	nord := d.View().Content
	if d.keys("C"); d.View().Content == nord || !strings.Contains(nord, "48;2;46;52;64") {
		t.Error("the theme is not applied")
	}
	d.want("theme solarized")

	options.NoColor = true
	attributesOnly := regexp.MustCompile("\x1b\\[0(;[127])*m")
	tour(start(t, options, 160, 45), func(frame string) {
		if rest := attributesOnly.ReplaceAllString(frame, ""); strings.Contains(rest, "\x1b") {
			t.Fatalf("colour in %q", rest)
		}
	})
}

func BenchmarkKeyWith1000Instances(b *testing.B) {
	d := start(b, watching(b, 10*time.Second, numbered(1000)...), 160, 45)
	for b.Loop() {
		d.keys("r")
	}
}
