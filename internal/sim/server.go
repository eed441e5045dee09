package sim

import (
	"encoding/binary"
	"math/rand/v2"
	"net/http"
	"strconv"
	"sync"
	"time"
)

// warmUp is how long a server has run before Start: a few request lifetimes.
const warmUp = 30.0

// A Server is one simulated inference server. It does no work between requests.
type Server struct {
	name            string
	start           time.Time
	seed            uint64
	index           int
	profile         *profile
	launch          launcher
	surges, outages cycle

	mu       sync.Mutex
	now      float64
	restarts int
	process  *process // nil until first asked
}

var bodies = sync.Pool{New: func() any { return new([]byte) }}

// Name is unique in the fleet, such as qwen-0.
func (s *Server) Name() string { return s.name }

// Handler serves the engine's HTTP API. Each request first advances the
// simulation to now(), unless it is already past that. A server may have
// several handlers, and all are safe for concurrent use.
func (s *Server) Handler(now func() time.Time) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := bodies.Get().(*[]byte)
		defer bodies.Put(body)

		var status int
		*body, status = s.answer((*body)[:0], r.URL.Path, w.Header(), now())
		if status != http.StatusOK {
			http.Error(w, http.StatusText(status), status)
			return
		}
		w.Header().Set("Content-Length", strconv.Itoa(len(*body)))
		_, _ = w.Write(*body) // fails only when the client has left
	})
}

func (s *Server) answer(dst []byte, path string, h http.Header, at time.Time) (body []byte, status int) {
	s.mu.Lock()
	defer s.mu.Unlock()

	s.now = max(s.now, at.Sub(s.start).Seconds())
	started := -warmUp
	restarts, wentDown := s.outages.latest(s.now)
	if restarts > 0 {
		started = wentDown + s.outages.length
	}
	if s.now < started {
		return dst, http.StatusServiceUnavailable
	}
	if s.process == nil || restarts != s.restarts {
		s.restarts = restarts
		s.process = s.newProcess(started)
	}
	s.process.advance(s.now)

	body, found := s.process.exporter.answer(dst, path, h)
	if !found {
		return dst, http.StatusNotFound
	}
	return body, http.StatusOK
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
			traffic:  newTraffic(p.profile, s.surges, rng, started),
			cache:    kvCache{total: p.model.kvBlocks},
		})
	}
	return p
}

// newRand gives each rank of each process a stream of its own, so that a
// process does not depend on how far the one before it was simulated.
func (s *Server) newRand(rank int) *rand.Rand {
	var key [32]byte
	for i, part := range [...]uint64{s.seed, uint64(s.index), uint64(s.restarts), uint64(rank)} {
		binary.LittleEndian.PutUint64(key[8*i:], part)
	}
	// ChaCha8 mixes keys that are nearly alike; PCG is smaller and faster.
	mixer := rand.NewChaCha8(key)
	return rand.New(rand.NewPCG(mixer.Uint64(), mixer.Uint64()))
}
