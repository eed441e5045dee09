package capacity

import "math"

// Source says where a batch limit was learned.
type Source string

// The sources.
const (
	FromPage    Source = "page"
	FromSetting Source = "setting" // the server's command line, or the user
	FromQueue   Source = "queue"
	// Suspected is a queue that was seen only once, or that came and went between two scrapes.
	Suspected Source = "suspected"
)

// limitWatch looks for a batch limit: requests wait while the most ever are running, and the cache has room.
type limitWatch struct {
	peak         float64 // of running
	queuedAtPeak int     // scrapes
	longest      float64 // queue, in those
	usualWaiting float64 // well below the peak. Some engines always let a few requests gather
	hiddenAt     float64 // the peak when requests last waited between two coarse scrapes; 0 if none did
}

// add also takes the time that computing one prompt takes, for which a request can wait with no limit in its way.
func (w *limitWatch) add(o Observation, promptSeconds float64) {
	if o.Running > w.peak {
		w.peak, w.queuedAtPeak, w.longest = o.Running, 0, 0
	}
	if o.isKVFull() || o.Running == 0 {
		return
	}
	const usualScrapes, few = 50, 3
	switch {
	case o.Running == w.peak && o.Waiting >= 1+few*w.usualWaiting-0.5:
		w.queuedAtPeak++
		w.longest = max(w.longest, o.Waiting)
	case o.Running < w.peak/2:
		w.usualWaiting += (min(o.Waiting, few) - w.usualWaiting) / usualScrapes
	}
	const leastWait = 0.1 // seconds, as a mean
	if o.Seconds > coarseSeconds && o.QueueTime.Count > 0 && o.QueueTime.mean() > max(leastWait, promptSeconds) {
		w.hiddenAt = w.peak
	}
}

// mostAboveSuspected is how many times the peak a suspected limit can be.
const mostAboveSuspected = 4

// limit returns +Inf, and no source, if nothing points to one.
func (w *limitWatch) limit(server Server) (float64, Source) {
	const scrapesThatShow = 2
	isStated := server.BatchLimit > 0 && server.BatchLimit >= w.peak
	isShown := w.queuedAtPeak >= scrapesThatShow
	// Something else, such as a limit on adapters, can hold the batch well below the stated limit.
	isHeldLower := isShown && w.peak < server.BatchLimit/2
	switch {
	case isStated && !isHeldLower:
		return server.BatchLimit, server.LimitSource
	case isShown:
		return w.peak, FromQueue
	case w.longest >= 2, w.hiddenAt > 0 && w.peak < mostAboveSuspected*w.hiddenAt:
		return w.peak, Suspected
	}
	return math.Inf(1), ""
}
