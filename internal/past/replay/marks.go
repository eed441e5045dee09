package replay

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/llmtop/llmtop/internal/past/record"
	"github.com/llmtop/llmtop/model"
)

const markPrefix = "mark:"

// Marks lists all that the recording has, oldest first.
func (p *Player) Marks() []model.TimeMark { return p.source.Marks() }

func (p *Player) AddMark(m model.TimeMark) (path string, err error) {
	if p.path == "" {
		return "", errors.New("only a recording keeps marks; make one of this with `llmtop replay -o FILE`")
	}
	return p.path, record.MarksBeside(p.path).Add(m)
}

// marksIn lists those of a range, and those whose silence reaches into it.
func (p *Player) marksIn(from, to time.Time) []model.TimeMark {
	// A mark that was made a moment before the first sample, or since the last, has no other range.
	const lag = 2 * time.Second
	first, last := p.source.Span()
	if !from.After(first) && !p.source.LeadsIn() {
		from = from.Add(-p.source.IntervalAt(first) - lag)
	}
	if !to.Before(last) {
		to = to.Add(p.source.IntervalAt(last) + lag)
	}
	return slices.DeleteFunc(p.source.Marks(), func(m model.TimeMark) bool {
		return m.Time.After(to) || (m.Time.Before(from) && !m.Silences(from))
	})
}

// timeOfMark finds the latest mark with some text. One that differs only in case will do, if no other does.
func timeOfMark(text string, marks []model.TimeMark, zone *time.Location) (time.Time, error) {
	text = model.Printable(strings.Join(strings.Fields(text), " "))
	isExact := func(a, b string) bool { return a == b }
	for _, matches := range []func(a, b string) bool{isExact, strings.EqualFold} {
		for _, m := range slices.Backward(marks) {
			if matches(m.Text, text) {
				return m.Time.In(zone), nil
			}
		}
	}
	if len(marks) == 0 {
		return time.Time{}, fmt.Errorf("there is no mark %q, nor any other; `llmtop mark TEXT` makes one", text)
	}
	const mostListed = 20
	var list []string
	for _, m := range marks[max(len(marks)-mostListed, 0):] {
		list = append(list, strconv.Quote(m.Text)+" at "+m.Time.In(zone).Format(time.DateTime))
	}
	which := "the marks are"
	if len(marks) > mostListed {
		which = fmt.Sprintf("the latest %d of %d are", mostListed, len(marks))
	}
	return time.Time{}, fmt.Errorf("there is no mark %q; %s %s", text, which, strings.Join(list, ", "))
}
