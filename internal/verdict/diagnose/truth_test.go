package diagnose_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/llmtop/llmtop/internal/verdict/diagnose"
	"github.com/llmtop/llmtop/model"
)

var catalog = sync.OnceValue(func() *model.Catalog {
	c, err := model.NewCatalog()
	if err != nil {
		panic(err)
	}
	return c
})

// truth is a known fault. A healthy run has no cause.
type truth struct {
	cause     string
	instances []string
	from, to  time.Time
}

// examination collects the warnings that some samples raise.
type examination struct {
	*diagnose.Store
	changes []diagnose.Change
}

func newExamination(o diagnose.Options) *examination {
	e := &examination{}
	o.OnChange = func(c diagnose.Change) {
		if c.Instance, _, _ = strings.Cut(c.Instance, "#"); c.Severity != model.SeverityInfo {
			e.changes = append(e.changes, c)
		}
	}
	e.Store = diagnose.New(model.NewStore(catalog(), 64<<20), catalog(), o)
	return e
}

// outcome is how the findings compare with a truth, on the instance that fared worst.
type outcome struct {
	missed, stuck  bool
	delay, lingers time.Duration // after the fault's start, and its end
	falseAlarms    []string
}

func (e *examination) against(truth truth) (o outcome) {
	for _, c := range e.changes {
		right := c.ID == truth.cause && slices.Contains(truth.instances, c.Instance) && c.At.After(truth.from)
		// A queue whose cause has not shown yet is no wrong cause.
		if general := c.ID == "overloaded" && slices.Contains(truth.instances, c.Instance) && c.At.After(truth.from); c.Firing && !right && !general {
			o.falseAlarms = append(o.falseAlarms, fmt.Sprintf("%s on %s at %+.0f s (%s)", c.ID, c.Instance, c.At.Sub(truth.from).Seconds(), c.Detail))
		}
	}
	for _, instance := range truth.instances {
		its := slices.DeleteFunc(slices.Clone(e.changes), func(c diagnose.Change) bool {
			return c.ID != truth.cause || c.Instance != instance || c.At.Before(truth.from)
		})
		if len(its) == 0 {
			o.missed = true
			continue
		}
		last := its[len(its)-1]
		o.delay, o.lingers, o.stuck = max(o.delay, its[0].At.Sub(truth.from)), max(o.lingers, last.At.Sub(truth.to)), o.stuck || last.Firing
	}
	return o
}

func (o outcome) String() string {
	text := fmt.Sprintf("found after %.0f s, cleared after %.0f s", o.delay.Seconds(), o.lingers.Seconds())
	switch {
	case o.missed:
		text = "missed"
	case o.stuck:
		text = fmt.Sprintf("found after %.0f s, never cleared", o.delay.Seconds())
	case o.delay == 0:
		text = "nothing to find"
	}
	return strings.Join(append([]string{text}, o.falseAlarms...), "; FALSE ")
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}
