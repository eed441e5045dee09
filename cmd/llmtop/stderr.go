package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/term"
)

func say(text string) { fmt.Fprintln(os.Stderr, "llmtop:", text) }

func warn(text string) { say("warning: " + text) }

// warnOf tells of each kind of trouble as it begins, where there is no screen to show it.
func warnOf(ctx context.Context, troubles ...func() string) {
	told := make([]bool, len(troubles))
	for tick := time.Tick(time.Second); ctx.Err() == nil; <-tick {
		for i, trouble := range troubles {
			text := trouble()
			if text != "" && !told[i] {
				warn(text)
			}
			told[i] = text != ""
		}
	}
}

// progress shows the share of some work that is done, once it has taken a while.
func progress() (show func(share float64), done func()) {
	every, lineEnd, clear := 5*time.Second, "\n", ""
	if term.IsTerminal(int(os.Stderr.Fd())) {
		every, lineEnd = time.Second/4, "\r"
		clear = strings.Repeat(" ", len("llmtop: reading, 100%")) + "\r"
	}
	next := time.Now().Add(time.Second)
	return func(share float64) {
		if time.Now().After(next) {
			fmt.Fprintf(os.Stderr, "llmtop: reading, %.0f%%%s", 100*share, lineEnd)
			next = time.Now().Add(every)
		}
	}, func() { fmt.Fprint(os.Stderr, clear) }
}
