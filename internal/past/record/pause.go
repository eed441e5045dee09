package record

import (
	"time"

	"github.com/llmtop/llmtop/model"
)

// Pause is a time in which no sample ended, as between two runs of the recorder.
type Pause struct {
	From, To time.Time // the ends of the samples before and after it
	// IsLong says that it is more than a quick restart would leave.
	IsLong bool
	// InClip says that it is known to be a break in the recording, and that the clip has its events and departures.
	InClip bool
}

func longestPause(interval time.Duration) time.Duration {
	return max(5*time.Second, intervalsUntilSlow*interval)
}

// IsWait reports whether the recorder spent the pause on a server: in a slow scrape, or backing off after a failed one.
// Before is the state of the sample that precedes the pause, and after is a sample that follows it, thinned or not.
func (p Pause) IsWait(before model.State, after model.Sample) bool {
	const longestWait = 2 * time.Minute // a longer one was under way as the machine went to sleep
	length := p.To.Sub(p.From)
	if length >= longestWait {
		return false
	}
	backedOff := before == model.Down || before == model.Slow
	wasUnderWay := !after.Start.IsZero() && after.Start.Before(p.From.Add(length/2))
	return backedOff || wasUnderWay
}

// IsAnnouncement reports whether a sample lists a target that has yet to be scraped. A run of the recorder begins with these.
func IsAnnouncement(s model.Sample) bool { return s.State == model.Starting && s.Cause == "" }

// Pauses returns them oldest first. The caller must not change the list.
func (s *Source) Pauses() []Pause { return s.current().pauses }

// pausesOf takes chunks in order of their first sample.
func pausesOf(chunks []placed) (all []Pause) {
	var last placed // the one that ends latest
	for _, c := range chunks {
		if last.chunk != nil && !c.continues(last) {
			all = append(all, c.pauseAfter(last)...)
		}
		for _, pause := range c.pauses {
			isCovered := last.chunk != nil && last.to > pause.From.UnixMilli() // by another recording in the folder
			isAtItsStart := pause.To.UnixMilli() <= c.from
			isAtItsEnd := pause.To.UnixMilli() > c.to // as in a clip that ends in a gap
			switch {
			case isCovered:
			case isAtItsStart && last.chunk != nil && !c.continues(last): // pauseAfter knows better
			case isAtItsEnd && c != chunks[len(chunks)-1]:
			default:
				pause.InClip = c.isOfClip()
				all = append(all, pause)
			}
		}
		if last.chunk == nil || c.to > last.to {
			last = c
		}
	}
	return all
}

// continues reports whether the chunk's writer had just written the other, and so has listed any pause between them.
func (c placed) continues(before placed) bool {
	isNext := c.file == before.file && c.number == before.number+1
	return isNext && c.listsEpisodes && !c.isRebuilt()
}

// pauseAfter returns the pause between another chunk and this one, if there is one.
func (c placed) pauseAfter(before placed) []Pause {
	interval := max(before.interval, c.interval)
	length := time.Duration(c.from-before.to) * time.Millisecond
	isQuickRestart := length > 0 && c.mayBeginRun(before)
	if length <= interval*3/2 && !isQuickRestart {
		return nil
	}
	return []Pause{{From: time.UnixMilli(before.to), To: time.UnixMilli(c.from), IsLong: length > longestPause(interval)}}
}

// mayBeginRun is a guess for the first release's folders, whose headers do not tell. Within a run, files rotate on the minute.
func (c placed) mayBeginRun(before placed) bool {
	if c.file == before.file {
		return false
	}
	h := c.file.header
	return h.beginsRun || h.folder == 0 || minuteOf(c.from) == minuteOf(before.to)
}
