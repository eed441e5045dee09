package capacity

import "math"

// saturation measures what a server keeps up while a queue stands.
type saturation struct {
	queuedFor        float64 // seconds, without a break
	traffic          mix
	running, kvUsage float64 // times seconds
}

const (
	// In seconds. A batch takes a while to fill with requests of every age.
	settlingSeconds  = 10
	measuredAfter    = 20
	measuringSeconds = 120
)

func (s *saturation) queueEnded() { s.queuedFor = 0 }

func (s *saturation) add(o Observation, before gauges, t mix) {
	// Some engines let a few requests gather, to start them together.
	isQueue := func(g gauges) bool { return g.waiting >= max(2, 0.1*g.running) && g.running > 0 }
	if !isQueue(before) || !isQueue(gauges{running: o.Running, waiting: o.Waiting}) {
		s.queueEnded()
		return
	}
	s.queuedFor += o.Seconds
	if s.queuedFor <= settlingSeconds {
		return
	}
	keep := math.Exp(-o.Seconds / max(measuringSeconds, 4*o.Seconds))
	isNewQueue := s.queuedFor-o.Seconds <= settlingSeconds
	if isNewQueue && !s.isMeasured() {
		keep = 0 // scraps of short queues are no measurement
	}
	s.traffic.fade(keep)
	s.traffic.add(t)
	s.running = s.running*keep + o.Running*o.Seconds
	s.kvUsage = s.kvUsage*keep + orZero(o.KVUsage)*o.Seconds
}

func (s *saturation) isMeasured() bool {
	const fewestRequests = 20
	turnedOver := s.traffic.ended == 0 || s.traffic.requests() >= fewestRequests
	return s.traffic.seconds >= measuredAfter && s.traffic.output > 0 && turnedOver
}

// isNow reports whether the queue that was measured still stands.
func (s *saturation) isNow() bool { return s.queuedFor >= settlingSeconds+measuredAfter }

func (s *saturation) rate() float64 { return s.traffic.output / s.traffic.seconds }

func (s *saturation) batch() float64 { return s.running / s.traffic.seconds }

func (s *saturation) limitedBy(batchLimit float64) Limit {
	const nearlyAll = 0.85
	switch {
	case s.batch() >= 0.93*batchLimit:
		return ByBatch
	case s.kvUsage/s.traffic.seconds >= nearlyAll:
		return ByKV
	case s.batch() >= nearlyAll*batchLimit && batchLimit < 16: // a small batch is often one short, as a request ends
		return ByBatch
	}
	return ByCompute
}
