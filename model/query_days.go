package model

import "time"

// Stretch is the time after From, up to and including To.
type Stretch struct{ From, To time.Time }

// Days cuts a period at each midnight of from's zone.
func Days(from, to time.Time) (days []Stretch) {
	for from.Before(to) {
		end := nextDay(from)
		if end.After(to) {
			end = to
		}
		days = append(days, Stretch{From: from, To: end})
		from = end
	}
	return days
}

// nextDay returns when the day after t's begins.
func nextDay(t time.Time) time.Time {
	next := time.Date(t.Year(), t.Month(), t.Day()+1, 0, 0, 0, 0, t.Location())
	for next.Day() == t.Day() { // the clocks skip midnight
		next = next.Add(15 * time.Minute)
	}
	return next
}
