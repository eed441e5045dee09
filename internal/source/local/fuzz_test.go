package local

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"
	prom "github.com/prometheus/common/model"
)

// FuzzNvidiaSMI checks that whatever nvidia-smi and the kernel say, the page is one that Prometheus reads, with possible values.
func FuzzNvidiaSMI(f *testing.F) {
	const (
		help = `"uuid" "index" "pci.bus_id" "name" "utilization.gpu" "memory.used" "temperature.gpu" ` +
			`"clocks_event_reasons.active" "gpu_recovery_action"`
		rows = "GPU-a, 0, 00000000:01:00.0, NVIDIA GB10, 97, [N/A], 71, 0x04, None\n" +
			"Unable to determine the device handle for GPU0000:02:00.0: Unknown Error\n"
		apps = "GPU-a, 42, 1024\n"
		xml  = `<log><gpu><uuid>GPU-a</uuid><pci><tx_util>5 KB/s</tx_util></pci><mig_devices><mig_device>` +
			`<gpu_instance_id>1</gpu_instance_id><fb_memory_usage><used>2 MiB</used></fb_memory_usage>` +
			`</mig_device></mig_devices></gpu></log>`
		log = "NVRM: Xid (PCI:0000:01:00): 79, pid=1, Fatal\n" +
			"SXid (PCI:0000:03:00.0): 12, Non-fatal\n" +
			"task nvidia-smi:7 blocked for more than 120 seconds\n"
	)
	f.Add(help, rows, apps, xml, log)
	root := tree(f.TempDir())
	f.Fuzz(func(t *testing.T, help, rows, apps, xml, log string) {
		n := newNvidia(root, nil, nil)
		events := kernelEvents{readable: true}
		n.setRound((&poller{columns: chooseColumns(help)}).parseRound(rows))
		n.setDetails(details{cards: parseXML(xml), apps: parseApps(apps), appsKnown: true})
		for line := range strings.Lines(log) {
			events.count(line, time.Unix(1_800_000_000, 0))
		}
		text := n.page(events, nil)
		parser := expfmt.NewTextParser(prom.UTF8Validation)
		families, err := parser.TextToMetricFamilies(bytes.NewReader(text))
		if err != nil {
			t.Fatalf("%v in:\n%s", err, text)
		}
		for name, family := range families {
			for _, metric := range family.GetMetric() {
				value := metric.GetUntyped().GetValue()
				tooLow := value < 0 && !strings.Contains(name, "temperature")
				tooHigh := value > 1 && strings.HasSuffix(name, "_ratio")
				if !known(value) || tooLow || tooHigh {
					t.Errorf("%s is %v", name, value)
				}
			}
		}
	})
}
