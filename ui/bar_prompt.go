package ui

import (
	"strings"

	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"

	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/themes"
)

const longestPrompt = 200

// prompt is a line of text being typed in the key bar. It has either onChange or onEnter.
type prompt struct {
	input   textinput.Model
	sign    string // before the text
	example string // shown while there is no text
	err     error

	onChange func(text string) error // on an error, the last text that made sense stays in force
	onEnter  func(f *frame, text string) (intent, error)
}

// newFilterPrompt applies its text as it is typed. Esc applies the empty text.
func newFilterPrompt(text, example string, onChange func(string) error) *prompt {
	return &prompt{input: newInput(text), sign: "/", example: example, onChange: onChange}
}

// newSearchPrompt is a filter for which any text makes sense.
func newSearchPrompt(text, example string, onChange func(string)) *prompt {
	return newFilterPrompt(text, example, func(text string) error {
		onChange(text)
		return nil
	})
}

// newEntryPrompt applies its text only once it is whole.
func newEntryPrompt(sign, example string, onEnter func(*frame, string) (intent, error)) *prompt {
	return &prompt{input: newInput(""), sign: sign, example: example, onEnter: onEnter}
}

func newInput(text string) textinput.Model {
	input := textinput.New()
	input.CharLimit = longestPrompt
	input.SetValue(text)
	input.Focus()
	return input
}

func (p *prompt) keys(f *frame) []action {
	if p.onEnter != nil {
		return []action{
			onKey("enter").hinted("Enter", "go", 0).decides(func() intent { return p.enter(f) }),
			onKey("esc").hinted("Esc", "cancel", 1).asks(closePrompt{}),
		}
	}
	showAll := func() intent {
		_ = p.onChange("") // the empty text always makes sense
		return closePrompt{}
	}
	return []action{
		onKey("enter").hinted("Enter", "keep", 0).when(p.err == nil).asks(closePrompt{}),
		onKey("esc").hinted("Esc", "show all", 1).decides(showAll),
		onKey("up").asks(scroll{rows: -1}),
		onKey("down").asks(scroll{rows: 1}),
	}
}

func (p *prompt) enter(f *frame) intent {
	result, err := p.onEnter(f, p.input.Value())
	p.err = err
	if err != nil {
		return nil
	}
	return inOrder{closePrompt{}, result}
}

func (p *prompt) edit(msg tea.Msg) {
	// The input's commands only blink its own cursor and read the clipboard.
	p.input, _ = p.input.Update(msg)
	p.err = nil
	if p.onChange != nil {
		p.err = p.onChange(p.input.Value())
	}
}

// draw returns the room that is left for hints.
func (p *prompt) draw(f *frame, c canvas.Canvas) canvas.Canvas {
	text := []rune(p.input.Value() + " ") // at the end of the text, the cursor stands on the space
	at := p.input.Position()
	toCursor := line{accent(p.sign), plain(string(text[:at])), styled(themes.Badge, string(text[at]))}
	start := min(c.Width()-toCursor.width(), 0) // a long text scrolls off to the left
	x := f.palette.write(c, start, 0, append(toCursor, plain(string(text[at+1:])))) + columnGap
	switch {
	case p.err != nil:
		f.palette.write(c, x, 0, line{styled(themes.Critical, canvas.Truncate(p.err.Error(), c.Width()-x))})
		x = c.Width()
	case p.input.Value() == "":
		x = f.palette.write(c, x, 0, line{muted(p.example)}) + columnGap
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

// hasWords reports whether every word of a search occurs in a text, whatever its case.
func hasWords(text, search string) bool {
	text = strings.ToLower(text)
	for word := range strings.FieldsSeq(strings.ToLower(search)) {
		if !strings.Contains(text, word) {
			return false
		}
	}
	return true
}
