//go:build unix

package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"os/exec"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
)

// thousand prepares a demo of 1,000 servers.
func thousand(b *testing.B, args ...string) *exec.Cmd {
	cmd := exec.Command(binary, append([]string{"demo", "--instances", "1000"}, args...)...)
	cmd.Env = []string{"HOME=" + b.TempDir(), "LANG=C.UTF-8", "TERM=xterm-256color"}
	return cmd
}

// stopAndReport reports how many cores the run took, its simulator included.
func stopAndReport(b *testing.B, cmd *exec.Cmd, began time.Time) {
	_ = cmd.Process.Signal(syscall.SIGTERM)
	_ = cmd.Wait() // only its usage matters
	b.ReportMetric((cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()).Seconds()/time.Since(began).Seconds(), "cores")
	b.ReportMetric(0, "ns/op")
}

func reportPercentiles(b *testing.B, name string, spans []time.Duration) {
	slices.Sort(spans)
	b.ReportMetric(float64(spans[len(spans)/2].Milliseconds()), name+"-p50-ms")
	b.ReportMetric(float64(spans[len(spans)*95/100].Milliseconds()), name+"-p95-ms")
}

// BenchmarkThousandKeys times opening and closing help on a 160x45 terminal, once the windows have filled.
func BenchmarkThousandKeys(b *testing.B) {
	cmd, began := thousand(b), time.Now()
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: 160, Rows: 45})
	if err != nil {
		b.Fatal(err)
	}
	defer func() { _ = terminal.Close() }()
	drawn := make(chan []byte, 1<<16)
	go func() {
		for buffer := make([]byte, 1<<16); ; {
			n, err := terminal.Read(buffer)
			if err != nil {
				close(drawn)
				return
			}
			drawn <- bytes.Clone(buffer[:n])
		}
	}()
	time.Sleep(35 * time.Second)
	var waits []time.Duration
	for range 60 {
		for _, shows := range []string{"Help", "Replicas"} {
			time.Sleep(137 * time.Millisecond) // so that keys fall at every moment of the interval
			for len(drawn) > 0 {
				<-drawn
			}
			pressed := time.Now()
			_, _ = terminal.WriteString("?") // a failure shows as the end of the output
			for seen := []byte{}; !bytes.Contains(seen, []byte(shows)); {
				more, open := <-drawn
				if seen = append(seen, more...); !open {
					b.Fatal("the dashboard ended")
				}
			}
			waits = append(waits, time.Since(pressed))
		}
	}
	stopAndReport(b, cmd, began)
	reportPercentiles(b, "key", waits)
}

// BenchmarkThousandInterval measures how old the instances' samples are in frames of JSON.
// While the interval is kept, their ages are spread evenly from 0 to 1 s.
func BenchmarkThousandInterval(b *testing.B) {
	cmd, began := thousand(b, "--json", "-n", "45"), time.Now()
	out, err := cmd.StdoutPipe()
	if err != nil || cmd.Start() != nil {
		b.Fatal("cannot start it: ", err)
	}
	var lines [][]byte
	for reader := bufio.NewReaderSize(out, 1<<20); len(lines) < 45; {
		line, err := reader.ReadBytes('\n')
		if err != nil {
			b.Fatal(err)
		}
		lines = append(lines, line)
	}
	stopAndReport(b, cmd, began)
	var ages, gaps []time.Duration
	var previous time.Time
	for i, line := range lines[30:] {
		var f frame
		if err := json.Unmarshal(line, &f); err != nil {
			b.Fatal(err)
		}
		for _, in := range f.Instances {
			if in.State == "up" || in.State == "slow" {
				ages = append(ages, f.Time.Sub(in.Sampled))
			}
		}
		if i > 0 {
			gaps = append(gaps, f.Time.Sub(previous))
		}
		previous = f.Time
	}
	reportPercentiles(b, "age", ages)
	reportPercentiles(b, "frame", gaps)
}
