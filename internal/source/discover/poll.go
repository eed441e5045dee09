// Package discover finds servers: on this machine, in files, in DNS, and in ranges.
package discover

import (
	"context"
	"fmt"
	"reflect"
	"time"

	"github.com/llmtop/llmtop/scrape"
)

// poll makes a finder that looks once an interval, and tells only of changes.
func poll(interval time.Duration, look func(context.Context) ([]scrape.Target, error)) scrape.Finder {
	return func(ctx context.Context, update func([]scrape.Target, error)) {
		var told []scrape.Target
		var toldError string // "<nil>" for none, so the first look always differs
		for {
			targets, err := look(ctx)
			if ctx.Err() != nil {
				return
			}
			if fmt.Sprint(err) != toldError || !reflect.DeepEqual(targets, told) {
				told = targets
				toldError = fmt.Sprint(err)
				update(targets, err)
			}
			select {
			case <-ctx.Done():
				return
			case <-time.After(interval):
			}
		}
	}
}
