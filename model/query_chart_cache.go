package model

import "maps"

const mostCachedCharts = 256

// chartCache keeps the points of recent charts, so that each frame computes only the new ones.
type chartCache struct {
	recent, older map[string]cachedPoints // when recent is full, it becomes older
	latest        int64                   // no cached point is later
	staleFrom     int64                   // the end of the earliest sample that came too late for cached points; 0 if none
}

// cachedPoints holds the numbers of one chart's points, by time.
type cachedPoints map[int64][]float64

// points returns what read gives at each time of the axis. The key says which chart it is.
func (c *chartCache) points(key string, a axis, read func(at int64) []float64) [][]float64 {
	c.dropStale()
	cached, ok := c.recent[key]
	if !ok {
		cached = c.older[key]
	}
	kept := make(cachedPoints, a.count)
	points := make([][]float64, a.count)
	for i := range points {
		at := a.readTime(i)
		values, ok := cached[at]
		if !ok {
			values = read(at)
		}
		points[i] = values
		kept[at] = values
	}
	c.keep(key, kept, a.now)
	return points
}

func (c *chartCache) keep(key string, points cachedPoints, latest int64) {
	if c.recent == nil || len(c.recent) >= mostCachedCharts {
		c.older = c.recent
		c.recent = map[string]cachedPoints{}
	}
	c.recent[key] = points
	c.latest = max(c.latest, latest)
}

// noteSample marks the points that a late sample changes.
func (c *chartCache) noteSample(end int64) {
	isLate := end <= c.latest
	if isLate && (c.staleFrom == 0 || end < c.staleFrom) {
		c.staleFrom = end
	}
}

func (c *chartCache) dropStale() {
	if c.staleFrom == 0 {
		return
	}
	c.older = nil
	for _, points := range c.recent {
		maps.DeleteFunc(points, func(at int64, _ []float64) bool { return at >= c.staleFrom })
	}
	c.staleFrom = 0
}
