package alert

import (
	"maps"
	"slices"
	"sync"

	"github.com/llmtop/llmtop/model"
)

// Gate holds alerts back during planned work. It is safe for concurrent use.
//
// What fires and clears within a silence is never sent. What outlasts it is sent as it ends.
// What was sent before it is cleared as usual, so that nobody is left with an open page.
type Gate struct {
	send func(Alert)

	mu     sync.Mutex
	isShut bool
	held   map[subject]Alert
	sent   map[subject]model.Severity // of those that their receivers take to be firing
}

// NewGate returns an open gate. Firing are the alerts that an earlier run sent and did not clear.
func NewGate(send func(Alert), firing []Alert) *Gate {
	g := &Gate{send: send, held: map[subject]Alert{}, sent: map[subject]model.Severity{}}
	for _, a := range firing {
		g.sent[a.subject()] = a.Severity
	}
	return g
}

// Send passes an alert on, unless it is to be held back or was never sent.
func (g *Gate) Send(a Alert) {
	g.mu.Lock()
	defer g.mu.Unlock()
	about := a.subject()
	if a.Firing && g.isShut {
		a.Evidence = slices.Clone(a.Evidence)
		g.held[about] = a
		return
	}
	_, wasHeld := g.held[about]
	delete(g.held, about)
	severity, wasSent := g.sent[about]
	if wasHeld && !wasSent {
		return
	}
	if wasHeld {
		a.Severity = severity // nobody has heard that it got worse
	}
	g.pass(a)
}

func (g *Gate) pass(a Alert) {
	delete(g.sent, a.subject())
	if a.Firing {
		g.sent[a.subject()] = a.Severity
	}
	g.send(a)
}

// Shut begins a silence.
func (g *Gate) Shut() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.isShut = true
}

// Open ends a silence, sends the alerts that still fire, oldest first, and returns their number.
func (g *Gate) Open() (released int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.isShut = false
	held := slices.SortedFunc(maps.Values(g.held), func(a, b Alert) int { return a.At.Compare(b.At) })
	clear(g.held)
	for _, a := range held {
		g.pass(a)
	}
	return len(held)
}

// Held is the number of alerts that fire and have not been sent.
func (g *Gate) Held() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return len(g.held)
}
