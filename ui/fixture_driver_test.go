package ui

import (
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/llmtop/llmtop/model"
)

// driver stands in for Bubble Tea. It runs commands at once and holds ticks back.
type driver struct {
	*dashboard
	t    testing.TB
	tick tea.Msg
	wait time.Duration // before that tick
	quit bool
}

func newDriver(t testing.TB, o Options) *driver {
	d := &driver{dashboard: newDashboard(o), t: t}
	d.timers.every = func(wait time.Duration, tick func(time.Time) tea.Msg) tea.Cmd {
		d.tick = tick(time.Time{})
		d.wait = wait
		return nil
	}
	d.timers.after = func(_ time.Duration, over func(time.Time) tea.Msg) tea.Cmd {
		return func() tea.Msg { return over(time.Time{}) }
	}
	return d
}

func start(t testing.TB, o Options, width, height int) *driver {
	d := newDriver(t, o)
	d.run(d.Init())
	d.resize(width, height)
	return d
}

func (d *driver) run(cmd tea.Cmd) {
	if cmd == nil {
		return
	}
	switch msg := cmd().(type) {
	case tea.BatchMsg:
		for _, cmd := range msg {
			d.run(cmd)
		}
	case tea.QuitMsg:
		d.quit = true
	default:
		d.send(msg)
	}
}

func (d *driver) send(msg tea.Msg) {
	_, cmd := d.Update(msg)
	d.View()
	d.run(cmd)
}

func (d *driver) resize(width, height int) { d.send(tea.WindowSizeMsg{Width: width, Height: height}) }

// advance moves the clock on and delivers the pending tick.
func (d *driver) advance(by time.Duration) {
	source := storeOf(d.options)
	source.now = source.now.Add(by)
	d.send(d.tick)
}

var namedKeys = map[string]rune{
	"enter": tea.KeyEnter, "esc": tea.KeyEscape, "space": tea.KeySpace, "tab": tea.KeyTab,
	"pgdown": tea.KeyPgDown, "left": tea.KeyLeft, "right": tea.KeyRight,
}

// keys presses named keys, and types anything else.
func (d *driver) keys(keys ...string) {
	for _, name := range keys {
		if code, ok := namedKeys[name]; ok {
			d.send(tea.KeyPressMsg{Code: code})
			continue
		}
		for _, r := range name {
			d.send(tea.KeyPressMsg{Code: r, Text: string(r)})
		}
	}
}

// clickOn clicks on the last place where the screen has text.
func (d *driver) clickOn(text string) {
	d.t.Helper()
	d.want(text)
	screen := d.screen()
	before := strings.Split(screen[:strings.LastIndex(screen, text)], "\n")
	y := len(before) - 1
	d.clickAt(ansi.StringWidth(before[y]), y)
}

func (d *driver) clickAt(x, y int) { d.send(tea.MouseClickMsg{Button: tea.MouseLeft, X: x, Y: y}) }

func (d *driver) overview() *overview { return d.tabs.all[homeTab].view.(*overview) }

// fillsTerminal reports whether the screen has exactly the terminal's size.
// Around an overlay a line may end early, since Lip Gloss trims the blanks at its end.
func (d *driver) fillsTerminal() bool {
	lines := strings.Split(d.View().Content, "\n")
	body := d.frame().body
	for y, l := range lines {
		aroundOverlay := len(d.overlays) > 0 && (y < body.top || y >= body.bottom())
		width := ansi.StringWidth(l)
		if width > d.width || width < d.width && !aroundOverlay {
			return false
		}
	}
	return len(lines) == d.height
}

func (d *driver) screen() string {
	lines := strings.Split(ansi.Strip(d.View().Content), "\n")
	for i := range lines {
		lines[i] = strings.TrimRight(lines[i], " ")
	}
	return strings.Join(lines, "\n") + "\n"
}

func (d *driver) want(texts ...string) {
	d.t.Helper()
	for _, text := range texts {
		if !strings.Contains(d.screen(), text) {
			d.t.Fatalf("no %q in\n%s", text, d.screen())
		}
	}
}

func (d *driver) wantNo(texts ...string) {
	d.t.Helper()
	for _, text := range texts {
		if strings.Contains(d.screen(), text) {
			d.t.Fatalf("%q in\n%s", text, d.screen())
		}
	}
}

func (d *driver) wantSelected(name string) {
	d.t.Helper()
	if got := d.overview().list(d.frame()).selected().name; got != name {
		d.t.Fatalf("%s is selected, not %s, in\n%s", got, name, d.screen())
	}
	d.want(" " + name + " ")
}

// scrape moves on by a second, in which each server answers, or else goes into a state.
func (d *driver) scrape(state model.State, servers ...server) {
	source := storeOf(d.options)
	for _, s := range servers {
		sample := s.sample(source.now.Add(time.Second))
		if state != model.Up {
			sample.State = state
			sample.Layout, sample.Values = nil, nil
		}
		if state != model.Up && state != model.Removed { // a target that just leaves gives no cause
			sample.Cause = "no node has a free GPU"
		}
		source.Add(sample)
	}
	d.advance(time.Second)
}
