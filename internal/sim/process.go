package sim

import "net/http"

// A process is one run of a server, from its start to its next restart.
type process struct {
	*profile
	epoch        float64 // Unix time of Options.Start
	started, now float64
	schedulers   []*scheduler // one for each rank
	exporter     exporter
}

// An exporter keeps a process's metrics and speaks its engine's HTTP API.
type exporter interface {
	recorder(rank int) recorder
	// answer sets the headers for a path and appends its body to dst.
	answer(dst []byte, path string, h http.Header) (body []byte, found bool)
}

// A launcher makes the exporter of a new process. It holds what the servers of
// one profile share, such as the text of their page.
type launcher func(*process) exporter

// Header values are shared to save an allocation on every answer.
var (
	metricsType = []string{"text/plain; version=0.0.4; charset=utf-8"}
	jsonType    = []string{"application/json; charset=utf-8"}
)

// advance runs the ranks' events in order of time. Taking one rank after
// another would let the times of scrapes change how shared sums are rounded.
func (p *process) advance(to float64) {
	p.now = to
	for {
		first := p.schedulers[0]
		for _, s := range p.schedulers[1:] {
			if s.nextEvent() < first.nextEvent() {
				first = s
			}
		}
		if first.nextEvent() > to {
			return
		}
		first.handleEvent()
	}
}

func (p *process) uptime() float64 { return p.now - p.started }

func (p *process) startedUnix() float64 { return p.epoch + p.started }

// inFlight is the number of requests that are running or waiting.
func (p *process) inFlight() int {
	n := 0
	for _, s := range p.schedulers {
		n += len(s.running) + len(s.waiting)
	}
	return n
}
