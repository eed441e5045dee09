package ui

import (
	"cmp"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"github.com/llmtop/llmtop/internal/screen/canvas"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/themes"
)

// The size of a terminal that does not know its own.
const (
	defaultWidth  = 80
	defaultHeight = 24
)

// mode is what fills the screen.
type mode int

const (
	browsing mode = iota
	choosingColumns
	readingHelp
)

// dashboard is the root Bubble Tea model.
type dashboard struct {
	options       Options
	width, height int
	palette       palette
	themeIndex    int
	colors        colorprofile.Profile // that the terminal has

	// What the user asks for: which scope, at what time, over which spans.
	scope
	clock     clock
	window    time.Duration
	span      time.Duration // the range of the charts
	interval  time.Duration
	readout   time.Time // of the cursor on the charts; zero for none
	overlaid  bool      // the charts also show the day before
	eventStep int       // a jump to an event, which waits for the events
	recording recording
	clips     []*clip // that are being saved

	tabs    []tab
	tab     int                  // the one in view
	found   map[*deviceKind]bool // the kinds of device that have been seen
	touched bool                 // the user has pressed a key or clicked

	feed     feed
	replicas table
	groups   groupList
	table    *table // whichever of those is in view
	plan     plan

	mode    mode
	prompt  *prompt // has the keyboard, unless it is nil
	chooser chooser
	help    help
	notice  notice

	show        func(frame)
	drawn       bool
	provisional bool // the view has changed, and its figures are on their way
}

func newDashboard(o Options) *dashboard {
	o.Location = cmp.Or(o.Location, time.Local)
	if len(o.Themes) == 0 {
		o.Themes = []themes.Theme{{}}
	}
	d := &dashboard{
		options: o, width: defaultWidth, height: defaultHeight,
		window:   cmp.Or(o.Question.Window, model.DefaultWindow),
		span:     cmp.Or(o.Question.Range, model.DefaultRange),
		interval: o.Source.Interval(), clock: newClock(o.Replay),
		scope: scope{groupBy: o.Question.GroupBy},
		found: map[*deviceKind]bool{},
		feed:  feed{due: true, started: o.Source.Now(), every: tea.Every},
	}
	d.tabs = d.newTabs()
	o.Sort.Column = cmp.Or(o.Sort.Column, d.column("name"))
	newTable := func() table {
		return table{chosen: o.Columns, order: o.Sort, filter: o.Filter, marked: map[string]bool{}}
	}
	d.replicas, d.groups, d.table = newTable(), groupList{table: newTable(), valueOf: map[string]string{}}, &d.replicas
	d.useTheme(max(slices.IndexFunc(o.Themes, func(t themes.Theme) bool { return t.Name() == o.Theme }), 0))
	return d
}

func (d *dashboard) column(name string) model.Column { return d.options.Catalog.MustColumn(name) }

func (d *dashboard) Init() tea.Cmd { return d.settle() }

func (d *dashboard) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmd tea.Cmd
	tab := d.tab
	switch msg := msg.(type) {
	case tickMsg:
		return d, d.takeTick(msg)
	case snapshotMsg:
		cmd = tea.Batch(d.takeSnapshot(msg), d.settle())
		// The frame waits for the charts that go with the snapshot, to change all at once.
		d.drawn = d.drawn && d.feed.busy && !d.provisional
		return d, cmd
	case chartsMsg:
		d.takeCharts(msg)
	case *clip:
		d.takeClip(msg)
	case tea.WindowSizeMsg:
		d.width, d.height = cmp.Or(msg.Width, defaultWidth), cmp.Or(msg.Height, defaultHeight)
	case tea.ColorProfileMsg:
		d.colors = msg.Profile
		d.useTheme(d.themeIndex)
	case tea.KeyPressMsg:
		cmd, d.touched = d.press(msg), true
	case tea.PasteMsg:
		d.editPrompt(msg)
	case tea.MouseClickMsg:
		d.touched = true
		d.click(msg.Mouse())
	case tea.MouseWheelMsg:
		d.wheel(msg.Mouse())
	default:
		return d, nil
	}
	cmd = tea.Batch(cmd, d.settle())
	d.drawn, d.provisional = false, d.provisional || d.tab != tab
	return d, cmd
}

// settle lays the screen out again and asks for whatever it lacks.
func (d *dashboard) settle() tea.Cmd {
	d.pickTable()
	d.plan = d.planScreen()
	return d.ask()
}

func (d *dashboard) View() tea.View {
	if !d.drawn {
		d.drawn, d.provisional = true, d.provisional && d.feed.busy
		const soonAnswered = 200 // instances; for more, waiting would only delay the answer to the key
		d.show(frame{d.draw(), d.provisional && len(d.feed.snapshot.Instances) <= soonAnswered})
	}
	view := tea.View{AltScreen: true}
	if !d.options.NoMouse {
		view.MouseMode = tea.MouseModeCellMotion
	}
	return view
}

// body is the rows between the header and the foot.
func (d *dashboard) body() band {
	trouble, _, _ := d.foot()
	return band{1, trouble.top - 1}
}

// foot is the rows under the body.
func (d *dashboard) foot() (trouble, timeline, keyBar band) {
	keyBar = band{d.height, 0}
	if d.height >= 5 {
		keyBar = band{d.height - 1, 1}
	}
	timeline = band{keyBar.top - d.timelineRows(), d.timelineRows()}
	rows := min(len(d.fileTroubles()), d.height/8, 1)
	return band{timeline.top - rows, rows}, timeline, keyBar
}

func (d *dashboard) draw() canvas.Canvas {
	c := canvas.New(d.width, d.height, d.options.ASCII, d.palette.style(themes.Text))
	d.drawHeader(c.Row(0))
	switch d.mode {
	case readingHelp:
		d.drawHelp(d.body().of(c))
	case choosingColumns:
		d.drawChooser(d.body().of(c))
	default:
		d.view().draw(c)
	}
	trouble, timeline, keyBar := d.foot()
	d.palette.write(trouble.of(c), 0, 0, slices.Concat(d.troubleLines(d.fileTroubles(), 1)...))
	d.drawTimeline(timeline.of(c))
	d.drawKeyBar(keyBar.of(c))
	return c
}
