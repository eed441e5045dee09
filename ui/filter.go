package ui

import (
	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"

	"github.com/llmtop/llmtop/internal/canvas"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/themes"
)

const longestFilter = 200

func (d *dashboard) startFilter() {
	d.mode, d.filterError = filtering, nil
	d.filterInput = textinput.New()
	d.filterInput.CharLimit = longestFilter
	d.filterInput.SetValue(d.table.filter.String())
	d.filterInput.Focus()
}

func (d *dashboard) filterActions() []action {
	keep := bind("", "", d.browse, "enter").hinted("Enter", "keep", 0)
	if d.filterError != nil {
		keep = action{}
	}
	drop := func() {
		d.table.rearrange(d.table.order, model.Filter{})
		d.browse()
	}
	return []action{
		keep, bind("", "", drop, "esc").hinted("Esc", "show all", 1),
		bind("", "", func() { d.move(-1) }, "up"), bind("", "", func() { d.move(1) }, "down"),
	}
}

// editFilter applies the filter as it is typed. Until the text makes sense, the last filter that did stays.
func (d *dashboard) editFilter(msg tea.Msg) {
	if d.mode != filtering {
		return
	}
	// The input's commands only blink its own cursor and read the clipboard.
	d.filterInput, _ = d.filterInput.Update(msg)
	filter, err := d.options.Catalog.Filter(d.filterInput.Value())
	if d.filterError = err; err == nil && filter.String() != d.table.filter.String() {
		d.table.rearrange(d.table.order, filter)
	}
}

// drawFilterPrompt returns the room that is left for hints.
func (d *dashboard) drawFilterPrompt(c canvas.Canvas) canvas.Canvas {
	text, at := []rune(d.filterInput.Value()+" "), d.filterInput.Position()
	prompt := line{accent("/"), plain(string(text[:at])), {string(text[at]), themes.Badge}}
	start := min(c.Width()-prompt.width(), 0)
	x := d.palette.write(c, start, 0, append(prompt, plain(string(text[at+1:])))) + 2
	switch {
	case d.filterError != nil:
		d.palette.write(c, x, 0, line{{canvas.Truncate(d.filterError.Error(), c.Width()-x), themes.Critical}})
		x = c.Width()
	case len(text) == 1:
		x = d.palette.write(c, x, 0, line{muted("a word, or like waiting>0 or state!=up")}) + 2
	}
	return c.Sub(max(x, c.Width()-len("Enter keep  Esc show all")), 0, c.Width(), 1)
}
