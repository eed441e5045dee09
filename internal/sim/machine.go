package sim

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"time"
)

const (
	gpusPerMachine = 8
	podNamespace   = "inference"
	podContainer   = "server"
)

// A machine holds servers, each in a pod named after it, and GPUs of one board.
type machine struct {
	name    string
	start   time.Time
	board   *board
	servers []*Server
	owners  []*Server // of the GPUs in use, which come first

	// What the pages are written from: copies, so that no server waits for a page.
	mu    sync.Mutex
	now   float64
	cards [gpusPerMachine]card
	pods  []podReading // at the last collection
	total podReading   // of all pods, now
}

// NewExporters places servers on machines. It returns two exporters for each:
// node-0-dcgm for its GPUs, and node-0-host for the host and its containers.
func NewExporters(servers []*Server) []Endpoint {
	var exporters []Endpoint
	for _, m := range place(servers) {
		exporters = append(exporters,
			&machineExporter{name: m.name + "-dcgm", machine: m, page: newDCGMPage(m)},
			&machineExporter{name: m.name + "-host", machine: m, page: newHostPage(m)})
	}
	return exporters
}

// place fills one machine of each board at a time. It never goes back to a
// gap, which leaves some GPUs idle in a fleet of any size.
func place(servers []*Server) []*machine {
	var machines []*machine
	filling := map[*board]*machine{}
	for _, s := range servers {
		b := s.profile.model.board
		m := filling[b]
		if m == nil || len(m.owners)+len(s.cards) > gpusPerMachine {
			m = &machine{name: "node-" + strconv.Itoa(len(machines)), start: s.start, board: b}
			for i := range m.cards {
				m.cards[i] = newCard(b, soundRise)
			}
			machines = append(machines, m)
			filling[b] = m
		}
		m.servers = append(m.servers, s)
		m.pods = append(m.pods, podReading{})
		for range s.cards {
			m.owners = append(m.owners, s)
		}
	}
	return machines
}

// advance runs the machine's servers and copies their readings.
func (m *machine) advance(to float64) {
	m.now = max(m.now, to)
	m.total = podReading{}
	gpu := 0
	for i, s := range m.servers {
		s.mu.Lock()
		s.advance(m.now)
		gpu += copy(m.cards[gpu:], s.cards)
		m.pods[i] = s.pod
		live := s.readPod(s.now)
		s.mu.Unlock()

		m.total.spending = m.total.plus(live.spending)
		m.total.rss += live.rss
		m.total.cache += live.cache
		m.total.connections += live.connections
	}
}

// uuid looks random and is the same in every run.
func uuid(of string) string {
	h := sha256.Sum256([]byte(of))
	return fmt.Sprintf("%x-%x-%x-%x-%x", h[:4], h[4:6], h[6:8], h[8:10], h[10:16])
}

// A machineExporter serves one page about a machine.
type machineExporter struct {
	name    string
	machine *machine
	page    *layout[*machine]
}

func (e *machineExporter) Name() string { return e.name }

func (e *machineExporter) Handler(now func() time.Time) http.Handler { return handler(e.answer, now) }

func (e *machineExporter) answer(dst []byte, path string, h http.Header, at time.Time) (body []byte, status int) {
	if path != "/metrics" {
		return dst, http.StatusNotFound
	}
	m := e.machine
	m.mu.Lock()
	defer m.mu.Unlock()

	m.advance(at.Sub(m.start).Seconds())
	h["Content-Type"] = metricsType
	return e.page.appendPage(dst, m), http.StatusOK
}
