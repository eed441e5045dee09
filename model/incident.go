package model

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Incident is the episodes that belong together: a cause, and what came of it.
type Incident struct {
	ID           string    // its start in UTC, as 20261225-172223; with -2 and so on if others began in that second
	Cause        Episode   // the one that explains the rest
	Severity     Severity  // the worst of its episodes'
	Instances    []string  // the cause's first; none if it is the fleet's as a whole
	Since, Until time.Time // Until is zero while it is open
	CutShort     bool      // the recording stopped while it was open
	Episodes     []Episode // with the cause, by their starts
	Held         float64   // an estimate of the requests that came to its stalled or unreachable instances
}

// Lasted is how long it went on, or has by a time if it is open.
func (in Incident) Lasted(now time.Time) time.Duration {
	if in.Until.IsZero() {
		return max(now.Sub(in.Since), 0)
	}
	return in.Until.Sub(in.Since)
}

// Where names the first few of its instances: "a, b, c and 2 more".
func (in Incident) Where(nameOf func(id string) string) string {
	const mostNamed = 3
	var names []string
	for _, id := range in.Instances[:min(len(in.Instances), mostNamed)] {
		names = append(names, nameOf(id))
	}
	switch {
	case len(names) == 0:
		return "fleet"
	case len(in.Instances) > mostNamed:
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(in.Instances)-mostNamed)
	}
	return strings.Join(names, ", ")
}

// Consequences returns the first episode of each finding other than the cause's.
func (in Incident) Consequences() (firsts []Episode) {
	for _, e := range in.Episodes {
		isListed := slices.ContainsFunc(firsts, func(first Episode) bool { return first.ID == e.ID })
		if e.ID != in.Cause.ID && !isListed {
			firsts = append(firsts, e)
		}
	}
	return firsts
}
