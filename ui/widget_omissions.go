package ui

import (
	"fmt"

	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/themes"
)

// omissionNote says whose requests the scope's latencies lack, as fully as a width allows. It is nil if they lack none.
func omissionNote(f *frame, width int) line {
	all := f.snapshot.Fleet.LeftOut
	var texts []string
	switch {
	case len(all) == 0:
	case f.subject.instance != nil:
		texts = []string{"answered requests only"}
	case len(all) == 1:
		texts = []string{"without " + all.String(), "without " + all[0].Name, "without 1 replica"}
	default:
		texts = []string{"without " + all.String(), fmt.Sprintf("without %d replicas", len(all))}
	}
	for _, text := range texts {
		if note := (line{styled(themes.Warning, text)}); note.width() <= width {
			return note
		}
	}
	return nil
}

// noteOmissions writes that note into the bottom border of a box of latencies.
func noteOmissions(f *frame, box canvas.Canvas) {
	const margin = 2
	border := box.Sub(margin, box.Height()-1, box.Width()-2*margin, 1)
	if note := omissionNote(f, border.Width()-2); note != nil {
		f.palette.writeRight(border, note.spaced())
	}
}
