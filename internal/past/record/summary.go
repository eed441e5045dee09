package record

import (
	"encoding/binary"
	"math"
	"slices"
	"time"

	"github.com/llmtop/llmtop/model"
)

// Activity is the fleet's mean load during one chunk. What is not known is NaN.
type Activity struct {
	From, To                     time.Time
	Running, Waiting, OutputRate float64
}

// mostListed bounds the events and targets that a reader takes from one file's summaries.
const mostListed = 1 << 20

// summary tells of a chunk without its samples.
type summary struct {
	from, to int64 // the ends of its first and last sample
	interval time.Duration
	load     [3]float64 // running, waiting and output rate
	targets  []model.Target
	events   []model.Event
	marks    []model.TimeMark // in the last chunk of a clip, or of a file outside a folder

	origin        origin
	pauses        []Pause         // that end in the chunk
	clip          model.Stretch   // the range of the clip that the chunk is of; else zero
	checks        *checkTexts     // nil if not known
	episodes      []model.Episode // those that closed in the chunk, and those open at its end
	listsEpisodes bool            // false in a recording of the first release, whose events alone tell of them
}

// knownEvents are the kinds that can be put into words. A later llmtop may record others.
var knownEvents = []model.EventKind{model.Restart, model.Outage, model.Recovery, model.Joined, model.Left, model.Found, model.Cleared}

func (s summary) encode() []byte {
	var span, load []byte
	for _, n := range []int64{s.from, s.to, int64(s.interval)} {
		span = binary.AppendVarint(span, n)
	}
	for _, v := range s.load {
		load = appendFloat(load, v)
	}
	out := appendRecord(appendRecord(nil, spanTag, span), activityTag, load)
	for _, t := range s.targets {
		out = appendTarget(out, t)
	}
	for _, e := range s.events {
		out = appendRecord(out, eventTag, encodeEvent(e))
	}
	for _, p := range s.pauses {
		body := appendTime(appendTime(nil, p.From), p.To)
		out = appendRecord(out, pauseTag, binary.AppendUvarint(body, flagIf(p.IsLong, 1)))
	}
	for _, m := range s.marks {
		out = appendRecord(out, markTag, encodeMark(m))
	}
	if s.isOfClip() {
		out = appendRecord(out, clipTag, appendTime(appendTime(nil, s.clip.From), s.clip.To))
	}
	if s.listsEpisodes {
		out = appendRecord(out, episodesTag, encodeEpisodes(s.episodes))
		out = appendRecord(out, runTag, s.encodeRun())
	}
	return pack(out)
}

func decodeSummary(packed []byte) (s summary, ok bool) {
	s.load = [3]float64{math.NaN(), math.NaN(), math.NaN()}
	for records := unpack(packed); records.more(); {
		t, f := records.record()
		switch t {
		case spanTag:
			s.from, s.to = f.signed(), f.signed()
			s.interval = time.Duration(f.signed())
			ok = s.from <= s.to
		case activityTag:
			s.load = [3]float64{f.float(), f.float(), f.float()}
		case targetTag:
			s.targets = append(s.targets, f.target())
		case eventTag:
			if e := f.event(); slices.Contains(knownEvents, e.Kind) {
				s.events = append(s.events, e)
			}
		case pauseTag:
			s.pauses = append(s.pauses, Pause{From: f.time(), To: f.time(), IsLong: f.unsigned()&1 != 0})
		case clipTag:
			s.clip = model.Stretch{From: f.time(), To: f.time()}
		case markTag:
			if m, isWhole := f.mark(); isWhole {
				s.marks = append(s.marks, m)
			}
		case runTag:
			s.decodeRun(&f)
		case episodesTag:
			s.episodes, s.listsEpisodes = f.episodes(), true
		}
		if f.broken || len(s.targets)+len(s.events)+len(s.pauses)+len(s.marks) > mostListed {
			return summary{}, false
		}
	}
	return s, ok && !s.clip.To.Before(s.clip.From)
}

func (s summary) encodeRun() []byte {
	body := binary.AppendUvarint(nil, uint64(s.origin))
	if s.checks == nil {
		return body
	}
	return s.checks.appendTo(body)
}

func (s *summary) decodeRun(f *fields) {
	s.origin = origin(f.unsigned()) & (ofReal | ofSimulated)
	if f.more() {
		s.checks = f.checks()
	}
}

func encodeEvent(e model.Event) []byte {
	body := binary.AppendVarint(nil, e.Time.UnixMilli())
	body = appendTexts(body, string(e.Kind), e.Instance, string(e.State), e.Cause)
	body = binary.AppendVarint(body, int64(e.Lasted))
	body = binary.AppendVarint(body, int64(e.Undoes))
	if e.Finding != "" {
		body = appendTexts(body, e.Finding, string(e.Severity), e.Advice, e.GPU)
	}
	return body
}

func (f *fields) event() model.Event {
	e := model.Event{
		Time:     time.UnixMilli(f.signed()),
		Kind:     model.EventKind(f.text()),
		Instance: f.name(),
		State:    model.State(f.name()),
		Cause:    model.Printable(f.text()),
		Lasted:   time.Duration(f.signed()),
		Undoes:   int(f.signed()),
	}
	if e.Kind != model.Found && e.Kind != model.Cleared {
		return e
	}
	e.Finding = f.name()
	e.Severity = model.Severity(f.name())
	e.Advice = model.Printable(f.text())
	if f.more() { // the first release wrote no card
		e.GPU = f.name()
	}
	return e
}

// links lead from a summary block to two earlier blocks. Each is a distance in bytes, or 0 if there is no such block.
type links struct{ previous, thinned int64 }

const linksSize = 16

func (l links) before(packedSummary []byte) []byte {
	return append(le.AppendUint64(le.AppendUint64(nil, uint64(l.previous)), uint64(l.thinned)), packedSummary...)
}

func splitLinks(payload []byte) (l links, packedSummary []byte) {
	if len(payload) < linksSize {
		return links{}, nil
	}
	return links{int64(le.Uint64(payload)), int64(le.Uint64(payload[8:]))}, payload[linksSize:]
}

// usual returns the interval with the highest count, or of those the shortest.
func usual(counts map[time.Duration]int) (best time.Duration) {
	most := 0
	for interval, n := range counts {
		winsTie := n == most && interval < best
		if n > most || winsTie {
			best, most = interval, n
		}
	}
	return best
}
