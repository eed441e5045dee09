//go:build linux

package main

import (
	"sync"
	"time"

	"github.com/llmtop/llmtop/internal/dev/rig"
)

// measureOne measures the dashboard on a single server.
func measureOne(w *rig.Workshop) {
	s := startServers(w, 1, withoutExporters)
	defer s.Stop()
	all := builds(w)
	figures := timeStarts(all, s.urls[0])
	var watching sync.WaitGroup
	for i, b := range all {
		watching.Go(func() { figures[i] = append(figures[i], steadyCost(b, s.urls[0])...) })
	}
	watching.Wait()
	printFigures(all, figures)
}

// timeStarts gives each build's time to its first screen and its first rates. The builds take turns.
func timeStarts(builds []build, target string) [][]figure {
	const rounds = 11
	screens := make([][]time.Duration, len(builds))
	rates := make([][]time.Duration, len(builds))
	for range rounds {
		for i, b := range builds {
			t := b.watch(target)
			screens[i] = append(screens[i], t.Await("llmtop").Sub(t.Started))
			rates[i] = append(rates[i], t.Await(`Tokens/s +[\d.]+k? out`).Sub(t.Started))
			t.Stop()
		}
	}
	var byBuild [][]figure
	for i := range builds {
		byBuild = append(byBuild, []figure{
			{name: "First screen (median of 11)", format: "%.0f ms", value: float64(percentile(screens[i], 50).Milliseconds())},
			{name: "First rates (median of 11)", format: "%.0f ms", value: float64(percentile(rates[i], 50).Milliseconds())},
		})
	}
	return byBuild
}

// steadyCost watches until the charts are full, measures, and then measures a pause.
func steadyCost(b build, target string) []figure {
	t := b.watch(target)
	defer t.Stop()
	time.Sleep(*warmUp * 5 / 2)
	cpuBefore := t.CPU()
	bytesBefore := t.Bytes()
	time.Sleep(*spell)
	figures := []figure{
		{name: "CPU", format: "%.2f%% of a core", value: 100 * (t.CPU() - cpuBefore).Seconds() / spell.Seconds()},
		{name: "Memory at most", format: "%.1f MB", value: t.PeakMemory()},
		{name: "Memory now, without the binary's pages", format: "%.1f MB", value: t.OwnMemory()},
		{name: "To the terminal", format: "%.0f B/s", value: float64(t.Bytes()-bytesBefore) / spell.Seconds()},
	}

	t.Press(" ")
	t.Await("PAUSED")
	time.Sleep(time.Second)
	pause := *spell / 6
	bytesBefore = t.Bytes()
	time.Sleep(pause)
	paused := figure{name: "To the terminal, paused for " + pause.String(), format: "%.0f B", value: float64(t.Bytes() - bytesBefore)}
	return append(figures, paused)
}
