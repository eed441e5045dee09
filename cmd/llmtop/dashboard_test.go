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

	"github.com/charmbracelet/x/ansi"
)

const sgrMouseMode = "mode 1006"

func dashboard(t *testing.T, args ...string) *exec.Cmd {
	return llmtop(t, slices.Concat(fleet(t), []string{"-d", "100ms"}, args)...)
}

func (tm *terminal) awaitFleet() {
	tm.t.Helper()
	tm.awaitScreen("llmtop", "alpha", "beta", "gamma", "3 available")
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
	for i, size := range []struct{ width, height uint16 }{
		{width: 250, height: 70}, {width: 40, height: 10},
		{width: 200, height: 2}, {width: 2, height: 50},
		{width: 1, height: 1}, {width: 0, height: 0},
	} {
		tm.resize(size.width, size.height)
		time.Sleep(100 * time.Millisecond) // gives it a chance to draw; at these sizes there may be nothing to wait for
		// A size that is new makes it draw everything, even if it has missed the one before.
		tm.resize(101+uint16(i), 30)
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
		"q":       {keys: "q"},
		"Ctrl-C":  {keys: "\x03"},
		"SIGINT":  {signal: syscall.SIGINT},
		"SIGTERM": {signal: syscall.SIGTERM},
		"SIGHUP":  {signal: syscall.SIGHUP},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tm := startOnTerminal(t, dashboard(t), terminalOptions{})
			tm.awaitFleet()
			for _, change := range []string{"termios", "alternate screen", "hidden cursor", sgrMouseMode} {
				tm.await(change, func() bool { return slices.Contains(tm.changes(), change) })
			}
			if way.keys != "" {
				tm.press(way.keys)
			} else {
				tm.signal(way.signal)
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
			must(t, tm.master.Close())
			tm.requireExit(0)
		})
	}
}

func TestNoMouseLeavesTheMouseAlone(t *testing.T) {
	t.Parallel()
	tm := startOnTerminal(t, dashboard(t, "--no-mouse"), terminalOptions{})
	tm.awaitFleet()
	tm.press("q")
	tm.requireCleanExit()
	if tm.everSet(ansi.ModeMouseExtSgr) {
		t.Error("mouse reports were turned on")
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
			n, _ := strconv.Atoi(parameter)
			foreground := 30 <= n && n <= 38 || 90 <= n && n <= 97
			background := 40 <= n && n <= 48 || 100 <= n && n <= 107
			underline := n == 58
			if foreground || background || underline {
				return true
			}
		}
	}
	return false
}
