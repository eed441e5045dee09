package sim

import (
	"fmt"
	"slices"
	"testing"
)

func TestLoadIsSteadyFromTheStart(t *testing.T) {
	t.Parallel()
	// Many copies average out the drift.
	var atStart, later float64
	for seed := range uint64(20) {
		s := testFleet(seed)[busyVLLM]
		atStart += scrape(t, s, 0).sum(t, "vllm:num_requests_running")
		later += scrape(t, s, 120).sum(t, "vllm:num_requests_running")
	}
	if atStart < 0.8*later || atStart > 1.25*later {
		t.Errorf("%v requests running at the start, %v later", atStart, later)
	}
}

func TestKVPressurePreemptsQueuesAndRecovers(t *testing.T) {
	t.Parallel()
	const waiting, preemptions, usage = "vllm:num_requests_waiting", "vllm:num_preemptions_total", "vllm:kv_cache_usage_perc"
	for seed := range uint64(6) {
		s := testFleet(seed)[surgingVLLM]
		if n := scrape(t, s, 300).sum(t, preemptions); n != 0 {
			t.Errorf("seed %d: %v preemptions before the surge", seed, n)
		}
		during := scrape(t, s, 360)
		if during.sum(t, preemptions) == 0 || during.sum(t, waiting) < 5 || during.sum(t, usage) < 0.9 {
			t.Errorf("seed %d: in the surge, %v preemptions, %v waiting, usage %v",
				seed, during.sum(t, preemptions), during.sum(t, waiting), during.sum(t, usage))
		}
		after, later := scrape(t, s, 480), scrape(t, s, 590)
		if after.sum(t, waiting) > 2 || later.sum(t, preemptions) != after.sum(t, preemptions) {
			t.Errorf("seed %d: no recovery", seed)
		}
	}
}

// schedulersAt advances the server without writing a page.
func schedulersAt(s *Server, second int) []*scheduler {
	get(s, "/health", second)
	if s.process == nil {
		return nil
	}
	return s.process.schedulers
}

func TestHealthyServersHardlyQueue(t *testing.T) {
	t.Parallel()
	const seconds = 400 // the slowest wave of the drift, and a little more
	for i, s := range testFleet(1) {
		if i == surgingVLLM {
			continue
		}
		waiting := 0
		for second := range seconds {
			for _, scheduler := range schedulersAt(s, second) {
				waiting += len(scheduler.waiting)
			}
		}
		if mean := float64(waiting) / seconds; mean > 0.1 {
			t.Errorf("%s: mean queue of %.2f", s.Name(), mean)
		}
	}
}

func TestQueueStaysBoundedUnderEndlessOverload(t *testing.T) {
	s := testFleet(1)[surgingVLLM]
	s.episodes[0].cycle = cycle{period: 3600, length: 3600}
	for second := 0; second < 1800; second += 37 {
		if n := len(schedulersAt(s, second)[0].waiting); n > 200 {
			t.Fatalf("%d waiting at %d s", n, second)
		}
	}
}

func TestConcurrencyLimitQueuesWithoutPreempting(t *testing.T) {
	s := testFleet(1)[busyVLLM]
	s.profile.maxRunning = 8
	p := scrape(t, s, 60)
	running, waiting := p.sum(t, "vllm:num_requests_running"), p.sum(t, "vllm:num_requests_waiting")
	if running != 8 || waiting == 0 || p.sum(t, "vllm:num_preemptions_total") != 0 {
		t.Errorf("%v running, %v waiting, or preemptions", running, waiting)
	}
}

// A ledger is a recorder that totals what finished requests were owed.
type ledger struct {
	ended, owedTokens, outputTokens int
}

func (l *ledger) scheduled(*request)               {}
func (l *ledger) firstToken(*request)              { l.outputTokens++ }
func (l *ledger) decoded(_ float64, _, tokens int) { l.outputTokens += tokens }
func (l *ledger) preempted(*request)               {}
func (l *ledger) stepped(*scheduler)               {}

func (l *ledger) finished(r *request, _ float64) {
	l.ended++
	if r.admitted {
		l.owedTokens += r.output
	}
}

func TestRequestsTokensAndBlocksAreConserved(t *testing.T) {
	for _, index := range []int{speculatingVLLM, surgingVLLM} {
		server := testFleet(1)[index]
		p := server.newProcess(0)
		s := p.schedulers[0]
		books := &ledger{}
		s.recorder = books
		for second := range 700 {
			p.advance(float64(second))

			at := fmt.Sprintf("%s at %d s", server.Name(), second)
			tokens := books.owedTokens
			blocks := 0
			prefixes := map[uint8]bool{}
			for _, r := range slices.Concat(s.running, s.waiting) {
				tokens += r.generated
			}
			for _, r := range s.running {
				blocks += (r.heldTokens - r.sharedTokens) / blockTokens
				if r.sharedTokens > 0 && !prefixes[r.prefix] {
					prefixes[r.prefix] = true
					blocks += r.sharedTokens / blockTokens
				}
				if r.heldTokens < r.length() {
					t.Fatalf("%s: %d tokens in room for %d", at, r.length(), r.heldTokens)
				}
			}

			if arrived := s.traffic.next.id; arrived != books.ended+p.inFlight() {
				t.Fatalf("%s: %d arrived, %d ended, %d in flight", at, arrived, books.ended, p.inFlight())
			}
			if tokens != books.outputTokens {
				t.Fatalf("%s: requests have %d tokens, %d were reported", at, tokens, books.outputTokens)
			}
			if blocks != s.cache.used || blocks > s.cache.total {
				t.Fatalf("%s: requests hold %d blocks, the cache says %d of %d", at, blocks, s.cache.used, s.cache.total)
			}
		}
	}
}
