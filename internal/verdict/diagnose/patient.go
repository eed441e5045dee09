package diagnose

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/llmtop/llmtop/model"
)

const (
	// Memory is how far back the rules look. A replay that starts this much before a finding's first sign finds it as it was found live.
	Memory = 5 * time.Minute
	// Of that, this much is kept for every tick. The rest has one reading for each window.
	recentMemory = 16 * time.Second
)

// patient is an instance, with what the rules remember of it.
type patient struct {
	*model.Instance
	columns *columns
	engine  *model.Engine
	at      time.Time
	now     figures
	peers   *peers

	lifetimeOf func(id string, at time.Time) figures

	restarts int
	memories
}

// memories are of one process.
type memories struct {
	recent    readings // one for each tick
	past      readings // one for each window
	life      *reading // see lifetime
	troubled  bool     // in this examination it shows a sign, or has a finding open
	fullest   []peak   // its largest batches: each later and smaller than the one before
	quiet     quiet
	unseen    unseen
	parts     []part
	halted    time.Time     // when it was last found stalled or down; zero once it has caught up
	pace      time.Duration // the last gap between two readings, which is kept while it cannot be read
	restarted time.Time
}

type peak struct {
	at      time.Time
	running float64
}

// peerKind is what instances must share to be compared.
type peerKind struct{ model, engine, role, board string }

// admit brings the patients up to date, and returns them in the snapshot's order.
func (s *Store) admit(snap *model.Snapshot) []*patient {
	boards := boardsByInstance(snap.GPUs)
	groups := map[peerKind]*peers{}
	patients := make([]*patient, len(snap.Instances))
	for i := range snap.Instances {
		in := &snap.Instances[i]
		p := s.patients[in.ID]
		if p == nil {
			p = &patient{columns: &s.columns, lifetimeOf: s.lifetimeOf, restarts: in.Restarts}
			s.patients[in.ID] = p
		}
		p.Instance, p.at = in, snap.Time
		p.engine = cmp.Or(s.catalog.Engine(in.Engine), &unknownEngine)
		p.peers = &peers{}
		p.read()
		if in.State == model.Up && in.Model != "" {
			kind := peerKind{model: in.Model, engine: in.Engine, role: in.Role, board: boards[in.ID]}
			groups[kind] = cmp.Or(groups[kind], p.peers)
			p.peers = groups[kind]
			p.peers.members = append(p.peers.members, p)
		}
		patients[i] = p
	}
	s.readParts(patients, snap.Time)
	return patients
}

// unknownEngine stands in until an instance has given a page.
var unknownEngine model.Engine

func boardsByInstance(cards []model.Device) map[string]string {
	boards := map[string]string{}
	for _, card := range cards {
		if card.JoinedBy != model.Shared {
			for _, id := range card.Instances {
				boards[id] = card.Name
			}
		}
	}
	return boards
}

func (p *patient) read() {
	p.now = p.columns.read(p.Figures)
	switch {
	case p.Restarts > p.restarts:
		p.memories = memories{restarted: p.Sampled} // a new process has no past
	case p.Restarts < p.restarts:
		p.restarted = time.Time{} // it was several processes answering in turn
	}
	p.restarts = p.Restarts
	if !p.State.HasFigures() || p.State == model.Ambiguous {
		p.recent, p.parts = nil, nil
		p.quiet, p.unseen = quiet{}, unseen{}
		return
	}
	if n := len(p.recent); n > 0 && !p.Sampled.After(p.recent[n-1].sampled) {
		return
	}
	p.recent = append(p.recent, reading{figures: p.now, sampled: p.Sampled})
	p.recent[len(p.recent)-1].span = p.span()
	p.pace = p.gap()
	for len(p.recent) > 2 && p.Sampled.Sub(p.recent[1].sampled) >= recentMemory {
		p.recent = slices.Delete(p.recent, 0, 1)
	}
	p.fullest = slices.DeleteFunc(p.fullest, func(o peak) bool { return o.running <= p.now[running] })
	if known(p.now[running]) {
		p.fullest = append(p.fullest, peak{at: p.at, running: p.now[running]})
	}
	p.noteUnseen()
	p.noteProgress()
}

// last returns the readings that span so much time, or nil if it has not been watched for that long.
func (p *patient) last(span time.Duration) readings {
	for i := len(p.recent) - 2; i >= 0; i-- {
		if p.Sampled.Sub(p.recent[i].sampled) >= span-Tick/4 {
			return p.recent[i:]
		}
	}
	return nil
}

// spans are those over which rules pool their counts. The longer is for a server with little traffic.
func (p *patient) spans() [2]time.Duration {
	return [2]time.Duration{window, max(3*window, 2*p.pace+Tick)}
}

// pooled returns the present reading and the earlier ones of a span, whose windows do not overlap it.
func (p *patient) pooled(span time.Duration) (pooled readings) {
	for _, r := range p.past {
		if age := p.Sampled.Sub(r.sampled); age >= window-Tick && age+r.span < span+Tick {
			pooled = append(pooled, r)
		}
	}
	return append(pooled, p.recent[len(p.recent)-1])
}

// served is the requests a second that leave the queue.
func (p *patient) served() float64 {
	return firstKnown(p.now[started]/p.span().Seconds(), p.now[ended])
}

// gap is the time between its last two readings, to which a window stretches.
func (p *patient) gap() time.Duration {
	if len(p.recent) < 2 {
		return 0
	}
	return p.Sampled.Sub(p.recent[len(p.recent)-2].sampled)
}

// arrivals is the requests a second that it receives: those served, the growth of the queue, and those that a hung engine has not seen.
func (p *patient) arrivals() float64 {
	rs := p.last(min(window, p.span()))
	if rs == nil {
		return math.NaN()
	}
	growth := firstKnown(p.now[waiting]-rs[0].figures[waiting], 0)
	if p.unseen.count >= fewestUnseen {
		growth += max(firstKnown(p.now[spareFiles]-rs[0].figures[spareFiles], 0), 0)
	}
	return max(p.served()+growth/p.Sampled.Sub(rs[0].sampled).Seconds(), 0)
}

// span is the time that its rates cover: less than a window at first, and more where scrapes are far apart.
func (p *patient) span() time.Duration {
	if p.now[output] > 0 && p.now[tokens] > 0 {
		return time.Duration(p.now[tokens] / p.now[output] * float64(time.Second)).Round(time.Millisecond)
	}
	return max(window, p.gap())
}

// isCoarse reports whether its readings are too far apart for gauges to show what lasts. Counters still do.
func (p *patient) isCoarse() bool { return p.pace > queueSpan }

// overdue is how long the scrape that failed had been waited for. Where scrapes are far apart, the next would come too late.
func (p *patient) overdue() time.Duration {
	if !p.isCoarse() || p.State != model.Down {
		return 0
	}
	return max(p.Since.Sub(p.Sampled)-p.pace, 0)
}
