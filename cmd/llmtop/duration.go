package main

import (
	"context"
	"time"
)

// endAfter cancels a context after --duration, or never if that is 0.
// It sets no deadline: a dial would time out on that before the context says that it has ended, and the server would read as down.
func endAfter(parent context.Context, duration time.Duration) (context.Context, context.CancelFunc) {
	ctx, stop := context.WithCancel(parent)
	if duration > 0 {
		time.AfterFunc(duration, stop)
	}
	return ctx, stop
}
