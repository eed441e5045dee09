package ui

import (
	"bytes"
	"context"
	"os"
	"sync"
	"time"

	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"github.com/llmtop/llmtop/internal/screen/canvas"
)

const (
	// A frame that still lacks its figures is held back for so long, in case the full one follows at once.
	provisionalWait = 25 * time.Millisecond
	leastFrameGap   = 10 * time.Millisecond
)

// painter sends the terminal only the cells that have changed. Bubble Tea would send each line from its first change to its
// last, which is twice the bytes, so it is given an empty view and looks after just the terminal's modes.
// It writes those through the painter, which thus knows when the screen is ours and when it must be painted anew.
type painter struct {
	watchedFile
	colours colorprofile.Profile
	frames  chan frame // the newest that has not been painted, so that a slow terminal skips some and holds nothing up
	spoiled chan struct{}

	mu       sync.Mutex
	onScreen bool
	shown    canvas.Canvas
}

type frame struct {
	canvas.Canvas
	provisional bool
}

func newPainter(out watchedFile) *painter {
	return &painter{
		watchedFile: out, colours: max(colorprofile.Detect(out.File, os.Environ()), colorprofile.ASCII),
		frames: make(chan frame, 1), spoiled: make(chan struct{}, 1),
	}
}

// show returns at once. Only one goroutine may call it.
func (p *painter) show(f frame) {
	select {
	case <-p.frames:
	default:
	}
	p.frames <- f
}

func (p *painter) run(ctx context.Context) {
	var newest frame
	var due <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case newest = <-p.frames:
			if newest.provisional {
				if due == nil {
					due = time.After(provisionalWait)
				}
				continue
			}
		case <-due:
		case <-p.spoiled:
		}
		due = nil
		p.paint(newest.Canvas)
		time.Sleep(leastFrameGap)
	}
}

func (p *painter) paint(c canvas.Canvas) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if changes := c.Changes(p.shown); changes != "" && p.onScreen {
		// With no wrapping, a frame for a window that has just shrunk cannot scroll it.
		out := &colorprofile.Writer{Forward: p.watchedFile, Profile: p.colours}
		_, _ = out.WriteString(ansi.ResetModeAutoWrap + changes + ansi.SetModeAutoWrap) // watchedFile reports a failure
		p.shown = c
	}
}

// Write takes Bubble Tea's output.
func (p *painter) Write(text []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	enters, leaves := bytes.LastIndex(text, []byte(ansi.SetModeAltScreenSaveCursor)), bytes.LastIndex(text, []byte(ansi.ResetModeAltScreenSaveCursor))
	if enters != leaves {
		p.onScreen = enters > leaves
	}
	p.shown = canvas.Canvas{}
	select {
	case p.spoiled <- struct{}{}:
	default:
	}
	return p.watchedFile.Write(text)
}

// WriteString keeps the file's own method from going round Write.
func (p *painter) WriteString(text string) (int, error) { return p.Write([]byte(text)) }
