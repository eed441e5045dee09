package record

import (
	"crypto/sha256"
	"maps"
	"weak"

	"github.com/llmtop/llmtop/model"
)

// encodeLayout spells each distinct text out once. The result refers to nothing outside itself,
// so that a reader can tell a layout that it has already built by its bytes.
func encodeLayout(l *model.Layout) []byte {
	out := appendCount(nil, len(l.Series()))
	numbers := map[string]int{}
	word := func(text string) {
		n := numbers[text]
		if out = appendCount(out, n); n == 0 {
			out, numbers[text] = appendText(out, text), len(numbers)+1
		}
	}
	for _, s := range l.Series() {
		word(s.Name)
		word(s.Type)
		out = appendCount(out, len(s.Labels))
		for _, label := range s.Labels {
			word(label.Name)
			word(label.Value)
		}
	}
	return out
}

func (f *fields) series() (all []model.Series) {
	var words []string
	word := func() string {
		if n := f.upTo(len(words)); n > 0 {
			return words[n-1]
		}
		words = append(words, f.text())
		return words[len(words)-1]
	}
	for n := f.upTo(len(f.data)); n > 0 && !f.broken; n-- {
		s := model.Series{Name: word(), Type: word()}
		for labels := f.upTo(len(f.data)); labels > 0 && !f.broken; labels-- {
			s.Labels = append(s.Labels, model.Label{Name: word(), Value: word()})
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
