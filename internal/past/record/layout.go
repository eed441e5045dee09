package record

import (
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"weak"

	"github.com/llmtop/llmtop/model"
)

// slots holds the word that each place of a series last had: its name, its type, and then each label's name and value.
// A series mostly has the words of the one before it, or the next ones, so the differences pack well.
type slots []int64

func (s *slots) at(i int) *int64 {
	if i == len(*s) {
		*s = append(*s, 0)
	}
	return &(*s)[i]
}

// encodeLayout spells each distinct text out once. The result refers to nothing outside itself,
// so that a reader can tell a layout that it has already built by its bytes.
func encodeLayout(l *model.Layout) *spelling {
	var words []string
	var series []byte
	var last slots
	numbers := map[string]int64{}
	word := func(slot int, text string) {
		n, known := numbers[text]
		if !known {
			n = int64(len(numbers))
			words = append(words, text)
			numbers[text] = n
			series = append(series, newWord)
		} else if step := n - *last.at(slot); step >= 0 {
			series = binary.AppendVarint(series, step+1)
		} else {
			series = binary.AppendVarint(series, step)
		}
		*last.at(slot) = n
	}
	for _, s := range l.Series() {
		word(0, s.Name)
		word(1, s.Type)
		series = appendCount(series, len(s.Labels))
		for i, label := range s.Labels {
			word(2+2*i, label.Name)
			word(3+2*i, label.Value)
		}
	}
	return newSpelling(words, len(l.Series()), series)
}

const newWord = 0

func (f *fields) series() (all []model.Series) {
	var words []string
	var last slots
	unused := fields{data: f.take(f.upTo(len(f.data)))}
	word := func(slot int) string {
		n := last.at(slot)
		switch step := f.signed(); {
		case step == newWord:
			*n, words = int64(len(words)), append(words, unused.text())
		case step > 0:
			*n += step - 1
		default:
			*n += step
		}
		if unused.broken || *n < 0 || *n >= int64(len(words)) {
			f.fail()
			return ""
		}
		return words[*n]
	}
	for n := f.upTo(len(f.data)); n > 0 && !f.broken; n-- {
		s := model.Series{Name: word(0), Type: word(1)}
		for i, labels := 0, f.upTo(len(f.data)); i < labels && !f.broken; i++ {
			s.Labels = append(s.Labels, model.Label{Name: word(2 + 2*i), Value: word(3 + 2*i)})
		}
		all = append(all, s)
	}
	return all
}

// layoutCache makes equal layouts one, for as long as anything else holds on to it.
type layoutCache struct {
	built   map[[sha256.Size]byte]weak.Pointer[model.Layout]
	sweepAt int
}

func (c *layoutCache) read(f *fields) *model.Layout {
	key := sha256.Sum256(f.data)
	if l := c.built[key].Value(); l != nil {
		return l
	}
	series := f.series()
	if f.broken {
		return nil
	}
	if c.built == nil {
		c.built = map[[sha256.Size]byte]weak.Pointer[model.Layout]{}
	}
	if len(c.built) >= c.sweepAt {
		maps.DeleteFunc(c.built, func(_ [sha256.Size]byte, p weak.Pointer[model.Layout]) bool { return p.Value() == nil })
		c.sweepAt = 2*len(c.built) + 1
	}
	l := model.NewLayout(series)
	c.built[key] = weak.Make(l)
	return l
}
