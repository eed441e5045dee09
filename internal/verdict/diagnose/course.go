package diagnose

import (
	"sort"
	"time"

	"github.com/llmtop/llmtop/model"
)

// course is an episode, with how its finding read at each time, so that the dashboard can rewind.
type course struct {
	model.Episode
	versions []version
}

type version struct {
	at time.Time
	model.Finding
}

const (
	// So many versions are kept for all open episodes together, and as many for the closed ones.
	mostVersions = 10_000

	fewestVersionsEach = 8
	mostVersionsEach   = 600
)

// add drops every second of the older versions once there are too many.
func (c *course) add(v version, most int) {
	c.versions = append(c.versions, v)
	if len(c.versions) <= min(max(most, fewestVersionsEach), mostVersionsEach) {
		return
	}
	kept, half := c.versions[:0], len(c.versions)/2
	for i, v := range c.versions {
		if i >= half || i%2 == 0 {
			kept = append(kept, v)
		}
	}
	clear(c.versions[len(kept):])
	c.versions = kept
}

// appendReading appends the finding as it read at a time, if it had fired by then.
func (c *course) appendReading(to []model.Finding, at time.Time) []model.Finding {
	n := sort.Search(len(c.versions), func(i int) bool { return c.versions[i].at.After(at) })
	if n == 0 {
		return to
	}
	return append(to, c.versions[n-1].Finding)
}

// archive holds the latest closed episodes, in the order in which they closed.
type archive struct {
	closed   []*course
	versions int
}

func (a *archive) keep(c *course) {
	a.closed = append(a.closed, c)
	a.versions += len(c.versions)
	for a.versions > mostVersions && len(a.closed) > 1 {
		a.versions -= len(a.closed[0].versions)
		a.closed[0] = nil
		a.closed = a.closed[1:]
	}
}
