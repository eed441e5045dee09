package diagnose

import (
	"cmp"
	"math"
	"slices"
	"sort"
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

	restarts int
	memories
}

// memories are of one process.
type memories struct {
	recent       readings  // one for each tick
	past         readings  // one for each window
	troubled     bool      // in this examination
	fullest      []peak    // its largest batches: each later and smaller than the one before
	quietSince   time.Time // it has had requests, and made no token, since then
	tookNoPrompt bool      // its KV cache shows that no long prompt came in as the quiet began
	restarted    time.Time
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
			p = &patient{columns: &s.columns, restarts: in.Restarts}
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
	for m, column := range p.columns.of {
		p.now[m] = number(p.Figures, column)
	}
	switch {
	case p.Restarts > p.restarts:
		p.memories = memories{restarted: p.Sampled} // a new process has no past
	case p.Restarts < p.restarts:
		p.restarted = time.Time{} // it was several processes answering in turn
	}
	p.restarts = p.Restarts
	if !p.State.HasFigures() || p.State == model.Ambiguous {
		p.recent, p.quietSince = nil, time.Time{}
		return
	}
	if n := len(p.recent); n > 0 && !p.Sampled.After(p.recent[n-1].sampled) {
		return
	}
	p.recent = append(p.recent, reading{figures: p.now, sampled: p.Sampled})
	for len(p.recent) > 2 && p.Sampled.Sub(p.recent[1].sampled) >= recentMemory {
		p.recent = slices.Delete(p.recent, 0, 1)
	}
	p.fullest = slices.DeleteFunc(p.fullest, func(o peak) bool { return o.running <= p.now[running] || p.at.Sub(o.at) > Memory })
	if known(p.now[running]) {
		p.fullest = append(p.fullest, peak{at: p.at, running: p.now[running]})
	}
	p.noteProgress()
}

// remember keeps one reading for each window of the clock, and marks it if the window had trouble.
func (p *patient) remember() {
	if len(p.recent) == 0 {
		return
	}
	newest := p.recent[len(p.recent)-1]
	startsWindow := len(p.past) == 0 || newest.sampled.Truncate(window).After(p.past[len(p.past)-1].sampled)
	if startsWindow {
		p.past = slices.DeleteFunc(p.past, func(r reading) bool { return p.at.Sub(r.sampled) > Memory })
		p.past = append(p.past, newest)
	}
	if p.troubled || p.now[waiting] > p.now[running] {
		p.past[len(p.past)-1].troubled = true
	}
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

// calm returns the earlier readings in which it served requests with no sign of trouble.
func (p *patient) calm() readings {
	unfit := func(r reading) bool { return r.troubled || firstKnown(r.figures[output], 0) == 0 }
	earlier := p.past[:sort.Search(len(p.past), func(i int) bool { return p.Sampled.Sub(p.past[i].sampled) <= window })]
	if !slices.ContainsFunc(earlier, unfit) {
		return earlier // as it mostly is, and then there is no need to copy
	}
	return slices.DeleteFunc(slices.Clone(earlier), unfit)
}

// usual is a figure's median while calm; NaN until there have been two such windows.
func (p *patient) usual(m measure) float64 {
	if calm := p.calm(); len(calm) > 1 {
		return median(calm.values(m))
	}
	return math.NaN()
}

// pooled returns the present reading and the earlier ones of a span, whose windows do not overlap it.
func (p *patient) pooled(span time.Duration) (pooled readings) {
	for _, r := range p.past {
		if age := p.Sampled.Sub(r.sampled); age >= window-Tick && age < span-window+Tick {
			pooled = append(pooled, r)
		}
	}
	return append(pooled, reading{figures: p.now})
}

// served is the requests a second that leave the queue.
func (p *patient) served() float64 {
	return firstKnown(p.now[started]/max(window, p.gap()).Seconds(), p.now[ended])
}

// gap is the time between its last two readings, to which a window stretches.
func (p *patient) gap() time.Duration {
	if len(p.recent) < 2 {
		return 0
	}
	return p.Sampled.Sub(p.recent[len(p.recent)-2].sampled)
}

// arrivals is the requests a second that it receives: those served, and the growth of the queue.
func (p *patient) arrivals() float64 {
	rs := p.last(window)
	if rs == nil {
		return math.NaN()
	}
	growth := (p.now[waiting] - rs[0].figures[waiting]) / p.Sampled.Sub(rs[0].sampled).Seconds()
	return max(p.served()+firstKnown(growth, 0), 0)
}
