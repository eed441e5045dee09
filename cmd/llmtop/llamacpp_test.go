//go:build real && unix

package main

import (
	"math"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/llmtop/llmtop/internal/dev/tinymodel"
)

const (
	realInterval   = 500 * time.Millisecond
	realRateWindow = 3 * time.Second
)

func TestRealLlamaServerAgreesWithItsClient(t *testing.T) {
	server := llamaServer(t, "--model", modelFile(t, tinymodel.Slow), "--alias", "tiny", "--parallel", "4", "--ctx-size", "8192")
	server.start()
	client := &load{t: t, url: server.url}
	top := start(t, llmtop(t, "--json", "-d", realInterval.String(), "--rate-window", realRateWindow.String(), "llama="+server.url))
	if in := awaitIdle(top); in.Engine != "llamacpp" || in.Model != "tiny" {
		t.Errorf("recognised as %s serving %s", in.Engine, in.Model)
	}

	// llama.cpp's own token counter stands still until a request ends.
	stop := client.start(1, 2000)
	compareWithClient(t, "one long generation", client, collectFrames(top, 8))
	stop()
	if len(client.requests) != 1 {
		t.Errorf("the long generation took %d requests; the model is too fast to show that tokens/s is live", len(client.requests))
	}

	stop = client.start(10, 30)
	frames := collectFrames(top, 30)
	compareWithClient(t, "10 clients on 4 slots", client, frames)
	if !slices.ContainsFunc(frames, func(f frame) bool { return f.Fleet.Running == 4 && f.Fleet.Waiting == 6 }) {
		t.Error("no frame has 4 running and 6 waiting")
	}
	stop()
	if in := awaitIdle(top); in.Restarts != 0 {
		t.Errorf("%d restarts before the first", in.Restarts)
	}

	server.stop()
	top.awaitFrame("the outage", func(f frame) bool { return f.instance("llama").State == "down" })
	server.start()
	stop = client.start(6, 30)
	frames = collectFrames(top, 16)
	compareWithClient(t, "6 clients after a restart", client, frames)
	stop()
	if in := awaitIdle(top); in.Restarts != 1 {
		t.Errorf("%d restarts, want 1", in.Restarts)
	}
	wantNoNegativeOrSpike(t, top, client)
}

func awaitIdle(top *process) instance {
	top.t.Helper()
	return top.awaitFrame("an idle server", func(f frame) bool {
		in := f.instance("llama")
		return in.State == "up" && in.Running == 0 && in.Waiting == 0
	}).instance("llama")
}

// collectFrames returns frames of distinct samples, whose rate windows lie wholly in the load that has just begun.
func collectFrames(top *process, count int) []frame {
	top.t.Helper()
	busy := top.awaitFrame("a running request", func(f frame) bool { return f.instance("llama").Running > 0 })
	after := busy.Time.Add(realRateWindow + realInterval)
	var frames []frame
	for len(frames) < count {
		f := top.awaitFrame("a new sample", func(f frame) bool {
			in := f.instance("llama")
			return in.State == "up" && in.Sampled.After(after)
		})
		frames = append(frames, f)
		after = f.instance("llama").Sampled
	}
	return frames
}

// compareWithClient judges typical errors, not the worst: the server answers a scrape between
// two steps, so on a busy machine the moment that one sample stands for is uncertain.
func compareWithClient(t *testing.T, phase string, client *load, frames []frame) {
	t.Helper()
	const mostRateError, mostCountError = 0.1, 0.9 // a count that is always one off fails
	var rateErrors []float64
	var runningError, waitingError float64
	for _, f := range frames {
		in := f.instance("llama")
		if in.OutputRate == nil || *in.OutputRate == 0 {
			t.Fatalf("%s: no tokens/s in the sample of %v", phase, in.Sampled)
		}
		rate := client.rate(in.Sampled, time.Duration(f.RateWindow*float64(time.Second)))
		rateErrors = append(rateErrors, math.Abs(*in.OutputRate-rate)/rate)
		running, waiting := client.openAt(in.Sampled)
		runningError += math.Abs(in.Running-running) / float64(len(frames))
		waitingError += math.Abs(in.Waiting-waiting) / float64(len(frames))
	}
	slices.Sort(rateErrors)
	median, worst := rateErrors[len(rateErrors)/2], slices.Max(rateErrors)
	t.Logf("%s, %d samples: tokens/s is off by %.1f%% (median) and %.1f%% (worst); running by %.2f and waiting by %.2f requests (mean)",
		phase, len(frames), 100*median, 100*worst, runningError, waitingError)
	if median > mostRateError || runningError > mostCountError || waitingError > mostCountError {
		t.Errorf("%s: want at most %g%% and %g requests", phase, 100*mostRateError, mostCountError)
	}
}

var negativeNumber = regexp.MustCompile(`.{0,40}[:,\[]-\d`)

func wantNoNegativeOrSpike(t *testing.T, top *process, client *load) {
	t.Helper()
	if found := negativeNumber.FindString(top.stdout.String()); found != "" {
		t.Errorf("a figure is negative: %s", found)
	}
	var shown, received float64
	for _, f := range top.frames() {
		received = max(received, client.rate(f.Time, realInterval))
		if rate := f.instance("llama").OutputRate; rate != nil {
			shown = max(shown, *rate)
		}
	}
	t.Logf("highest tokens/s: %.0f shown, %.0f received in one interval", shown, received)
	if shown > 1.5*received {
		t.Error("tokens/s spiked above anything that the client received")
	}
}
