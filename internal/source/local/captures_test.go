//go:build linux

package local

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/llmtop/llmtop/internal/dev/fakesmi"
)

func capture(t *testing.T, name string) string {
	t.Helper()
	folder := os.Getenv("LLMTOP_CAPTURES")
	if folder == "" {
		t.Skip("set LLMTOP_CAPTURES to a folder of captures")
	}
	text, err := os.ReadFile(filepath.Join(folder, "nvidia-smi", name))
	must(t, err)
	return string(text)
}

var unit = regexp.MustCompile(` (\[.*\]|MiB|MHz|W|%)$`)

// capturedCard reads a header and a row, and drops the units as nounits does.
func capturedCard(csv string) fakesmi.Card {
	lines := strings.Split(strings.ReplaceAll(csv, "\r", ""), "\n")
	card := fakesmi.Card{}
	cells := strings.Split(lines[1], ", ")
	for i, name := range strings.Split(lines[0], ", ") {
		card[unit.ReplaceAllString(name, "")] = unit.ReplaceAllString(cells[i], "")
	}
	return card
}

// section returns what a transcript's last command with some argument printed.
func section(transcript, argument string) string {
	rest := transcript[strings.LastIndex(transcript, " nvidia-smi "+argument):]
	_, rest, _ = strings.Cut(rest, "\n")
	text, _, _ := strings.Cut(strings.TrimLeft(rest, "#\n"), "\n#")
	return text
}

// ofCard gives each series the label of a card.
func ofCard(uuid string, byName figures) figures {
	want := figures{}
	for name, value := range byName {
		want[name+"{uuid="+uuid+"}"] = value
	}
	return want
}

func TestCapturedDrivers(t *testing.T) {
	t.Parallel()
	names := []string{
		busy, "utilization_memory_ratio", "memory_used_bytes", "memory_total_bytes", "clocks_current_sm_clock_hz",
		"temperature_gpu", "temperature_memory", "temperature_gpu_tlimit", "power_draw_watts", "enforced_power_limit_watts",
		"clocks_event_reasons_active", "ecc_errors_uncorrected_volatile_total", "remapped_rows_failure", "needs_recovery",
	}
	const mib = mebibyte
	no := absent
	for _, c := range []struct {
		transcript, csv string
		want            []float64 // in the order of names
	}{
		{
			transcript: "h200-driver590",
			csv:        "h200-driver590-query-gpu-load",
			want:       []float64{1, 0.07, 32362 * mib, 143771 * mib, 1980e6, 52, 40, 35, 627.4, 700, 0, 0, 0, 0},
		},
		{
			transcript: "h100-mig-driver590",
			csv:        "h100-mig-driver590-query-gpu-load",
			want:       []float64{no, no, 11125 * mib, 81559 * mib, 1980e6, 53, 59, 24, 433.78, 700, 0, 0, no, 0},
		},
		{
			transcript: "l40s-driver595",
			csv:        "l40s-driver595-query-gpu-load",
			want:       []float64{0.09, 0.02, 1235 * mib, 46068 * mib, 2520e6, 54, no, 34, 110.23, 350, 0, 0, 0, 0},
		},
		{
			transcript: "rtx2080super-driver610",
			csv:        "rtx2080super-driver610-query-gpu-load",
			want:       []float64{0.08, 0.03, 815 * mib, 8192 * mib, 2070e6, 38, no, no, 98.14, 250, 0, no, no, 0},
		},
		{
			transcript: "rtx2080super-driver465",
			want:       []float64{0, 0.1, 344 * mib, 7979 * mib, 300e6, 32, no, no, 30.37, 250, 1, no, no, no},
		},
		{
			csv:  "rtx2080super-driver471-windows-query-gpu",
			want: []float64{0.02, 0.1, 876 * mib, 8192 * mib, 111e6, 36, no, no, 32.7, 250, 1, no, no, no},
		},
	} {
		t.Run(c.transcript+"/"+c.csv, func(t *testing.T) {
			var drivers []fakesmi.Driver
			if c.transcript != "" {
				text := capture(t, c.transcript+"-transcript.txt")
				card := capturedCard(section(text, "--query-gpu="))
				drivers = append(drivers, fakesmi.Driver{Help: section(text, "--help-query-gpu"), Cards: []fakesmi.Card{card}})
			}
			if c.csv != "" {
				card := capturedCard(capture(t, c.csv+".csv"))
				drivers = append(drivers, fakesmi.Driver{Help: fakesmi.HelpFor(card), Cards: []fakesmi.Card{card}})
			}
			want := figures{"lost": 0}
			for i, name := range names {
				want[name] = c.want[i]
			}
			for _, d := range drivers {
				r := startRig(newRoot(t, nil), d)
				wantPage(t, r.state.read, ofCard(d.Cards[0]["uuid"], want))
				r.awaitRun(loopFlag)
				if runs := r.runsWith("--query-gpu"); runs != 2 {
					t.Errorf("a field was refused: %v", r.Runs())
				}
			}
		})
	}
}

