package record

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"time"

	"github.com/llmtop/llmtop/model"
)

const mostProblemsAFile = 1000

// problem is something missing or damaged.
type problem struct {
	at   int64
	text string
}

func clock(unixMilli int64) string { return time.UnixMilli(unixMilli).Format(time.DateTime) }

func (f *file) name() string { return model.Printable(filepath.Base(f.path)) }

// report notes a problem of the file as a whole.
func (f *file) report(text string) { f.reportAt(math.MinInt64, "%s", text) }

func (f *file) reportAt(at int64, format string, args ...any) {
	p := problem{at, fmt.Sprintf(format, args...)}
	if len(f.problems) < mostProblemsAFile && !slices.Contains(f.problems, p) {
		f.problems = append(f.problems, p)
	}
}

// expect takes the number of the next chunk found, and when it begins; 0 for the file's end. It reports those passed over.
func (f *file) expect(number uint32, from int64) {
	if number > f.expected {
		at, after, before := int64(math.MinInt64), "the start", "the end"
		if len(f.chunks) > 0 {
			at = f.chunks[len(f.chunks)-1].to
			after = clock(at)
		}
		if from != 0 {
			before = clock(from)
		}
		f.reportAt(at, "the samples between %s and %s are lost to damage in %s", after, before, f.name())
	}
	f.expected = number + 1
}

// allProblems adds the one that more writing would mend.
func (f *file) allProblems() []problem {
	switch {
	case f.closed || f.writing || f.info == nil:
		return f.problems
	case len(f.chunks) == 0:
		return append(slices.Clone(f.problems), problem{math.MinInt64, f.name() + " breaks off before its first sample"})
	}
	to := f.chunks[len(f.chunks)-1].to
	text := fmt.Sprintf("%s breaks off at %s: it was cut short, or its recorder was killed", f.name(), clock(to))
	return append(slices.Clone(f.problems), problem{to, text})
}
