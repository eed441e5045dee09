package ui

import (
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/llmtop/llmtop/model"
)

func TestMovingOpeningAndGoingBack(t *testing.T) {
	d := start(t, watching(t, 5*time.Second, numbered(40)...), 80, 24)
	d.keys("kjj")
	d.wantSelected("gpu3")
	d.keys("G")
	d.wantSelected("gpu40")
	d.keys("enter")
	d.want("http://gpu40:8000/metrics", "Qwen3-32B", "Esc back")
	d.keys("esc")
	d.wantSelected("gpu40")
	d.keys("g", "pgdown")
	d.wantNo(" gpu1 ")
	d.keys("q")
	if !d.quit {
		t.Error("q did not quit")
	}
}

func TestSortingAndFilteringDoNotWaitForTheSource(t *testing.T) {
	d := start(t, watching(t, 5*time.Second, numbered(12)...), 80, 24)
	d.feed.busy = true
	d.keys("r")
	d.wantSelected("gpu12")
	d.keys(">>>")
	d.want("▼RUN")
	d.keys("r")
	d.wantSelected("gpu1")
	d.keys("/pu11")
	d.wantSelected("gpu11")
	d.keys("q", "enter")
	d.want("Nothing matches pu11q")
	d.keys("enter", "esc")
	d.wantSelected("gpu1")
}

func TestAFilterAsksForItsFieldsAndExplainsMistakes(t *testing.T) {
	d := start(t, watching(t, 5*time.Second, numbered(12)...), 80, 24)
	d.keys("/wating>0", "enter")
	d.want(`no field is called "wating"`)
	d.keys("esc", "/output_tokens_total>355k", "enter")
	d.wantSelected("gpu12")
	d.want("1 of 12")
}

func TestTheCursorStaysOnItsInstanceWhenRowsMove(t *testing.T) {
	options := watching(t, 5*time.Second, numbered(3)...)
	d := start(t, options, 80, 24)
	d.keys("j")
	storeOf(options).Add(server{name: "a", size: 1}.sample(testEnd.Add(time.Second)))
	d.advance(time.Second)
	d.want("4 total")
	d.wantSelected("gpu2")
}

func TestChoosingColumns(t *testing.T) {
	options := watching(t, 5*time.Second, numbered(2)...)
	for _, name := range []string{"ttft.p99.9", "name", "url", "running", "output_tokens_total"} {
		options.Columns = append(options.Columns, options.Catalog.MustColumn(name))
	}
	d := start(t, options, 42, 24)
	d.want("TTFT99.9", "1 more")
	d.keys("right", "right")
	d.want("RUN", "OUT")
	d.resize(120, 24)
	d.keys("cj", "space", "esc")
	d.want("TTFT99.9", "ENGINE", "vllm")
	d.keys("ca", "esc")
	d.wantNo("TTFT99.9")
}

func TestMouse(t *testing.T) {
	d := start(t, watching(t, 5*time.Second, numbered(20)...), 160, 45)
	d.clickOn("OUT/s")
	d.wantSelected("gpu20")
	d.clickOn("OUT/s")
	d.send(tea.MouseWheelMsg{Button: tea.MouseWheelDown})
	d.wantSelected("gpu4")
	d.clickOn("gpu7")
	d.wantSelected("gpu7")
	d.clickOn("gpu7")
	d.want("fleet › gpu7")
}

func TestPauseFreezesTheFrameAndKeepsKeysWorking(t *testing.T) {
	d := start(t, watching(t, time.Minute, mixedFleet...), 80, 24)
	d.keys("space")
	frame := d.View().Content
	d.advance(2 * time.Second)
	if d.View().Content != frame {
		t.Errorf("the frame changed to\n%s", d.screen())
	}
	d.keys("G", "enter")
	d.want("PAUSED", "03:14:07", "llamacpp")
	d.keys("space")
	d.want("03:14:09")
}

