//go:build unix

package alert

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// script runs for each alert, with a path as $0.
func script(t *testing.T, text, path string) *Notifier {
	return notifier(t, func(program string) (Sink, error) { return Command(program, "-c", text, path) }, "sh")
}

func TestCommandGetsTheAlertAsDataAndNoToken(t *testing.T) {
	t.Setenv("LLMTOP_TOKEN", "secret")
	path := filepath.Join(t.TempDir(), "got")
	n := script(t, `{ cat; echo "arguments:$# token:$LLMTOP_TOKEN."; } >>"$0"`, path)
	n.Send(firing("$(exit 1)"))
	n.Send(cleared("$(exit 1)"))
	finish(n)
	got, err := os.ReadFile(path)
	lines := strings.Split(string(got), "\n")
	if err != nil || len(lines) != 5 || n.Trouble() != "" {
		t.Fatalf("got %q, %v, with trouble %q", got, err, n.Trouble())
	}
	wantWords(t, lines[0], `"status":"firing"`, `"name":"$(exit 1)"`, `"text":"WARNING`)
	wantWords(t, lines[1], "arguments:0 token:.")
	wantWords(t, lines[2], `"status":"cleared"`)
}

func TestCommandFailuresAreToldWithoutItsOutput(t *testing.T) {
	n := script(t, "echo noise; echo noise >&2; exit 7", "")
	n.Send(firing("a"))
	finish(n)
	wantWords(t, n.Trouble(), "the command sh", "exit status 7", "1 dropped")
	wantNone(t, n.Trouble(), "noise")
	if _, err := Command("./page.sh --urgent"); err == nil || !strings.Contains(err.Error(), "no shell") {
		t.Errorf("a missing program gives %v", err)
	}
}

// The command and its child hold a pipe open, so its reader ends only once both are gone.
func TestCommandLeavesNoProcess(t *testing.T) {
	for name, ending := range map[string]string{"done": "", "hung": "wait"} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "pipe")
			if err := syscall.Mkfifo(path, 0o600); err != nil {
				t.Fatal(err)
			}
			n := script(t, `exec >"$0"; (sleep 60; echo survived) & echo started; `+ending, path)
			n.Send(firing("a"))
			pipe, err := os.Open(path)
			if err != nil {
				t.Fatal(err)
			}
			defer func() { _ = pipe.Close() }()
			output := bufio.NewReader(pipe)
			if _, err := output.ReadString('\n'); err != nil {
				t.Fatal(err)
			}
			if name == "hung" {
				n.abort() // as Close does when its time is up
			}
			finish(n)
			if got, err := io.ReadAll(output); err != nil || len(got) > 0 {
				t.Errorf("got %q, %v", got, err)
			}
		})
	}
}
