package ui

import (
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
)

// driver stands in for Bubble Tea. It runs commands at once and holds ticks back.
type driver struct {
	*dashboard
	t    testing.TB
	tick tea.Msg
	wait time.Duration // before that tick
	quit bool
	last frame
}

func newDriver(t testing.TB, o Options) *driver {
	d := &driver{dashboard: newDashboard(o), t: t}
	d.show = func(f frame) { d.last = f }
	return d
}

func start(t testing.TB, o Options, width, height int) *driver {
	d := newDriver(t, o)
	d.feed.every = func(wait time.Duration, tick func(time.Time) tea.Msg) tea.Cmd {
		d.tick, d.wait = tick(time.Time{}), wait
		return nil
	}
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
	d.dashboard.View()
	d.run(cmd)
}

// View gives the last frame as text.
func (d *driver) View() tea.View {
	d.dashboard.View()
	return tea.NewView(d.last.String())
}

func (d *driver) resize(width, height int) { d.send(tea.WindowSizeMsg{Width: width, Height: height}) }

// advance moves the clock on and delivers the pending tick.
func (d *driver) advance(by time.Duration) {
	source := d.options.Source.(*storeSource)
	source.now = source.now.Add(by)
	d.send(d.tick)
}

var namedKeys = map[string]rune{
	"enter": tea.KeyEnter, "esc": tea.KeyEscape, "space": tea.KeySpace, "pgdown": tea.KeyPgDown, "right": tea.KeyRight, "tab": tea.KeyTab,
	"left": tea.KeyLeft,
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
	d.send(tea.MouseClickMsg{Button: tea.MouseLeft, X: ansi.StringWidth(before[len(before)-1]), Y: len(before) - 1})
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
	if got := d.table.rows[d.table.cursor.index].Name; got != name {
		d.t.Fatalf("%s is selected, not %s, in\n%s", got, name, d.screen())
	}
	d.want(" " + name + " ")
}