func TestChangingRangeWindowAndInterval(t *testing.T) {
	options := watching(t, time.Minute, mixedFleet...)
	options.Question.Window = 45 * time.Second
	d := start(t, options, 160, 45)
	d.keys("ZW+")
	d.want("range 7d  window 30s  every 2s")
	d.keys("WWW------")
	d.want("window all", "every 100ms", "ms*")
	if got := options.Source.Interval(); got != 100*time.Millisecond || d.wait != got {
		t.Errorf("the source's interval is %s and the dashboard's %s", got, d.wait)
	}
}

func TestTicksAreFasterUntilTheFirstRates(t *testing.T) {
	options := watching(t, 0, mixedFleet[0])
	d := start(t, options, 80, 24)
	first := d.wait
	storeOf(options).Add(mixedFleet[0].sample(testEnd.Add(time.Second)))
	d.advance(time.Second)
	if first >= time.Second || d.wait != time.Second {
		t.Errorf("waited %s, then %s", first, d.wait)
	}
}

func TestOnlyWhatIsShownIsAskedFor(t *testing.T) {
	d := start(t, watching(t, 5*time.Second, numbered(40)...), 80, 24)
	if slices.ContainsFunc(d.feed.question.Columns, func(c model.Column) bool { return c.Field.Name == "e2e" }) {
		t.Error("asked for e2e")
	}
	rows := d.overview().table.area.rows()
	if got := len(d.feed.answers.to.trends.scopes); got != rows {
		t.Errorf("asked for %d trends for %d rows", got, rows)
	}
}

func TestHelpAndDocsCoverEveryKeyAndField(t *testing.T) {
	docs, err := os.ReadFile("../docs/dashboard.md")
	if err != nil {
		t.Fatal(err)
	}
	d := start(t, watching(t, 0, mixedFleet...), 200, 1000)
	d.keys("?")
	for _, field := range d.options.Catalog.Fields() {
		d.want(field.Name)
	}
	for _, group := range d.helpGroups(d.frame()) {
		for _, a := range group.actions {
			help := a.Help()
			d.want(help.Desc)
			if row := "| `" + help.Key + "` | " + help.Desc + " |"; help.Key != "" && !strings.Contains(string(docs), row) {
				t.Errorf("docs/dashboard.md lacks %s", row)
			}
		}
	}
	d.resize(80, 24)
	d.keys("G")
	d.wantNo("Up or down a row")
	d.keys("q")
	d.want("Replicas")
}

func TestEscAndTheKeyAfterItMayArriveAsOne(t *testing.T) {
	d := start(t, watching(t, time.Minute, mixedFleet...), 80, 24)
	d.keys("?")
	d.send(tea.KeyPressMsg{Code: '2', Mod: tea.ModAlt})
	d.want("Time to first token")
	d.wantNo("Help")
}

func TestAnyKeysAndClicksAtAnySizeFillTheTerminal(t *testing.T) {
	keys := strings.Split("1234567jkgGb<>r!csmatT[]{}nN0FzZwWxyi?/@+-千", "")
	keys = append(keys, "enter", "enter", "enter", "esc", "esc", "esc", "space", "tab", "left", "right", "pgdown")
	sizes := [][2]int{{1, 1}, {20, 5}, {40, 10}, {79, 23}, {300, 20}, {3, 50}, {120, 35}}
	fleet := watching(t, 20*time.Second, slices.Concat(equippedFleet[2:], mixedFleet[3:])...)
	for seed, options := range []Options{fleet, replaying(fleet)} {
		d := start(t, options, 80, 24)
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		for range 300 {
			switch size := sizes[random.IntN(len(sizes))]; random.IntN(10) {
			case 0:
				d.resize(size[0], size[1])
			case 1:
				d.clickAt(random.IntN(d.width), random.IntN(d.height))
			default:
				d.keys(keys[random.IntN(len(keys))])
			}
			if !d.fillsTerminal() {
				t.Fatalf("%dx%d drew\n%s", d.width, d.height, d.screen())
			}
		}
	}
}

func TestAStretchedIntervalShowsAndSlowsTheFrames(t *testing.T) {
	d := start(t, watching(t, 3), 80, 24)
	d.options.Source.SetInterval(3 * time.Second)
	d.advance(5 * time.Second)
	d.want("every 3s for 1s")
	if d.wait != 3*time.Second {
		t.Errorf("the next frame is due in %s", d.wait)
	}
}
