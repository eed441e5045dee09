package main

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/llmtop/llmtop/model"
)

var percents = [...]int{50, 90, 99}

// misses holds a relative error for each of percents.
type misses [len(percents)]float64

func (m misses) plus(other misses) misses {
	for i := range m {
		m[i] += other[i]
	}
	return m
}

func (m misses) over(n int) misses {
	for i := range m {
		m[i] /= float64(n)
	}
	return m
}

func (m misses) mean() (mean float64) {
	for _, miss := range m {
		mean += miss / float64(len(m))
	}
	return mean
}

func (m misses) String() string {
	return fmt.Sprintf("%.1f%%, %.1f%%, %.1f%%", 100*m[0], 100*m[1], 100*m[2])
}

// score adds up the errors of both ways over some windows.
type score struct {
	windows           int
	prometheus, sharp misses
}

func (s *score) count(prometheus, sharp misses) {
	s.windows++
	s.prometheus = s.prometheus.plus(prometheus)
	s.sharp = s.sharp.plus(sharp)
}

func (s score) ratio() float64 { return s.sharp.mean() / s.prometheus.mean() }

// meanOf gives each score the same weight, however many windows it has.
func meanOf(scores []score) (all score) {
	for _, s := range scores {
		all.count(s.prometheus.over(s.windows), s.sharp.over(s.windows))
	}
	return all
}

// add compares one window's figures with its true latencies. A true percentile is the nearest rank.
func (s *score) add(catalog *model.Catalog, latencies []float64, figures func(model.Percentiles) model.Figures) {
	if len(latencies) == 0 {
		return
	}
	slices.Sort(latencies)
	missesOf := func(f model.Figures) (m misses) {
		for i, p := range percents {
			truth := latencies[(len(latencies)*p+99)/100-1]
			m[i] = math.Abs(f.Value(catalog.MustColumn(fmt.Sprint("ttft.p", p))).Number/truth - 1)
		}
		return m
	}
	s.count(missesOf(figures(model.Prometheus)), missesOf(figures(model.Sharp)))
}

func question(catalog *model.Catalog, at time.Time, how model.Percentiles) model.Question {
	return model.Question{At: at, Window: model.DefaultWindow, Percentiles: how, Columns: []model.Column{catalog.MustColumn("ttft")}}
}
