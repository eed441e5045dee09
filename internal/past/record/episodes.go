package record

import (
	"encoding/binary"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/llmtop/llmtop/model"
)

const episodeTag tag = 1 // inside an episodes record

const (
	mostEvidence = 256
	// Only a clip sets it. A recorder cannot know, and a reader sees for itself where recording stopped.
	cutShortFlag = 1
)

func encodeEpisodes(episodes []model.Episode) (out []byte) {
	for _, e := range episodes {
		body := appendTexts(nil, e.ID, string(e.Severity), e.Instance, e.GPU, e.Title, e.Detail, e.Advice)
		for _, t := range []time.Time{e.Since, e.Fired, e.Until} {
			body = appendTime(body, t)
		}
		evidence := e.Evidence[:min(len(e.Evidence), mostEvidence)]
		body = appendCount(body, len(evidence))
		for _, figure := range evidence {
			body = appendFloat(appendTexts(body, figure.Name, string(figure.Unit)), figure.Number)
		}
		body = binary.AppendUvarint(body, flagIf(e.CutShort, cutShortFlag))
		out = appendRecord(out, episodeTag, body)
	}
	return out
}

func (f *fields) episodes() (all []model.Episode) {
	for f.more() {
		t, body := f.record()
		if t == episodeTag {
			all = append(all, body.episode())
		}
		if body.broken || len(all) > mostListed {
			f.fail()
		}
	}
	return all
}

func (f *fields) episode() model.Episode {
	finding := model.Finding{
		ID:       f.name(),
		Severity: model.Severity(f.name()),
		Instance: f.name(),
		GPU:      f.name(),
		Title:    f.name(),
		Detail:   f.name(),
		Advice:   f.name(),
		Since:    f.time(),
	}
	e := model.Episode{Finding: finding, Fired: f.time(), Until: f.time()}
	for range f.upTo(mostEvidence) {
		e.Evidence = append(e.Evidence, model.Evidence{Name: f.name(), Unit: model.Unit(f.name()), Number: f.float()})
	}
	e.CutShort = f.more() && f.unsigned()&cutShortFlag != 0
	return e
}

// episodeKey is the same for every summary's version of an episode.
type episodeKey struct {
	id, instance, gpu string
	since, fired      int64
	isInfo            bool
}

func keyOf(e model.Episode) episodeKey {
	return episodeKey{
		id:       e.ID,
		instance: e.Instance,
		gpu:      e.GPU,
		since:    e.Since.UnixMilli(),
		fired:    e.Fired.UnixMilli(),
		isInfo:   e.Severity == model.SeverityInfo,
	}
}

// dropSuperseded forgets the episodes of which the next chunk has a later version, so that a long one is in memory once.
func (c *chunk) dropSuperseded(next []model.Episode) {
	if len(c.episodes) == 0 {
		return
	}
	later := map[episodeKey]bool{}
	for _, e := range next {
		later[keyOf(e)] = true
	}
	var kept []model.Episode
	for _, e := range c.episodes {
		if !later[keyOf(e)] {
			kept = append(kept, e)
		}
	}
	c.episodes = kept
}

func episodesOf(chunks []placed) []model.Episode {
	list := episodeList{byKey: map[episodeKey]*listedEpisode{}}
	var end int64
	for _, c := range chunks {
		list.add(c.chunk)
		end = max(end, c.to)
	}
	var all []model.Episode
	for _, e := range list.all {
		if e.Until.IsZero() && e.seen < end {
			e.Until, e.CutShort = time.UnixMilli(e.seen), true
		}
		all = append(all, e.Episode)
	}
	slices.SortStableFunc(all, func(a, b model.Episode) int { return a.Fired.Compare(b.Fired) })
	return all
}

// episodeList keeps the latest version of each episode, from chunks in order of time.
type episodeList struct {
	all   []*listedEpisode
	open  []*listedEpisode
	byKey map[episodeKey]*listedEpisode
}

type listedEpisode struct {
	model.Episode
	seen int64 // it is known to have been open until then
}

func (l *episodeList) add(c *chunk) {
	// A chunk that cannot say which episodes are open leaves them so, unless the recorder stopped before it.
	if !c.listsEpisodes || c.isRebuilt() {
		pause := longestPause(c.interval).Milliseconds()
		l.open = slices.DeleteFunc(l.open, func(e *listedEpisode) bool { return !e.Until.IsZero() || c.from-e.seen > pause })
		for _, e := range l.open {
			e.seen = max(e.seen, c.to)
		}
	}
	if !c.listsEpisodes {
		for _, event := range c.events {
			l.migrate(event, c.to)
		}
	}
	for _, e := range c.episodes {
		l.put(keyOf(e), e, c.to)
	}
}

func (l *episodeList) put(key episodeKey, e model.Episode, seen int64) {
	listed := l.byKey[key]
	if listed == nil {
		listed = &listedEpisode{}
		l.byKey[key] = listed
		l.all, l.open = append(l.all, listed), append(l.open, listed)
	}
	listed.Episode, listed.seen = e, max(listed.seen, seen)
}

// migrate reads an episode out of the first release's events. They have no evidence, and name a card only in their text.
func (l *episodeList) migrate(event model.Event, seen int64) {
	title, detail, _ := strings.Cut(event.Cause, ": ")
	e := model.Episode{Fired: event.Time, Finding: model.Finding{
		ID: event.Finding, Severity: event.Severity, Instance: event.Instance, Since: event.Began(),
		Title: title, Detail: detail, Advice: event.Advice,
	}}
	// Several cards of an instance can have a finding each, from the same moment. They are numbered.
	key := keyOf(e)
	key.fired = 0 // a clearing does not tell it
	for n := 0; event.Finding != ""; n++ {
		key.gpu = strconv.Itoa(n)
		listed := l.byKey[key]
		isOpen := listed != nil && listed.Until.IsZero()
		switch {
		case listed == nil && event.Kind == model.Found:
			l.put(key, e, seen)
		case listed == nil:
		case isOpen && event.Kind == model.Cleared:
			listed.Until = event.Time
		case isOpen && e.Severity.Rank() > listed.Severity.Rank():
			listed.Finding = e.Finding
		case event.Kind == model.Found && listed.Fired.Equal(e.Fired) && listed.Detail == e.Detail: // from a copy of the recording
		default:
			continue
		}
		return
	}
}
