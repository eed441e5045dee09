package ui

import (
	"slices"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"
)

// action is something that keys do. The help and the hints in the key bar are made from actions.
//
//	onKey("s").help("s", "Chart instances side by side").hinted("s", "compare", 6).when(atFleet).does(v.toggleComparing)
type action struct {
	key.Binding
	do   func() intent
	cmd  tea.Cmd
	hint part // empty for none
}

// onKey starts an action. With no keys it is only a row of the help.
func onKey(keys ...string) action { return action{Binding: key.NewBinding(key.WithKeys(keys...))} }

// help gives the action a row in the help. One without is described together with the one before it.
func (a action) help(keys, text string) action {
	a.SetHelp(keys, text)
	return a
}

// hinted puts the action in the key bar, where the highest rank is left out first.
func (a action) hinted(keys, word string, rank int) action {
	if word != "" {
		word = " " + word
	}
	a.hint = part{line: line{accent(keys), muted(word)}, rank: rank}
	return a
}

// when disables the action unless a condition holds. It stays in the help.
func (a action) when(condition bool) action {
	a.SetEnabled(condition && a.Enabled())
	return a
}

// does makes the action change its owner's state.
func (a action) does(change func()) action {
	return a.decides(func() intent {
		change()
		return nil
	})
}

// asks makes the action return an intent.
func (a action) asks(i intent) action { return a.decides(func() intent { return i }) }

// decides makes the action run a function, which may both change its owner's state and return an intent.
func (a action) decides(do func() intent) action {
	a.do = do
	return a
}

// sends makes the action give Bubble Tea a command.
func (a action) sends(cmd tea.Cmd) action {
	a.cmd = cmd
	return a
}

// allWhen is when for several actions.
func allWhen(condition bool, actions []action) []action {
	for i, a := range actions {
		actions[i] = a.when(condition)
	}
	return actions
}

// actionGroup is a section of the help.
type actionGroup struct {
	title   string
	actions []action
}

// hints lists those of the enabled actions. Of two on one key only the first would run, so only it is hinted at.
func hints(actions []action) (parts []part) {
	for _, a := range actions {
		if a.Enabled() && len(a.hint.line) > 0 && !hintsAtKey(parts, a.hint) {
			parts = append(parts, a.hint)
		}
	}
	return parts
}

// hintsAtKey reports whether one of some hints is about the same key as another hint.
func hintsAtKey(hints []part, other part) bool {
	return slices.ContainsFunc(hints, func(hint part) bool { return hint.line[0] == other.line[0] })
}
