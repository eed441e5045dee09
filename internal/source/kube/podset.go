package kube

import (
	"maps"
	"sync"
)

// podSet holds what some watches know, and signals each change.
type podSet struct {
	changed chan<- struct{}

	mu   sync.Mutex
	pods map[*watch]map[string]*pod
	err  error
}

func newPodSet(changed chan<- struct{}) *podSet {
	return &podSet{changed: changed, pods: map[*watch]map[string]*pod{}}
}

// read returns the pods by key, whether any watch has listed yet, and the current failure.
func (s *podSet) read() (pods map[string]*pod, listed bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	pods = map[string]*pod{}
	for _, some := range s.pods {
		maps.Copy(pods, some)
	}
	return pods, len(s.pods) > 0, s.err
}

func (s *podSet) replace(w *watch, pods map[string]*pod) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pods[w] = pods
	signal(s.changed)
}

func (s *podSet) put(w *watch, p *pod) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pods[w][p.key()] = p
	signal(s.changed)
}

func (s *podSet) remove(w *watch, p *pod) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pods[w][p.key()] != nil {
		delete(s.pods[w], p.key())
		signal(s.changed)
	}
}

// expire removes a pod, unless it has changed or another has taken its name.
func (s *podSet) expire(w *watch, p *pod) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pods[w][p.key()] == p {
		delete(s.pods[w], p.key())
		signal(s.changed)
	}
}

// fail sets the failure, or with nil clears it.
func (s *podSet) fail(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil || s.err != nil {
		s.err = err
		signal(s.changed)
	}
}

func signal(changed chan<- struct{}) {
	select {
	case changed <- struct{}{}:
	default:
	}
}
