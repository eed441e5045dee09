package ui

import (
	"fmt"
	"testing"
	"time"

	"github.com/llmtop/llmtop/model"
)

func TestRawChartsNegativeValues(t *testing.T) {
	d := start(t, watching(t, time.Minute, richFleet[0]), 80, 24)
	d.keys("7/offset", "enter")
	d.want("│   -4 ", "1/1")
	d.keys("esc")
	d.wantNo("1/1 ")
}

type pageCounter struct {
	*storeSource
	pages int
}

func (s *pageCounter) Page(id string, at time.Time) model.Page {
	s.pages++
	return s.storeSource.Page(id, at)
}

func junk(first, end int) server {
	return server{name: "junk", size: 1, bare: true, more: func(add adder, _ func(string, float64), _ float64) {
		for i := first; i < end; i++ {
			add("junk", float64(i), labels("user", fmt.Sprint("u", i))...)
		}
	}}
}

func TestMovingInAHugePageOfNoKnownEngineSearchesNothing(t *testing.T) {
	options := watching(t, 0, junk(0, 200_000))
	source := &pageCounter{storeSource: storeOf(options)}
	options.Source = source
	d := start(t, options, 80, 24)
	d.keys("7")
	before := source.pages
	d.keys("jjj", "pgdown", "G")
	d.want("200000/200000", "u199999")
	if source.pages != before {
		t.Errorf("moving asked for %d pages", source.pages-before)
	}
}

func TestTheRawCursorStaysOnItsSeries(t *testing.T) {
	options := watching(t, 0, junk(5, 10))
	d := start(t, options, 80, 24)
	d.keys("7j")
	storeOf(options).Add(junk(0, 10).sample(testEnd.Add(time.Second)))
	d.advance(time.Second)
	d.want(`untyped junk{user="u6"`, "7/10")
}
