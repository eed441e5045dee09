package ui

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/llmtop/llmtop/model"
)

// cards is a dcgm-exporter, one of whose cards has fallen off the bus. Above 16 they are on many machines.
func cards(host string, count, sick int) server {
	return server{name: host + ":9400", host: host, size: 1, bare: true, more: func(add adder, _ func(string, float64), work float64) {
		for i := range count {
			name, index, xid := host, i, 0.0
			if count > 16 {
				name, index = fmt.Sprint(host, i/8), i%8
			}
			if i == sick {
				xid = 79
			}
			for _, series := range []struct {
				name  string
				value float64
			}{
				{"GPU_UTIL", math.Round(70 + 20*math.Sin(work/30+float64(i)))}, {"GPU_TEMP", float64(60 + i%9)}, {"SLOWDOWN_TEMP", 87}, {"SHUTDOWN_TEMP", 92},
				{"POWER_USAGE", 410}, {"FB_USED", 72000}, {"FB_FREE", 9000}, {"SM_CLOCK", 1980}, {"CLOCKS_EVENT_REASONS", 4},
				{"ECC_DBE_VOL_TOTAL", 0}, {"XID_ERRORS", xid},
			} {
				add("DCGM_FI_DEV_"+series.name, series.value,
					labels("gpu", fmt.Sprint(index), "UUID", fmt.Sprint("GPU-", host, i), "modelName", "NVIDIA H100 80GB HBM3", "Hostname", name)...)
			}
		}
	}}
}

func machine(host string) server {
	return server{name: host + ":9100", host: host, size: 1, bare: true, more: func(add adder, _ func(string, float64), work float64) {
		add("node_cpu_seconds_total", 6*work, labels("mode", "user")...)
		add("node_cpu_count", 32)
		add("node_memory_MemTotal_bytes", 256<<30)
		add("node_memory_AnonPages_bytes", 40<<30)
		add("node_network_receive_bytes_total", 1e6*work, labels("device", "eth0")...)
		add("node_netstat_Tcp_CurrEstab", 57)
	}}
}

var equippedFleet = []server{
	{name: "qwen-1", host: "n1", model: "Qwen3-32B", size: 20},
	{name: "qwen-2", host: "n2", model: "Qwen3-32B", size: 24},
	{name: "qwen-3", host: "n2", model: "Qwen3-32B", size: 9},
	cards("n1", 8, 5), cards("n2", 4, -1), machine("n1"), machine("n2"),
}

func TestWithNoDevicesThereAreNoSuchViews(t *testing.T) {
	d := start(t, watching(t, time.Minute, richFleet...), 160, 45)
	d.wantNo("GPU", "Host")
	d.keys("4")
	d.want("no GPU source", "Replicas")
}

func TestSickCardsComeFirstUntilAnotherOrderIsChosen(t *testing.T) {
	d := start(t, watching(t, 5*time.Second, equippedFleet...), 120, 30)
	d.want("card 5 on n1, Xid 79")
	d.keys("4")
	d.want("✕ n1/5  lost")
	d.clickOn("TEMP")
	d.want("● n1/7  healthy")
	d.keys("/qwen-3", "enter")
	d.want("● n2/3  healthy", "shared")
	d.keys("esc", "a", "enter")
	d.want("All cards", "worst")
	d.keys("a", "enter")
	d.want("fleet › qwen-1")
}

func TestSharedCardsAreCalledSo(t *testing.T) {
	d := start(t, watching(t, 5*time.Second, equippedFleet...), 80, 24)
	d.keys("j", "enter")
	d.want("power, shared")
	d.keys("4")
	d.want("shared Other instances", "n2/3")
	d.wantNo("n1/")
}

func TestOneSickCardShowsAmongThousands(t *testing.T) {
	d := start(t, watching(t, 0, cards("big", 1500, 1203)), 80, 24)
	d.want("▪✕▪", "worst of", "big150/3")
}

func TestExportersAloneOpenOnTheirView(t *testing.T) {
	d := start(t, watching(t, 5*time.Second, machine("n1")), 80, 24)
	d.want("CPU cores")
	d = start(t, watching(t, 5*time.Second, machine("n1"), cards("n1", 2, -1)), 80, 24)
	d.want("Cards")
	d.keys("7j", "enter")
	d.want("Series of n1:9400", "DCGM_FI_DEV_GPU_UTIL")
	d.keys("esc")
	d.want("Targets")
}

func TestALoneInstanceKeepsItsScreenBesideExporters(t *testing.T) {
	broken := machine("n1")
	broken.fails = model.Down
	d := start(t, watching(t, time.Minute, equippedFleet[0], cards("n1", 2, -1), broken), 80, 24)
	d.want("http://qwen-1:8000", "n1:9100 down: connection refused", " busy")
	d.keys("7", "right")
	d.want("DCGM_FI_DEV_GPU_UTIL")
}

func TestCardsOfASilentExporterKeepTheirRowsAndCharts(t *testing.T) {
	silent := cards("n2", 4, -1)
	silent.fails = model.Down
	d := start(t, watching(t, fullCharts, cards("n1", 8, -1), silent), 80, 24)
	d.want("✕ n2:9400 down", "○ n2/0  down: connection refused", "╭ Utilisation", "⣿")
	d.send(tea.MouseClickMsg{Button: tea.MouseLeft, X: len("| n1 --"), Y: d.view().(*deviceView).cards.band.top + 1})
	d.want("● n1/2  healthy")
}

func TestOnlyTheSelectedCardIsReadInFull(t *testing.T) {
	d := start(t, watching(t, 0, cards("big", 512, 300)), 160, 45)
	ecc := d.column("gpu_ecc_single_aggregate")
	if slices.Contains(d.feed.question.Columns, ecc) || !slices.Contains(d.feed.request.device.Columns, ecc) || len(d.feed.device.GPUs) != 1 {
		t.Errorf("asked %v of all, and %v of %d", d.feed.question.Columns, d.feed.request.device.Columns, len(d.feed.device.GPUs))
	}
}

func BenchmarkKeyWith1500Cards(b *testing.B) {
	d := start(b, watching(b, 10*time.Second, cards("big", 1500, 300)), 160, 45)
	d.feed.busy = true
	for b.Loop() {
		d.keys("j")
	}
}

func TestTheStartingOrderAndFilterReachTheDevicesThatTheyAreAbout(t *testing.T) {
	options := watching(t, 5*time.Second, equippedFleet...)
	options.Sort, _ = options.Catalog.Order("gpu_temperature_celsius")
	d := start(t, options, 120, 30)
	d.keys("4")
	d.want("▼TEMP", "● n1/7  healthy")
	for text, want := range map[string]int{"gpu_temperature_celsius>65": 2, "waiting>0": 12, "qwen-3": 4, "qwen3-32b": 12} {
		options.Filter, _ = options.Catalog.Filter(text)
		d = start(t, options, 120, 30)
		if d.keys("4"); len(d.view().(*deviceView).list.rows) != want {
			t.Errorf("%s does not leave %d cards in\n%s", text, want, d.screen())
		}
	}
}
