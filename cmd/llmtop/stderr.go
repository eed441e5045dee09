package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/llmtop/llmtop/internal/output/logbook"
)

// stderr is where every message goes, so that a reader who stops reading holds nothing up.
var stderr = logbook.New(os.Stderr)

func say(text string) { _, _ = fmt.Fprintln(stderr, "llmtop:", text) }

func logWithTime(text string) { say(time.Now().Format(time.DateTime) + " " + text) }

// surviveTheLog keeps llmtop running when the reader of its output has gone, or a terminal would stop it for writing.
func surviveTheLog() {
	// An ignored signal would stay ignored in the commands that alerts run. A caught one does not.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ignoreTerminalStops()
}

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
func progress(doing string) (show func(share float64), done func()) {
	every, lineEnd, clear := 5*time.Second, "\n", ""
	if term.IsTerminal(int(os.Stderr.Fd())) {
		every, lineEnd = time.Second/4, "\r"
		clear = strings.Repeat(" ", len("llmtop: , 100%")+len(doing)) + "\r"
	}
	next := time.Now().Add(time.Second)
	return func(share float64) {
			if time.Now().After(next) {
				_, _ = fmt.Fprintf(stderr, "llmtop: %s, %.0f%%%s", doing, 100*share, lineEnd)
				next = time.Now().Add(every)
			}
		}, func() {
			_, _ = fmt.Fprint(stderr, clear)
			stderr.Flush() // before the output that follows
		}
}
