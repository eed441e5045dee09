//go:build linux

package rig

import (
	"image/color"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/creack/pty"
)

// Cell is one place on the screen. A nil colour is the terminal's own.
type Cell struct {
	Text                 string
	Ink, Paper           color.Color
	Bold, Faint, Reverse bool
}

// Resize changes the terminal's size, and tells the program.
func (t *Terminal) Resize(width, height int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.emulator.Resize(width, height)
	Check(pty.Setsize(t.master, &pty.Winsize{Cols: uint16(width), Rows: uint16(height)}))
}

// Cells returns what is shown, row by row.
func (t *Terminal) Cells() [][]Cell {
	t.mu.Lock()
	defer t.mu.Unlock()
	rows := make([][]Cell, t.emulator.Height())
	for y := range rows {
		for x := range t.emulator.Width() {
			c := t.emulator.CellAt(x, y)
			rows[y] = append(rows[y], Cell{
				Text:    c.Content,
				Ink:     c.Style.Fg,
				Paper:   c.Style.Bg,
				Bold:    c.Style.Attrs&uv.AttrBold != 0,
				Faint:   c.Style.Attrs&uv.AttrFaint != 0,
				Reverse: c.Style.Attrs&uv.AttrReverse != 0,
			})
		}
	}
	return rows
}
