package ui

import (
	"bufio"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/llmtop/llmtop/internal/screen/canvas"
)

func frameOf(r rune) frame {
	c := canvas.New(400, 200, false, canvas.Style{}) // more than a pipe holds
	c.Fill(r, canvas.Style{})
	return frame{Canvas: c}
}

func TestAFrozenTerminalHoldsNothingUpAndThenGetsTheNewestFrame(t *testing.T) {
	terminal, out, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = terminal.Close(), out.Close() }()
	p := newPainter(watchedFile{out, func() {}})
	_, _ = fmt.Fprint(p, ansi.SetModeAltScreenSaveCursor)
	go p.run(t.Context())
	for r := 'a'; r <= 'z'; r++ {
		p.show(frameOf(r))
	}
	got, err := bufio.NewReader(terminal).ReadString('z')
	if err != nil || strings.Count(got, ansi.ResetModeAutoWrap) > 2 {
		t.Errorf("got %d frames and %v, want at most the one that was under way and the newest", strings.Count(got, ansi.ResetModeAutoWrap), err)
	}
}

func TestNothingIsPaintedOnTheShellsScreen(t *testing.T) {
	out, err := os.Create(t.TempDir() + "/out")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = out.Close() }()
	p := newPainter(watchedFile{out, func() {}})
	for _, step := range []struct {
		modes string
		then  rune
	}{{"", 'x'}, {ansi.SetModeAltScreenSaveCursor, 'y'}, {ansi.ResetModeAltScreenSaveCursor, 'z'}, {ansi.SetModeAltScreenSaveCursor, 'y'}} {
		_, _ = fmt.Fprint(p, step.modes)
		p.paint(frameOf(step.then).Canvas)
	}
	if got, _ := os.ReadFile(out.Name()); strings.ContainsAny(string(got), "xz") || strings.Count(string(got), "y") != 2*400*200 {
		t.Errorf("got %d cells of y, want two whole frames of it and no other", strings.Count(string(got), "y"))
	}
}
