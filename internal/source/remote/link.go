package remote

import (
	"context"
	"sync"
	"time"

	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/scrape"
)

const (
	shortestBackOff = time.Second
	longestBackOff  = 30 * time.Second
	// Hosts ban an address whose logins fail often.
	backOffWhenDenied = 3 * time.Minute
)

// link keeps a connection to one host, from its first use until it is closed.
type link struct {
	login
	name     string // of the host, as shown
	interval time.Duration
	after    func(time.Duration) <-chan time.Time // times the wait between two attempts

	begin   sync.Once
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
	tried   chan struct{} // closed once the first attempt has an outcome

	mu      sync.Mutex
	current *master
	failure error // why there is none
}

func newLink(to login, name string, interval time.Duration) *link {
	ctx, cancel := context.WithCancel(context.Background())
	return &link{login: to, name: name, interval: interval, after: time.After, ctx: ctx, cancel: cancel, tried: make(chan struct{})}
}

// master returns the connection, or why there is none. It waits only for the first attempt.
func (l *link) master(ctx context.Context) (*master, error) {
	l.begin.Do(func() { l.running.Go(l.keep) })
	select {
	case <-l.tried:
	case <-l.ctx.Done():
		return nil, l.ctx.Err()
	case <-ctx.Done():
		return nil, scrape.Failure(model.Starting, "ssh is still connecting; if this lasts, try `"+l.byHand()+"`, or raise --timeout")
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.current, l.failure
}

func (l *link) set(m *master, failure error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.current == nil && l.failure == nil {
		close(l.tried)
	}
	l.current = m
	l.failure = failure
}

// keep connects again and again, until the link is closed.
func (l *link) keep() {
	for wait := shortestBackOff; ; wait = min(2*wait, longestBackOff) {
		began := time.Now()
		state, cause := l.connect()
		l.set(nil, scrape.Failure(state, cause))
		if state == model.Denied {
			wait = backOffWhenDenied
		} else if time.Since(began) > 2*loginDeadline { // so it was a connection that lasted
			wait = shortestBackOff
		}
		select {
		case <-l.after(wait):
		case <-l.ctx.Done():
			return
		}
	}
}

// connect holds one connection for as long as it lasts, and tells why it ended.
func (l *link) connect() (model.State, string) {
	m, err := startMaster(l.login)
	if err != nil {
		return model.Down, "cannot run ssh (" + err.Error() + "); check that OpenSSH's client is on PATH and that TMPDIR can be written"
	}
	if !m.awaitLogin(l.ctx) {
		m.end()
		return explainLogin(l.login, m.log.since(0))
	}
	readGPUs, stopGPUs := watchGPUs(m, l.interval)
	m.readGPUs = readGPUs
	l.set(m, nil)
	select {
	case <-m.gone:
	case <-l.ctx.Done():
	}
	l.set(nil, errDropped)
	m.end()
	stopGPUs()
	return model.Down, dropped
}

func (l *link) close() {
	l.cancel()
	l.begin.Do(func() {}) // nothing starts after this
	l.running.Wait()
}
