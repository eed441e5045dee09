package ui

import (
	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"

	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/themes"
)

const longestPrompt = 200

// prompt is a filter, a search or a time being typed in the key bar.
type prompt struct {
	input   textinput.Model
	example string
	apply   func(text string) error // on an error, the last text that made sense stays in force
	err     error
	onEnter bool // the text is a time, which is applied only once it is whole
}

func (d *dashboard) startPrompt(text, example string, apply func(string) error) {
	d.prompt = &prompt{input: textinput.New(), example: example, apply: apply}
	d.prompt.input.CharLimit = longestPrompt
	d.prompt.input.SetValue(text)
	d.prompt.input.Focus()
}

func (d *dashboard) promptActions() []action {
	if d.prompt.onEnter {
		enter := func() {
			if d.prompt.err = d.prompt.apply(d.prompt.input.Value()); d.prompt.err == nil {
				d.prompt = nil
			}
		}
		return []action{bind("", "", enter, "enter").hinted("Enter", "go", 0), bind("", "", func() { d.prompt = nil }, "esc").hinted("Esc", "cancel", 1)}
	}
	drop := func() {
		_ = d.prompt.apply("") // no text always makes sense
		d.prompt = nil
	}
	return []action{
		bind("", "", func() { d.prompt = nil }, "enter").when(d.prompt.err == nil).hinted("Enter", "keep", 0),
		bind("", "", drop, "esc").hinted("Esc", "show all", 1),
		bind("", "", func() { d.move(-1) }, "up"), bind("", "", func() { d.move(1) }, "down"),
	}
}

// editPrompt applies the text as it is typed.
func (d *dashboard) editPrompt(msg tea.Msg) {
	if d.prompt == nil {
		return
	}
	// The input's commands only blink its own cursor and read the clipboard.
	d.prompt.input, _ = d.prompt.input.Update(msg)
	if d.prompt.err = nil; !d.prompt.onEnter {
		d.prompt.err = d.prompt.apply(d.prompt.input.Value())
	}
}

// drawPrompt returns the room that is left for hints.
func (d *dashboard) drawPrompt(c canvas.Canvas) canvas.Canvas {
	text, at := []rune(d.prompt.input.Value()+" "), d.prompt.input.Position()
	prompt := line{accent("/"), plain(string(text[:at])), {string(text[at]), themes.Badge}}
	if d.prompt.onEnter {
		prompt[0].text = "@"
	}
	start := min(c.Width()-prompt.width(), 0)
	x := d.palette.write(c, start, 0, append(prompt, plain(string(text[at+1:])))) + 2
	switch {
	case d.prompt.err != nil:
		d.palette.write(c, x, 0, line{{canvas.Truncate(d.prompt.err.Error(), c.Width()-x), themes.Critical}})
		x = c.Width()
	case len(text) == 1:
		x = d.palette.write(c, x, 0, line{muted(d.prompt.example)}) + 2
	}
	return c.Sub(max(x, c.Width()-len("Enter keep  Esc show all")), 0, c.Width(), 1)
}

// searchNote shows, in a box's border, the search that is in force.
func searchNote(search string) line {
	if search == "" {
		return nil
	}
	return line{muted("search "), accent(search)}
}
