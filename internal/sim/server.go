package sim

import (
	"encoding/binary"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"
)

// warmUp is how long a server has run before Start: a few request lifetimes.
const warmUp = 30.0

// A Server is one simulated inference server. It does no work between requests.
type Server struct {
	name     string
	start    time.Time
	seed     uint64
	index    int
	profile  *profile
	launch   launcher
	episodes episodes
	outages  cycle

	mu       sync.Mutex
	now      float64
	restarts int
	process  *process // nil until first asked, and during a restart
	retired  spending // by earlier processes

	// As of the last collection.
	cards []card
	pod   podReading
}

// Name is unique in the fleet, such as qwen-0.
func (s *Server) Name() string { return s.name }

// BatchLimit is the most requests that each of its ranks runs at once, as its command line would say.
func (s *Server) BatchLimit() int { return s.profile.maxRunning }

// Handler serves the engine's HTTP API. Each request first advances the
// simulation to now(), unless it is already past that. A server may have
// several handlers, and all are safe for concurrent use.
func (s *Server) Handler(now func() time.Time) http.Handler {
	return handler(s.answer, now)
}

func (s *Server) answer(dst []byte, path string, h http.Header, at time.Time) (body []byte, status int) {
	s.mu.Lock()
	defer s.mu.Unlock()

	s.advance(at.Sub(s.start).Seconds())
	if c, _ := s.episodes.at(s.now); s.process == nil || c.unreachable {
		return dst, http.StatusServiceUnavailable
	}
	body, found := s.process.exporter.answer(dst, path, h)
	if !found {
		return dst, http.StatusNotFound
	}
	return body, http.StatusOK
}

// advance stops at every collection on the way, asked for or not, so that
// temperatures do not depend on the times of scrapes.
func (s *Server) advance(to float64) {
	s.now = max(s.now, to)
	for next := s.pod.at + collectEvery; next <= s.now; next += collectEvery {
		s.runUntil(next)
		s.collect(next)
	}
	s.runUntil(s.now)
}

// runUntil must be called at least once in the life of each process.
func (s *Server) runUntil(t float64) {
	started := -warmUp
	restarts, wentDown := s.outages.latest(t)
	if restarts > 0 {
		started = wentDown + s.outages.length
	}
	if restarts != s.restarts {
		s.process.advance(wentDown)
		s.retired = s.retired.plus(s.process.spent())
		s.restarts = restarts
		s.process = nil
	}
	if t < started {
		return
	}
	if s.process == nil {
		s.process = s.newProcess(started)
	}
	s.process.advance(t)
}

// collect takes the readings of the GPUs and the pod.
func (s *Server) collect(at float64) {
	s.pod = s.readPod(at)
	c, _ := s.episodes.at(at)
	s.cards[0].undergo(c)
	if s.process == nil {
		for i := range s.cards {
			s.cards[i].run(work{}, false)
		}
		return
	}
	gpus := s.profile.model.gpus
	for rank, scheduler := range s.process.schedulers {
		rate := scheduler.collect(at)
		for i := range gpus {
			s.cards[rank*gpus+i].run(rate, true)
		}
	}
}

func (s *Server) newProcess(started float64) *process {
	p := &process{profile: s.profile, epoch: float64(s.start.UnixMilli()) / 1e3, started: started}
	p.exporter = s.launch(p)
	for rank := range p.ranks {
		rng := s.newRand(rank)
		p.schedulers = append(p.schedulers, &scheduler{
			profile:  p.profile,
			recorder: p.exporter.recorder(rank),
			rng:      rng,
			episodes: s.episodes,
			traffic:  newTraffic(s, rng, started),
			cache:    kvCache{total: p.model.kvBlocks},
		})
	}
	return p
}

// newRand gives each rank of each process a stream of its own.
func (s *Server) newRand(rank int) *rand.Rand {
	var key [32]byte
	for i, part := range [...]uint64{s.seed, uint64(s.index), uint64(s.restarts), uint64(rank)} {
		binary.LittleEndian.PutUint64(key[8*i:], part)
	}
	// ChaCha8 mixes keys that are nearly alike; PCG is smaller and faster.
	mixer := rand.NewChaCha8(key)
	return rand.New(rand.NewPCG(mixer.Uint64(), mixer.Uint64()))
}
