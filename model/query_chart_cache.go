package model

const mostCachedCharts = 256

// chartCache keeps the points of recent charts, so that each frame computes only the new ones.
type chartCache struct {
	recent, older map[string]map[int64][]float64
	through       int64 // no cached point is later
	staleFrom     int64 // a sample that ended then arrived after points were cached; 0 if none
}

// noteSample marks the points that a late sample changes.
func (c *chartCache) noteSample(end int64) {
	if end <= c.through && (c.staleFrom == 0 || end < c.staleFrom) {
		c.staleFrom = end
	}
}

func (c *chartCache) take(key string) map[int64][]float64 {
	if c.staleFrom != 0 {
		c.older = nil
		for _, points := range c.recent {
			for at := range points {
				if at >= c.staleFrom {
					delete(points, at)
				}
			}
		}
		c.staleFrom = 0
	}
	if points, ok := c.recent[key]; ok {
		return points
	}
	return c.older[key]
}

func (c *chartCache) keep(key string, points map[int64][]float64, through int64) {
	if c.recent == nil || len(c.recent) >= mostCachedCharts {
		c.older, c.recent = c.recent, map[string]map[int64][]float64{}
	}
	c.recent[key], c.through = points, max(c.through, through)
}

// points returns what read gives at each time of the axis.
func (c *chartCache) points(key string, a axis, read func(at int64) []float64) [][]float64 {
	cached, kept := c.take(key), make(map[int64][]float64, a.count)
	points := make([][]float64, a.count)
	for i := range points {
		at := min(a.time(i), a.now)
		values, ok := cached[at]
		if !ok {
			values = read(at)
		}
		points[i], kept[at] = values, values
	}
	c.keep(key, kept, a.now)
	return points
}
