package ui

import (
	"testing"
	"time"
)

// probed is the Ollama with the probe's series. Unless steady, its one probe lies before the window.
func probed(steady bool) server {
	s := ollama
	s.more = func(add adder, histogram func(string, float64), work float64) {
		ollama.more(add, histogram, work)
		if !steady {
			work = 1
		}
		add("llmtop_probe_ttft_seconds_count", work)
		add("llmtop_probe_ttft_seconds_sum", 0.45*work)
		add("llmtop_probe_last_ttft_seconds", 0.321)
		add("llmtop_probe_last_output_tokens", 32)
	}
	return s
}

func TestTheProbeGivesATTFTThatIsMarkedAsTheClients(t *testing.T) {
	for _, width := range []int{80, 160} {
		d := start(t, watching(t, time.Minute, probed(true)), width, 30)
		d.want("Client TTFT", "450ms", "╭ Client TTFT")
		d.keys("2")
		d.want("client", "450ms", "Probe 1 at a time", "32 out")

		d = start(t, watching(t, time.Minute, probed(false)), width, 30)
		d.want("Client TTFT", "321ms latest probe")
	}
}
