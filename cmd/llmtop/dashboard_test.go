//go:build unix

package main

import (
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
	"unicode"
)

const sgrMouseMode = "mode 1006"

func dashboard(t *testing.T, args ...string) *exec.Cmd {
	return llmtop(t, slices.Concat(fleet(t), []string{"-d", "100ms"}, args)...)
}

func (tm *terminal) awaitFleet() {
	tm.t.Helper()
	tm.awaitScreen("llmtop", "alpha", "beta", "gamma", "qwen")
}

func TestDashboardAppearsOnATerminalThatAnswersNoQueries(t *testing.T) {
	t.Parallel()
	tm := startOnTerminal(t, dashboard(t), terminalOptions{mute: true})
	tm.awaitFleet()
	tm.press("q")
	tm.requireCleanExit()
}

func TestDashboardAppearsBeforeAnyServerAnswers(t *testing.T) {
	t.Parallel()
	tm := startOnTerminal(t, llmtop(t, "-d", "1h", "--timeout", "1h", "alpha="+serve(t, hang)), terminalOptions{})
	tm.awaitScreen("llmtop", "alpha")
	tm.press("q")
	tm.requireCleanExit()
}

func TestDashboardSurvivesAnySize(t *testing.T) {
	t.Parallel()
	tm := startOnTerminal(t, dashboard(t), terminalOptions{})
	tm.awaitFleet()
	for _, size := range [][2]uint16{{250, 70}, {40, 10}, {200, 2}, {2, 50}, {1, 1}, {0, 0}} {
		tm.resize(size[0], size[1])
		time.Sleep(200 * time.Millisecond) // lets it draw; at these sizes there may be nothing to wait for
		tm.resize(100, 30)
		tm.awaitFleet()
	}
	tm.press("q")
	tm.requireCleanExit()
}

func TestDashboardStartsOnATerminalWithNoSize(t *testing.T) {
	t.Parallel()
	tm := startOnTerminal(t, dashboard(t), terminalOptions{sizeless: true})
	tm.awaitFleet()
	tm.press("q")
	tm.requireCleanExit()
}

func TestEveryWayOutRestoresTheTerminal(t *testing.T) {
	t.Parallel()
	for name, way := range map[string]struct {
		keys   string
		signal syscall.Signal
	}{
		"q": {keys: "q"}, "Ctrl-C": {keys: "\x03"},
		"SIGINT": {signal: syscall.SIGINT}, "SIGTERM": {signal: syscall.SIGTERM}, "SIGHUP": {signal: syscall.SIGHUP},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tm := startOnTerminal(t, dashboard(t), terminalOptions{})
			tm.awaitFleet()
			wantWords(t, strings.Join(tm.changes(), ", "), "termios", "alternate screen", "hidden cursor", sgrMouseMode)
			if way.keys != "" {
				tm.press(way.keys)
			} else if err := tm.cmd.Process.Signal(way.signal); err != nil {
				t.Fatal(err)
			}
			tm.requireCleanExit()
		})
	}
}

func TestDashboardExitsWhenItsTerminalCloses(t *testing.T) {
	t.Parallel()
	for name, o := range map[string]terminalOptions{"with SIGHUP": {}, "without SIGHUP": {detached: true}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tm := startOnTerminal(t, dashboard(t), o)
			tm.awaitFleet()
			if err := tm.master.Close(); err != nil {
				t.Fatal(err)
			}
			tm.requireExit(0)
		})
	}
}

func TestNoMouseLeavesTheMouseAlone(t *testing.T) {
	t.Parallel()
	tm := startOnTerminal(t, dashboard(t, "--no-mouse"), terminalOptions{})
	tm.awaitFleet()
	if slices.Contains(tm.changes(), sgrMouseMode) {
		t.Error("mouse reports are on")
	}
}

func TestDashboardShowsNoSecret(t *testing.T) {
	t.Parallel()
	url := strings.Replace(serve(t, echoRequest), "//", "//me:"+theSecret+"@", 1)
	tm := startOnTerminal(t, llmtop(t, "--header", "X-Api-Key: "+theSecret, url), terminalOptions{})
	tm.awaitScreen("denied", "403")
	wantNoSecret(t, tm.screen()+tm.stdout.String())
}

func TestDemoDashboardIsMarkedAsSimulated(t *testing.T) {
	t.Parallel()
	tm := startOnTerminal(t, llmtop(t, "demo", "--instances", "2"), terminalOptions{})
	tm.await("the mark", func() bool { return strings.Contains(strings.ToLower(tm.screen()), "simulated") })
}

func TestLocaleAndNoColorLimitWhatIsWritten(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		env, args       []string
		unicode, colour bool
	}{
		"usual":    {unicode: true, colour: true},
		"LANG=C":   {env: []string{"LANG=C"}, colour: true},
		"console":  {env: []string{"TERM=linux"}, colour: true},
		"--ascii":  {args: []string{"--ascii"}, colour: true},
		"NO_COLOR": {env: []string{"NO_COLOR=1"}, args: []string{"--theme", "nord"}, unicode: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cmd := dashboard(t, c.args...)
			cmd.Env = append(cmd.Env, c.env...)
			tm := startOnTerminal(t, cmd, terminalOptions{})
			tm.awaitFleet()
			tm.press("?")
			tm.await("the help", func() bool { return !strings.Contains(tm.screen(), "gamma") })
			tm.press("\x03")
			tm.requireCleanExit()
			written := tm.stdout.String()
			if got := strings.ContainsFunc(written, func(r rune) bool { return r > unicode.MaxASCII }); got != c.unicode {
				t.Errorf("wrote more than ASCII: %t, want %t, in %q", got, c.unicode, written)
			}
			if got := setsColour(written); got != c.colour {
				t.Errorf("wrote colours: %t, want %t, in %q", got, c.colour, written)
			}
		})
	}
}

var styleSequence = regexp.MustCompile(`\x1b\[([\d;:]*)m`)

func setsColour(written string) bool {
	for _, match := range styleSequence.FindAllStringSubmatch(written, -1) {
		for _, parameter := range strings.FieldsFunc(match[1], func(r rune) bool { return r == ';' || r == ':' }) {
			// 39 and 49 only go back to the terminal's own colours.
			if n, _ := strconv.Atoi(parameter); n >= 30 && n <= 48 && n != 39 || n == 58 || n >= 90 && n <= 107 {
				return true
			}
		}
	}
	return false
}
