package promapi

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/llmtop/llmtop/model"
)

const (
	backlog     = 5 * 60e3 // how much of the past is read first
	surveyEvery = 30e3
	// While nothing has been found, the user is waiting for a job to appear.
	surveyEmptyEvery = 3e3
)

// follower keeps a reader up to date.
type follower struct {
	*reader
	deliver  func(model.Sample)
	surveyed int64
}

// Follow delivers samples until ctx ends: first the last few minutes, then new ones, asking once an interval.
// The server's own target has a sample before the first query, and after each round of them.
func (s *Server) Follow(ctx context.Context, interval func() time.Duration, deliver func(model.Sample)) {
	defer s.http.CloseIdleConnections()
	f := follower{reader: s.newReader(s.now().UnixMilli()-backlog, 0, longestLag), deliver: deliver}
	f.report(model.Starting, "", interval())
	for {
		began := s.now()
		err := f.catchUp(ctx, began.UnixMilli(), interval())
		if ctx.Err() != nil {
			return
		}
		took := s.now().Sub(began)
		rest := max(interval()-took, took/4) // a slow server gets some time to itself
		if err != nil {
			failed := explain(err)
			rest = max(rest, failed.rest)
			f.report(failed.state, failed.cause, took+rest)
		} else {
			f.report(model.Up, strings.Join(f.warned, "; "), max(interval(), (took+rest).Truncate(time.Second)))
		}
		if !s.sleep(ctx, rest) {
			return
		}
	}
}

func (f *follower) report(state model.State, cause string, interval time.Duration) {
	now := f.now()
	f.deliver(model.Sample{Target: f.about, Start: now, End: now, Interval: interval, State: state, Cause: cause})
}

func (f *follower) catchUp(ctx context.Context, now int64, interval time.Duration) error {
	f.covered = max(f.covered, now-backlog)
	if now-f.surveyed >= f.surveyInterval() {
		f.warned = nil // each lasts until a survey, so that none is shown for only a moment
		if err := f.survey(ctx, min(f.covered, now), now); err != nil {
			return err
		}
		f.surveyed = now
		// A large fleet's backlog is cut short, since reading it would delay the first current figures.
		const largeFleet = 20_000 // series
		if !f.delivered && f.seriesCount() > largeFleet {
			f.start = max(f.start, now-longestLag)
			f.covered = max(f.covered, f.start)
		}
	}
	for f.covered < now {
		samples, err := f.next(ctx, now)
		if err != nil {
			return err
		}
		if f.covered == now {
			allowForDelay(samples, time.UnixMilli(now), interval)
		}
		for _, sample := range samples {
			f.deliver(sample)
		}
	}
	return f.nothingFound()
}

func (f *follower) surveyInterval() int64 {
	if len(f.groups) == 0 {
		return surveyEmptyEvery
	}
	return surveyEvery
}

// allowForDelay lengthens the interval of each target's newest sample where the next cannot come that soon,
// because llmtop asks less often or the store runs late. The target would otherwise be taken for slow.
func allowForDelay(samples []model.Sample, now time.Time, asking time.Duration) {
	seen := map[string]bool{}
	for i, s := range slices.Backward(samples) {
		if seen[s.Target.ID] {
			continue
		}
		seen[s.Target.ID] = true
		samples[i].Interval = max(s.Interval, asking)
		age := now.Sub(s.End)
		storeRunsLate := age > s.Interval+asking && age <= longestLag*time.Millisecond
		if storeRunsLate {
			samples[i].Interval = age.Round(time.Second)
		}
	}
}
