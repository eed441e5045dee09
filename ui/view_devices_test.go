package ui

import (
	"slices"
	"testing"
	"time"

	"github.com/llmtop/llmtop/model"
)

func TestWithNoDevicesThereAreNoSuchViews(t *testing.T) {
	d := start(t, watching(t, time.Minute, richFleet...), 160, 45)
	d.want("4 GPU  5 Host (no source)")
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
	d.clickAt(len("| n1 --"), d.tabs.view().(*deviceView).cards.band.top+1)
	d.want("● n1/2  healthy")
}

func TestOnlyTheSelectedCardIsReadInFull(t *testing.T) {
	d := start(t, watching(t, 0, cards("big", 512, 300)), 160, 45)
	ecc := d.options.Catalog.MustColumn("gpu_ecc_single_aggregate")
	if slices.Contains(d.feed.question.Columns, ecc) {
		t.Error("asked every card for its errors")
	}
	if !slices.Contains(d.feed.answers.to.device.Columns, ecc) {
		t.Error("did not ask the selected card for its errors")
	}
	if got := len(d.feed.answers.device.GPUs); got != 1 {
		t.Errorf("read %d cards in full", got)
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
		d.keys("4")
		if len(d.tabs.view().(*deviceView).list.rows) != want {
			t.Errorf("%s does not leave %d cards in\n%s", text, want, d.screen())
		}
	}
}

func TestAPartitionedCardIsOneCardWithItsSlices(t *testing.T) {
	mig := server{name: "n1:9400", host: "n1", size: 1, bare: true, more: func(add adder, _ func(string, float64), _ float64) {
		slice := labels("gpu", "0", "UUID", "GPU-a", "modelName", "NVIDIA A100-SXM4-40GB", "GPU_I_PROFILE", "1g.5gb", "GPU_I_ID", "7")
		add("DCGM_FI_DEV_FB_USED", 4400, slices.Clone(slice)...)
		add("DCGM_FI_DEV_FB_FREE", 464, slices.Clone(slice)...)
		add("DCGM_FI_PROF_GR_ENGINE_ACTIVE", 1, slices.Clone(slice)...)
	}}
	amd := server{name: "n1:5000", host: "n1", size: 1, bare: true, more: func(add adder, _ func(string, float64), _ float64) {
		for _, id := range []string{"0", "1"} {
			add("gpu_total_vram", 96<<10, labels("gpu_id", id, "gpu_partition_id", id)...)
			add("gpu_used_vram", 24<<10, labels("gpu_id", id, "gpu_partition_id", id)...)
		}
	}}
	for _, size := range [][2]int{{80, 24}, {160, 45}} {
		d := start(t, watching(t, 5*time.Second, mig), size[0], size[1])
		d.keys("4")
		d.want("Slices  1  memory: of the slices only", "~14%", "7  1g.5gb", "~4.8GiB")
		d = start(t, watching(t, 5*time.Second, amd), size[0], size[1])
		d.keys("4")
		d.want("Slices  2", "~192GiB", "96.0GiB")
		d.wantNo("of the slices only")
	}
}
