package promapi

import (
	"bytes"
	"errors"
	"maps"
	"math"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/llmtop/llmtop/model"
)

// series is one row of an answer.
type series struct {
	Labels labels `json:"metric"`
	Points points `json:"values"`
	key    string // the same in every answer
}

func isCounter(name string) bool { return model.Series{Name: name}.Counts() }

// onPage returns the series as its target wrote it, before the scraper added the target's labels.
func (s *series) onPage(target labels) model.Series {
	own := model.Series{Name: s.Labels[nameLabel]}
	for _, name := range slices.Sorted(maps.Keys(s.Labels)) {
		value := s.Labels[name]
		if name == nameLabel || value == target[name] {
			continue
		}
		// The scraper renames a page's label that clashes with a target's, such as the pod that uses a GPU.
		original, hasPrefix := strings.CutPrefix(name, "exported_")
		clashes := target[original] != "" && s.Labels[original] == target[original]
		if hasPrefix && clashes {
			name = original
		}
		own.Labels = append(own.Labels, model.Label{Name: name, Value: value})
	}
	return own
}

type labels map[string]string

// key orders series by name, and then by their other labels.
func (l labels) key() string {
	var key strings.Builder
	key.WriteString(l[nameLabel])
	for _, name := range slices.Sorted(maps.Keys(l)) {
		if name != nameLabel {
			key.WriteString("\x00" + name + "\x00" + l[name])
		}
	}
	return key.String()
}

// point is a value at a time. All times in this package are Unix milliseconds.
type point struct {
	at    int64
	value float64
}

// points are in order of time.
type points []point

// until returns the points up to and including a time.
func (p points) until(at int64) points {
	return p[:sort.Search(len(p), func(i int) bool { return p[i].at > at })]
}

func (p points) after(at int64) points { return p[len(p.until(at)):] }

func (p points) valueAt(at int64) (value float64, ok bool) {
	p = p.until(at)
	if len(p) == 0 || p[len(p)-1].at != at {
		return 0, false
	}
	return p[len(p)-1].value, true
}

// UnmarshalJSON reads [[seconds,"value"],...]. Points are most of an answer, and reflection is slow on them.
func (p *points) UnmarshalJSON(text []byte) error {
	const punctuation = "[], \t\r\n\""
	*p = make(points, 0, bytes.Count(text, []byte{'"'})/2)
	if string(text) == "null" {
		return nil
	}
	for pair := range bytes.SplitSeq(text, []byte{']'}) {
		pair = bytes.Trim(pair, punctuation)
		if len(pair) == 0 {
			continue
		}
		first, second, _ := bytes.Cut(pair, []byte{','})
		at, timeErr := strconv.ParseFloat(string(bytes.TrimSpace(first)), 64)
		value, valueErr := strconv.ParseFloat(string(bytes.TrimLeft(bytes.TrimSpace(second), `"`)), 64)
		if err := errors.Join(timeErr, valueErr); err != nil {
			return err
		}
		// A store that merges replicas can repeat a time.
		next := point{at: int64(math.Round(at * 1e3)), value: value}
		if len(*p) == 0 || next.at > (*p)[len(*p)-1].at {
			*p = append(*p, next)
		}
	}
	return nil
}
