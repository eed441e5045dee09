package sim

const (
	gib = 1 << 30

	// A pod's limits, for each of its GPUs.
	coresPerGPU, bytesPerGPU = 3, 48 * gib
)

// spending is the totals that only grow.
type spending struct {
	cpuSeconds     float64
	received, sent float64 // bytes
}

func (a spending) plus(b spending) spending {
	return spending{cpuSeconds: a.cpuSeconds + b.cpuSeconds, received: a.received + b.received, sent: a.sent + b.sent}
}

// A podReading is what one server takes from its host.
type podReading struct {
	spending
	at          float64
	rss, cache  float64 // bytes
	connections float64
}

// spent counts a core for each GPU while it is busy, since its worker polls it.
func (p *process) spent() spending {
	const idleCores, cpuPerToken, cpuPerByteSent = 0.05, 10e-6, 1e-6
	total := spending{cpuSeconds: idleCores * p.uptime()}
	for _, s := range p.schedulers {
		w := s.workBy(p.now)
		cpu := float64(p.model.gpus)*w.kernels + cpuPerToken*w.tokens + cpuPerByteSent*w.sent
		total = total.plus(spending{cpuSeconds: cpu, received: w.received, sent: w.sent})
	}
	return total
}

// readPod expects the server to have run until at. The pod outlives its
// processes, and so do its totals and the weights in the page cache.
func (s *Server) readPod(at float64) podReading {
	const rssPerGPU, rssPerRequest, cachePerGPU = 6 * gib, 12 << 20, 15 * gib
	gpus := float64(len(s.cards))
	r := podReading{spending: s.retired, at: at, cache: cachePerGPU * gpus}
	if s.process != nil {
		r.spending = r.plus(s.process.spent())
		r.connections = float64(s.process.inFlight())
		r.rss = rssPerGPU*gpus + rssPerRequest*r.connections
	}
	return r
}
