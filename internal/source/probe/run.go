package probe

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/llmtop/llmtop/model"
)

// Result is a run of requests. As JSON it is what `llmtop probe --json` prints.
type Result struct {
	Schema      int       `json:"schema"`
	Target      string    `json:"target"`
	Model       string    `json:"model"`
	Path        string    `json:"path,omitempty"`
	Concurrency int       `json:"concurrency"`
	MaxTokens   int       `json:"max_tokens"`
	Duration    float64   `json:"duration"`
	Requests    int       `json:"requests"` // those that ended; an interrupted one counts nowhere
	Failed      int       `json:"failed"`
	Failures    []Failure `json:"failures"`
	// Estimated names the figures that count chunks for tokens.
	Estimated []string `json:"estimated"`

	TTFT         *Distribution `json:"ttft"`
	ITL          *Distribution `json:"itl"`
	E2E          *Distribution `json:"e2e"`
	InputLength  *Distribution `json:"input_length"`
	OutputLength *Distribution `json:"output_length"`

	Server Server `json:"server"`
}

// Failure counts the requests that failed in one way.
type Failure struct {
	Error string `json:"error"`
	Count int    `json:"count"`
}

// Run sends so many requests, so many at a time, or fewer if ctx ends first.
func (c *Client) Run(ctx context.Context, requests, concurrency int) Result {
	c.findModel(ctx)
	r := Result{
		Schema:      1,
		Model:       model.Printable(c.Model),
		Concurrency: min(concurrency, requests),
		MaxTokens:   c.MaxTokens,
		Failures:    []Failure{},
		Estimated:   []string{},
	}
	var (
		mu      sync.Mutex
		timings []Timing
		started atomic.Int64
		workers sync.WaitGroup
	)
	began := time.Now()
	for range r.Concurrency {
		workers.Go(func() {
			for ctx.Err() == nil {
				number := started.Add(1)
				if number > int64(requests) {
					return
				}
				timing, failed := c.measure(ctx)
				mu.Lock()
				if failed == nil {
					timings = append(timings, timing)
				} else if ctx.Err() == nil {
					r.addFailure(failed.cause)
				}
				mu.Unlock()
			}
		})
	}
	workers.Wait()
	r.Duration = time.Since(began).Seconds()
	r.Path = c.path()
	r.Requests = len(timings) + r.Failed
	r.summarise(timings)
	return r
}

func (r *Result) addFailure(cause string) {
	r.Failed++
	if i := slices.IndexFunc(r.Failures, func(f Failure) bool { return f.Error == cause }); i >= 0 {
		r.Failures[i].Count++
	} else {
		r.Failures = append(r.Failures, Failure{Error: cause, Count: 1})
	}
}

func (r *Result) summarise(timings []Timing) {
	var ttft, itl, e2e, input, output []float64
	for _, t := range timings {
		ttft = append(ttft, t.TTFT.Seconds())
		e2e = append(e2e, t.E2E.Seconds())
		if mean, defined := t.ITL(); defined {
			itl = append(itl, mean.Seconds())
		}
		output = append(output, float64(t.OutputTokens))
		if t.InputTokens > 0 {
			input = append(input, float64(t.InputTokens))
		}
		if t.FromChunks {
			r.Estimated = []string{"itl", "output_length"}
		}
	}
	r.TTFT = distributionOf(ttft)
	r.ITL = distributionOf(itl)
	r.E2E = distributionOf(e2e)
	r.InputLength = distributionOf(input)
	r.OutputLength = distributionOf(output)
}
