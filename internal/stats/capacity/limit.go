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
	hiddenAt     float64 // the peak when requests last waited between two coarse scrapes; 0 if none did
}

func (w *limitWatch) add(o Observation) {
	if o.Running > w.peak {
		w.peak, w.queuedAtPeak = o.Running, 0
	}
	if o.isKVFull() {
		return
	}
	if o.Waiting >= 1 && o.Running == w.peak && o.Running > 0 {
		w.queuedAtPeak++
	}
	const longWait = 0.25 // seconds, as a mean
	if o.Seconds > coarseSeconds && o.QueueTime.Count > 0 && o.QueueTime.mean() > longWait {
		w.hiddenAt = w.peak
	}
}

// limit returns +Inf, and no source, if nothing points to one.
func (w *limitWatch) limit(server Server, isCoarse bool) (float64, Source) {
	const scrapesThatShow = 2
	isStated := server.BatchLimit > 0 && server.BatchLimit >= w.peak
	isShown := w.queuedAtPeak >= scrapesThatShow
	switch {
	// Something else, such as a limit on adapters, can hold the batch well below the stated limit.
	case isStated && !(isShown && w.peak < server.BatchLimit/2):
		return server.BatchLimit, server.LimitSource
	case isShown:
		return w.peak, FromQueue
	case isCoarse && w.queuedAtPeak > 0, w.hiddenAt > 0 && w.peak < 2*w.hiddenAt:
		return w.peak, Suspected
	}
	return math.Inf(1), ""
}
