//go:build linux

package local

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/llmtop/llmtop/internal/dev/fakesmi"
)

func init() { fakesmi.Main() }

// patience bounds every wait. A test that passes never uses it up.
const patience = time.Minute

func eventually(met func() bool) bool {
	for deadline := time.Now().Add(patience); !met(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fakeRoot is a synthetic /proc, /sys and /dev.
type fakeRoot struct {
	tree
	t *testing.T
}

type files map[string]string

func newRoot(t *testing.T, content files) fakeRoot {
	r := fakeRoot{tree: tree(t.TempDir()), t: t}
	r.write(content)
	return r
}

func (r fakeRoot) write(content files) {
	r.t.Helper()
	for name, text := range content {
		must(r.t, os.MkdirAll(filepath.Dir(r.path(name)), 0o700))
		must(r.t, os.WriteFile(r.path(name), []byte(text), 0o600))
	}
}

// figures holds values by series, as a page writes them but without quotes.
type figures map[string]float64

// absent is the expected value of a series that must be left out.
var absent = unknown

// parsePage also requires that Prometheus's parser accepts the page, and that no series repeats.
func parsePage(t *testing.T, text []byte) figures {
	t.Helper()
	parser := expfmt.NewTextParser(model.LegacyValidation)
	if _, err := parser.TextToMetricFamilies(bytes.NewReader(text)); err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	got := figures{}
	for line := range strings.Lines(string(text)) {
		space := strings.LastIndex(line, " ")
		series := strings.TrimPrefix(strings.ReplaceAll(line[:space], `"`, ""), "nvidia_smi_")
		if _, repeats := got[series]; repeats {
			t.Errorf("%s repeats", series)
		}
		got[series] = number(line[space:])
	}
	return got
}

func (got figures) differences(want figures) (text string) {
	for series, value := range want {
		have, present := got[series]
		if present != known(value) || math.Abs(have-value) > 1e-9*math.Abs(value) {
			text += fmt.Sprintf("%s is %v (present: %t), want %v\n", series, have, present, value)
		}
	}
	return text
}

func wantPage(t *testing.T, read func(context.Context) ([]byte, error), want figures) {
	t.Helper()
	text, err := read(t.Context())
	must(t, err)
	if differences := parsePage(t, text).differences(want); differences != "" {
		t.Errorf("%sin:\n%s", differences, text)
	}
}

// rig is the nvidia-smi source on a stand-in. The clock of each child stands still until missDeadline,
// so no child is taken for hung because the machine is busy.
type rig struct {
	fakesmi.Program
	*poller
	t *testing.T

	children sync.Map // by pid
}

func startRig(root fakeRoot, d fakesmi.Driver, ports ...int) *rig {
	t := root.t
	r := &rig{Program: fakesmi.Install(t, d), t: t}
	var running sync.WaitGroup
	log := &kernelLog{}
	log.open(t.Context(), root.tree, &running)
	watched := newServers(root.tree, func() []int { return ports }, time.Second)
	r.poller = newPoller(&smi{launch: r.launch}, shortestInterval, newNvidia(root.tree, watched, log))
	r.deadline = patience
	r.start(t.Context(), &running)
	t.Cleanup(running.Wait)
	return r
}

func (r *rig) launch(args []string) (*child, error) {
	c, err := startChild(r.Path(), args...)
	if err != nil {
		return nil, err
	}
	c.ticker.Stop()
	r.children.Store(c.cmd.Process.Pid, c)
	return c, nil
}

// awaitRun waits for a run with some argument that has not ended.
func (r *rig) awaitRun(argument string) (running *child) {
	r.t.Helper()
	isRunning := func(run fakesmi.Run) bool {
		c, started := r.children.Load(run.PID)
		if !started || !strings.Contains(run.Args, argument) {
			return false
		}
		running = c.(*child)
		return !isClosed(running.gone)
	}
	if !eventually(func() bool { return slices.ContainsFunc(r.Runs(), isRunning) }) {
		r.t.Fatalf("no run with %s is among %v", argument, r.Runs())
	}
	return running
}

// missDeadline lets a child's time run out, and waits until it has been ended.
func (r *rig) missDeadline(c *child) {
	r.t.Helper()
	c.ticker.Reset(time.Nanosecond)
	if !eventually(func() bool { return isClosed(c.gone) }) {
		r.t.Fatalf("%v outlives its deadline", c.cmd.Args)
	}
}

// readAtOnce does not wait for the first answers, as the first read otherwise does.
func (r *rig) readAtOnce() ([]byte, error) {
	ended, cancel := context.WithCancel(r.t.Context())
	cancel()
	return r.state.read(ended)
}

func (r *rig) await(want figures) (got figures) {
	r.t.Helper()
	var text []byte
	var err error
	if !eventually(func() bool {
		text, err = r.readAtOnce()
		got = parsePage(r.t, text)
		return err == nil && got.differences(want) == ""
	}) {
		r.t.Fatalf("error: %v\n%sin:\n%s", err, got.differences(want), text)
	}
	return got
}

func (r *rig) awaitError(words string) {
	r.t.Helper()
	var err error
	if !eventually(func() bool {
		_, err = r.readAtOnce()
		return err != nil && strings.Contains(err.Error(), words)
	}) {
		r.t.Fatalf("the error is %v, want %q in it", err, words)
	}
}

func (r *rig) runsWith(argument string) (count int) {
	for _, run := range r.Runs() {
		if strings.Contains(run.Args, argument) {
			count++
		}
	}
	return count
}

// of names a series of a synthetic card.
func of(card int, name string, labels ...string) string {
	return name + "{" + strings.Join(append([]string{"uuid=" + fakesmi.UUID(card)}, labels...), ",") + "}"
}