func TestCapturedXML(t *testing.T) {
	t.Parallel()
	names := []string{
		"temperature_slowdown", "temperature_shutdown", "temperature_slowdown_derived", "temperature_shutdown_derived",
		"pcie_throughput_tx_bytes_per_second", "pcie_throughput_rx_bytes_per_second", "needs_recovery",
		"remapped_rows_correctable", "remapped_rows_uncorrectable", "remapped_rows_pending", "remapped_rows_failure",
	}
	no := absent
	for file, values := range map[string][]float64{
		"t4-driver515":          {93, 96, no, no, 0, 0, no, 0, 0, 0, no},
		"a10g-driver515":        {95, 98, no, no, 0, 0, no, 0, 0, 0, 0},
		"a100-mig-driver535":    {89, 92, no, no, 4000 << 10, 0, 0, no, no, no, no},
		"rtx3060-driver570":     {95, 98, no, no, 550 << 10, 500 << 10, 0, no, no, no, no},
		"rtx4000-ada-driver595": {no, no, 38 + 49 + 2, 38 + 49 + 7, 830 << 10, 439 << 10, 0, 0, 0, 0, 0},
	} {
		t.Run(file, func(t *testing.T) {
			text := capture(t, file+".xml")
			card := fakesmi.Card{"uuid": regexp.MustCompile(`<uuid>(.*)<`).FindStringSubmatch(text)[1]}
			byName := figures{}
			for i, name := range names {
				byName[name] = values[i]
			}
			want := ofCard(card["uuid"], byName)
			if strings.Contains(file, "mig") {
				for _, instance := range []string{"3", "4", "5", "6"} {
					labels := "{uuid=" + card["uuid"] + ",gpu_instance_id=" + instance + "}"
					want["mig_memory_used_bytes"+labels] = 12 * mebibyte
					want["mig_memory_total_bytes"+labels] = 19968 * mebibyte
				}
			}
			startRig(newRoot(t, nil), fakesmi.Driver{Help: fakesmi.HelpFor(card), Cards: []fakesmi.Card{card}, XML: text}).await(want)
		})
	}
}

func TestCapturedProcesses(t *testing.T) {
	t.Parallel()
	header, rows, _ := strings.Cut(capture(t, "h200-driver590-compute-apps.csv"), "\n")
	var text string
	for row := range strings.Lines(rows) {
		cells := capturedCard(header + "\n" + row)
		text += cells["gpu_uuid"] + ", " + cells["pid"] + ", " + cells["used_gpu_memory"] + "\n"
	}
	d := details{apps: parseApps(text), appsKnown: true}
	if len(d.apps) != 3 || d.apps[2].pid != 10309 || d.memoryOfApps(d.apps[0].uuid) != (2566+1542+28234)*mebibyte {
		t.Errorf("the processes are %v", d.apps)
	}
}
