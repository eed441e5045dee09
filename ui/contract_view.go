package ui

import (
	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/model"
)

// pane is what has the keyboard and the mouse: a view, or an overlay on top of it.
// Its methods change only its own state. For anything else they return an intent.
type pane interface {
	// draw gets the whole screen if it is a view's, and the overlay's own canvas otherwise.
	draw(f *frame, c canvas.Canvas)
	keys(f *frame) []action
	// moveBy answers the arrows, the page keys and the wheel.
	moveBy(f *frame, rows int)
	pageSize(f *frame) int
	// click takes a place on the screen.
	click(f *frame, x, y int) intent
}

// view fills the rows between the header and the foot, at any scope and time.
type view interface {
	pane
	// layOut shares out f.body, and says what to ask the source. It runs after every message, before draw.
	layOut(f *frame) needs
	// field is the one that the help explains when asked, or nil.
	field(f *frame) *model.Field
}

// needs is what a view wants from the source. The answers come in a later frame.
type needs struct {
	// What the snapshot must hold.
	columns             []model.Column
	detail              bool // parts, and the rows of fields with labels
	objectivesOverRange bool // those of the window are always there

	// What is asked once the snapshot is there.
	charts chartNeeds
	viewQueries
}

// chartNeeds asks for the lines of some panels.
type chartNeeds struct {
	panels []panel
	points int
	scope  []string // nil for that of the screen
}
