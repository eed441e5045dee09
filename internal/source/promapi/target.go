package promapi

import (
	"cmp"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/llmtop/llmtop/model"
)

const downCause = "Prometheus cannot scrape it (up is 0); its Targets page says why"

// target is one of the server's targets, from slice to slice.
type target struct {
	labels        labels
	about         model.Target // set with its first sample
	known         bool         // it has had a known engine's or exporter's series
	listed        bool         // it has had a sample, and has not been removed since
	first, newest int64        // of the scrapes seen
	done          int64        // the time up to which it has been dealt with
	interval      int64        // 0 until there have been two scrapes
	wasUp         bool

	keys   []string // of the layout's series
	layout *model.Layout
}

// noteScrapes takes the median gap for the interval, as scrapes can be late or missed.
func (t *target) noteScrapes(scrapes points) {
	var gaps []int64
	previous := t.newest
	for _, scrape := range scrapes {
		if previous != 0 && scrape.at > previous {
			gaps = append(gaps, scrape.at-previous)
		}
		previous = scrape.at
	}
	if slices.Sort(gaps); len(gaps) > 1 || len(gaps) == 1 && t.interval == 0 {
		if t.interval = gaps[(len(gaps)-1)/2]; t.interval > 900 {
			t.interval = (t.interval + 50) / 100 * 100
		}
	}
	t.first, t.newest = cmp.Or(t.first, scrapes[0].at), max(t.newest, previous)
}

// mayBePartial reports whether the first of some pages could still be on its way into the store.
// Remote write sends a scrape in pieces, and a page that lacked some would look like a restart.
func (t *target) mayBePartial(pages []page, settled int64) bool {
	p := pages[0]
	switch {
	case !p.up, p.at <= settled, p.at <= t.newest-settlingTime:
		return false
	case t.wasUp:
		return !p.hasAll(t.keys)
	}
	return len(pages) == 1 || len(p.series) == 0 || !p.hasAll(pages[1].keys())
}

func (p page) keys() []string {
	keys := make([]string, len(p.series))
	for i, s := range p.series {
		keys[i] = s.key
	}
	return keys
}

// hasAll takes keys in order.
func (p page) hasAll(keys []string) bool {
	for _, s := range p.series {
		if len(keys) > 0 && keys[0] == s.key {
			keys = keys[1:]
		}
	}
	return len(keys) == 0
}

func (t *target) sample(p page, interval int64) model.Sample {
	s := t.stateAt(p.at, interval, model.Down, downCause)
	if p.up {
		if t.layout == nil || len(p.series) != len(t.keys) || !p.hasAll(t.keys) {
			t.keys, t.layout = p.keys(), layoutOf(p.series, t.labels)
		}
		s.State, s.Cause, s.Layout, s.Values, s.Times = model.Up, "", t.layout, p.values, p.times
	}
	if p.scrapes > 1 && t.wasUp {
		s.Start, s.Scrapes, s.Means, s.Peaks = time.UnixMilli(max(t.done, p.at-2*interval)), p.scrapes, p.means, p.peaks
	}
	t.done, t.listed, t.wasUp = p.at, true, p.up
	return s
}

// remove dates the removal just after the last sample, but no earlier than a time.
func (t *target) remove(earliest, interval int64) model.Sample {
	t.done, t.listed, t.wasUp = max(t.done+1, earliest), false, false
	return t.stateAt(t.done, interval, model.Removed, "")
}

func (t *target) stateAt(at, interval int64, state model.State, cause string) model.Sample {
	end := time.UnixMilli(at)
	return model.Sample{Target: t.about, Start: end, End: end, Interval: time.Duration(interval) * time.Millisecond, State: state, Cause: cause}
}

// identify names the target by its instance, and by whatever else it takes to tell it from others of that instance.
// One of the same job that ended before it began is no rival: it is the same target with other labels.
func (t *target) identify(sameInstance []*target, server model.Target) {
	instance, job := t.labels["instance"], t.labels["job"]
	id := cmp.Or(instance, job)
	var differing []string
	for _, other := range sameInstance {
		sameJob := other.labels["job"] == job
		if other == t || !other.known || sameJob && (other.newest < t.first || other.first > t.newest) {
			continue
		}
		if !sameJob {
			id = job + "/" + instance
			continue
		}
		for name, value := range t.labels {
			if other.labels[name] != value {
				differing = union(differing, name+"="+value)
			}
		}
	}
	if len(differing) > 0 {
		id += "{" + strings.Join(differing, ",") + "}"
	}
	host, port, err := net.SplitHostPort(instance)
	if err != nil {
		host = instance
	}
	shown := maps.Clone(t.labels)
	delete(shown, nameLabel)
	id = model.Printable(id)
	t.about = model.Target{ID: id, URL: server.URL + "#" + id, Host: model.Printable(host), Labels: model.NewLabels(shown)}
	t.about.Port, _ = strconv.Atoi(port) // 0 if it has none
}
