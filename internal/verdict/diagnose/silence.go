package diagnose

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/llmtop/llmtop/internal/verdict/findingid"
	"github.com/llmtop/llmtop/model"
)

// This file estimates the requests that a stalled or unreachable instance holds, which no series counts.
// The estimate is evidence of its finding, and so is the same in a recording, a replay and a report.

const (
	heldRequests = "held_requests_estimate"
	heldSeconds  = "held_seconds" // from the finding's start, for how long those were coming
)

// After this long, a router is taken to send an unreachable replica's requests to its peers. A stalled one passes health checks.
const longestInRotation = 5 * time.Minute

// isSilence leaves out a stall that is only information: no client is waiting for it.
func isSilence(f *model.Finding) bool {
	return (f.ID == findingid.Down || f.ID == findingid.Stalled) && f.Severity != model.SeverityInfo
}

// tally counts the requests that come during one silence.
type tally struct {
	since, counted time.Time
	before         model.Traffic
	hasBusyPeers   bool // they have had requests since it began
	held           float64
}

// workload is the requests a second of the instances that do one job and are not silent.
type workload struct{ perSecond, instances float64 }

type job struct{ model, role string }

// noteHeld adds the estimate to the signs of silence.
func (s *Store) noteHeld(signs []sign, at time.Time) {
	maps.DeleteFunc(s.tallies, func(k key, _ *tally) bool { return s.tracker.watches[k] == nil })
	silent := map[string]bool{}
	for i := range signs {
		if isSilence(&signs[i].Finding) {
			silent[signs[i].Instance] = true
		}
	}
	if len(silent) == 0 {
		return
	}
	workloads := s.workloads(silent)
	for i := range signs {
		f := &signs[i].Finding
		p := s.patients[f.Instance]
		if !isSilence(f) || p == nil {
			continue
		}
		t := s.tallies[keyOf(*f)]
		if t == nil {
			t = s.newTally(f, p)
			s.tallies[keyOf(*f)] = t
		}
		t.advance(f.ID, p, workloads[job{model: p.Model, role: p.Role}], at)
		if held := math.Round(max(t.held, firstKnown(p.now[waiting], 0))); held > 0 {
			add(f, heldRequests, held, model.Count)
			add(f, heldSeconds, t.counted.Sub(t.since).Seconds(), model.Seconds)
		}
	}
}

func (s *Store) workloads(silent map[string]bool) map[job]workload {
	all := map[job]workload{}
	for _, id := range slices.Sorted(maps.Keys(s.patients)) { // so that the sums round alike in every run
		if p := s.patients[id]; !silent[id] && p.State == model.Up && known(p.now[ended]) {
			j := job{model: p.Model, role: p.Role}
			all[j] = workload{perSecond: all[j].perSecond + p.now[ended], instances: all[j].instances + 1}
		}
	}
	return all
}

func (s *Store) newTally(f *model.Finding, p *patient) *tally {
	began := f.Since
	if began.IsZero() {
		began = p.at
	}
	t := &tally{since: began, counted: began}
	// A server that hangs is down only once a scrape has timed out.
	if f.ID == findingid.Down && p.Sampled.Before(began) && began.Sub(p.Sampled) < longestSilence {
		t.counted = p.Sampled
	}
	t.before = s.TrafficBefore(p.ID, t.counted)
	return t
}

// advance counts the requests that came since the last examination: as many as before the silence, and at most what a peer gets now.
func (t *tally) advance(id string, p *patient, peers workload, at time.Time) {
	t.hasBusyPeers = t.hasBusyPeers || peers.perSecond > 0
	perSecond := t.before.PerSecond
	if t.hasBusyPeers && peers.instances > 0 {
		if id == findingid.Down && at.Sub(t.since) > longestInRotation {
			return
		}
		ofPeer := peers.perSecond / peers.instances
		hungWhileIdle := id == findingid.Stalled && perSecond == 0
		if hungWhileIdle || ofPeer < perSecond {
			perSecond = ofPeer
		}
	}
	// Of a server with several engines, the others still answer.
	perSecond = max(perSecond-firstKnown(p.now[ended], 0), 0)
	t.held += perSecond * at.Sub(t.counted).Seconds()
	t.counted = at
}

// withLatestTally lets an episode count all that it held, though its worst reading came earlier.
func withLatestTally(worst, latest []model.Evidence) []model.Evidence {
	isTally := func(e model.Evidence) bool { return e.Name == heldRequests || e.Name == heldSeconds }
	i := slices.IndexFunc(latest, isTally)
	if i < 0 {
		return worst
	}
	return append(slices.DeleteFunc(slices.Clone(worst), isTally), latest[i:]...) // noteHeld adds it last
}

// Silences picks them from some episodes, as they stood at a time.
func Silences(episodes []model.Episode, at time.Time) (all []model.Silence) {
	for _, e := range episodes {
		if isSilence(&e.Finding) && !e.Fired.After(at) {
			all = append(all, silenceOf(e.Finding, e.IsOpenAt(at)))
		}
	}
	return all
}

func silenceOf(f model.Finding, open bool) model.Silence {
	lasted := time.Duration(firstKnown(highest(heldSeconds)(f), 0) * float64(time.Second))
	return model.Silence{
		Instance:    f.Instance,
		From:        f.Since,
		Until:       f.Since.Add(lasted),
		Held:        firstKnown(highest(heldRequests)(f), 0),
		Unreachable: f.ID == findingid.Down,
		Open:        open,
	}
}

// silencesFor returns those that a question's window and range can reach. Any that it has already, from a recording, fill in the rest.
func (s *Store) silencesFor(q model.Question) (all []model.Silence) {
	take := func(c *course) {
		if c == nil || !isSilence(&c.Finding) {
			return
		}
		for _, f := range c.appendReading(nil, q.At) {
			all = append(all, s.upToDate(silenceOf(f, c.IsOpenAt(q.At)), q.At))
		}
	}
	for _, w := range s.tracker.watches {
		take(w.course)
	}
	reach := q.At.Add(-max(q.Window, q.Range, model.DefaultRange))
	if !q.From.IsZero() || q.Window == model.AllTime {
		reach = q.From
	}
	for _, c := range slices.Backward(s.tracker.closed) {
		if c.Until.Before(reach) {
			break
		}
		take(c)
	}
	for _, recorded := range q.Silences {
		isSame := func(own model.Silence) bool {
			overlaps := !own.From.After(recorded.Until) && !recorded.From.After(own.Until)
			return own.Instance == recorded.Instance && own.Held > 0 && overlaps
		}
		if !slices.ContainsFunc(all, isSame) {
			all = append(all, recorded)
		}
	}
	slices.SortStableFunc(all, func(a, t model.Silence) int { return a.From.Compare(t.From) })
	return all
}

// upToDate carries an estimate that is still growing on from its examination to a time before the next.
func (s *Store) upToDate(silence model.Silence, at time.Time) model.Silence {
	lasted := silence.Until.Sub(silence.From)
	if silence.Open && lasted > 0 && at.Sub(silence.Until) <= s.interval+Tick {
		silence.Held *= at.Sub(silence.From).Seconds() / lasted.Seconds()
		silence.Until = at
	}
	return silence
}
