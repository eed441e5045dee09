package model

import "time"

// Activity returns the requests running, at so many times spread evenly over a span. Each is NaN where nothing is known.
func (s *Store) Activity(from, to time.Time, points int) []float64 {
	span := max(to.Sub(from), time.Second)
	question := Question{At: to, Range: span, Columns: []Column{s.catalog.MustColumn("running")}}
	chart := s.Chart(ChartQuestion{Question: question, Points: points})
	line := chart.Lines[0].Points
	activity := make([]float64, points)
	for i := range activity {
		at := from.Add(span / time.Duration(points) * time.Duration(i+1))
		nextPoint := int((at.Sub(chart.From) + chart.Step - 1) / chart.Step)
		activity[i] = line[min(max(nextPoint, 0), len(line)-1)]
	}
	return activity
}
