package ui

import (
	"strings"
	"testing"
	"time"

	"github.com/llmtop/llmtop/model"
)

func TestEnterNarrowsToAGroupAndEscWidens(t *testing.T) {
	d := start(t, watching(t, fullCharts, mixedFleet...), 100, 30)
	d.keys("b")
	d.want("Replicas by model", "(none)", "✕ Llama-8B")
	d.keys("G", "enter")
	d.want("fleet › model=Qwen3-32B", "3 total", "qwen-3")
	d.wantNo("llama")
	for _, view := range []string{"2", "3", "7", "6"} {
		d.keys(view)
		d.want("fleet › model=Qwen3-32B")
		d.wantNo("llama")
	}
	d.want("restarted")
	d.keys("1j", "enter")
	d.want("fleet › model=Qwen3-32B › qwen-2")
	d.keys("esc")
	d.wantSelected("qwen-2")
	d.keys("/qwen-3", "enter", "esc")
	d.want("qwen-1")
	d.keys("esc")
	d.wantSelected("Qwen3-32B")
	d.keys("7")
	d.want("http://qwen-1:8000")
	d.keys("1g", "enter")
	d.want("fleet › model=(none)", "1 total", "tiny")
	d.keys("enter")
	d.want("fleet › model=(none) › tiny")
}

func TestGroupsSortAndFilter(t *testing.T) {
	d := start(t, byModel(watching(t, time.Minute, mixedFleet...)), 100, 30)
	d.keys(">r")
	d.want("▼TOTAL")
	d.wantSelected("Qwen3-32B")
	d.keys("/state!=up", "enter")
	d.wantSelected("Llama-8B")
	d.keys("esc", "/running>50", "enter", "enter")
	d.want("qwen-1", "qwen-2", "qwen-3")
}

func TestAGroupFollowsItsMembers(t *testing.T) {
	servers := numbered(2)
	d := start(t, byModel(watching(t, time.Minute, servers[0], mixedFleet[5])), 100, 30)
	d.keys("G", "enter")
	d.scrape(model.Up, servers...)
	d.want("2 total", "gpu2")
	d.keys("enter")
	d.scrape(model.Removed, servers[0])
	d.want("gpu1 has left", "fleet › model=Qwen3-32B", "1 total")
	d.keys("6")
	d.want("is no longer among the targets")
	d.keys("1")
	d.scrape(model.Removed, servers[1])
	d.want("model=Qwen3-32B has left", "Replicas by model")
	d.scrape(model.Up, mixedFleet[5])
	d.scrape(model.Pending, server{name: "pod"})
	d.want("1 pending", "no node has a free GPU")
}

func TestLabelsGroupFilterAndShow(t *testing.T) {
	long := strings.Repeat("long", 50)
	d := start(t, watching(t, 5*time.Second,
		server{name: "gpu1", size: 1, labels: map[string]string{"running": "yes", "zone": "east", "x" + long: long}},
		server{name: "gpu2", size: 1, labels: map[string]string{"zone": "west"}}), 100, 30)
	for _, by := range []string{"by model", "by engine", "by host", "by label.running", "by xlong", "by zone", "no groups"} {
		d.keys("b")
		d.want(by)
	}
	d.keys("/zone=west", "enter")
	d.wantSelected("gpu2")
	d.keys("esc", "ca")
	d.clickOn("xlong")
	d.keys("esc", "right", "right", "right", "right", "right", "right", "right", "right")
	d.want("XLONG", "longlong")
}

func TestFindersHaveTheirSay(t *testing.T) {
	d := start(t, finding(watching(t, 5*time.Second, numbered(2)...), model.NoMetrics, "no pod matches"), 80, 24)
	d.want("WARNING", "◆ this machine no-metrics: no pod matches")
	d = start(t, finding(watching(t, 5*time.Second, numbered(1)...), model.Up, "a store did not answer"), 80, 24)
	d.want("◆ this machine a store did not answer")
	d = start(t, finding(watching(t, 0), model.Pending, nothingFound), 40, 10)
	d.want("no server found", "keeps looking")
	d.scrape(model.Up, numbered(2)...)
	d.want("gpu2")
}
