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
	t.first = cmp.Or(t.first, scrapes[0].at)
	t.newest = max(t.newest, previous)
	// One gap alone is better than no interval, but does not replace one.
	isFirstGap := len(gaps) == 1 && t.interval == 0
	if len(gaps) > 1 || isFirstGap {
		t.interval = intervalOf(gaps)
	}
}

// intervalOf is the median gap, rounded to a tenth of a second unless it is short.
func intervalOf(gaps []int64) int64 {
	slices.Sort(gaps)
	median := gaps[(len(gaps)-1)/2]
	if median <= 900 {
		return median
	}
	return (median + 50) / 100 * 100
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

// hasAll reports whether the page has the series of some keys, which must be sorted.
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
		sameLayout := t.layout != nil && len(p.series) == len(t.keys) && p.hasAll(t.keys)
		if !sameLayout {
			t.keys = p.keys()
			t.layout = layoutOf(p.series, t.labels)
		}
		s.State = model.Up
		s.Cause = ""
		s.Layout = t.layout
		s.Values = p.values
		s.Times = p.times
	}
	if p.scrapes > 1 && t.wasUp {
		s.Start = time.UnixMilli(max(t.done, p.at-2*interval))
		s.Scrapes = p.scrapes
		s.Means = p.means
		s.Peaks = p.peaks
	}
	t.done = p.at
	t.listed = true
	t.wasUp = p.up
	return s
}

// remove dates the removal just after the last sample, but no earlier than a time.
func (t *target) remove(earliest, interval int64) model.Sample {
	t.done = max(t.done+1, earliest)
	t.listed = false
	t.wasUp = false
	return t.stateAt(t.done, interval, model.Removed, "")
}

func (t *target) stateAt(at, interval int64, state model.State, cause string) model.Sample {
	end := time.UnixMilli(at)
	every := time.Duration(interval) * time.Millisecond
	return model.Sample{Target: t.about, Start: end, End: end, Interval: every, State: state, Cause: cause}
}

// identify names the target by its instance, and by whatever else it takes to tell it from others of that instance.
// One of the same job that ended before it began is no rival: it is the same target with other labels.
func (t *target) identify(sameInstance []*target, server model.Target) {
	instance := t.labels["instance"]
	job := t.labels["job"]
	id := cmp.Or(instance, job)
	var differing []string
	for _, other := range sameInstance {
		sameJob := other.labels["job"] == job
		overlaps := other.newest >= t.first && other.first <= t.newest
		isRelabelled := sameJob && !overlaps
		if other == t || !other.known || isRelabelled {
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
