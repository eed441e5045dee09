package alert

import (
	"context"
	"fmt"
	"io"
	"time"
)

const bellRest = 10 * time.Second

// Bell rings a terminal's bell, and then rests.
func Bell(terminal io.Writer) Sink {
	var rang time.Time
	return Sink{name: "the bell", batch: queueLimit, attempts: 1, deliver: func(context.Context, []Alert) error {
		if time.Since(rang) < bellRest {
			return nil
		}
		rang = time.Now()
		_, err := io.WriteString(terminal, "\a")
		return err
	}}
}

// Log writes a line for each alert, and for the other sinks' troubles.
func Log(w io.Writer) Sink {
	turn := make(chan struct{}, 1) // a mutex would stop synctest's clock while the writer is blocked
	write := func(at time.Time, line string) error {
		turn <- struct{}{}
		defer func() { <-turn }()
		_, err := fmt.Fprintf(w, "llmtop: %s %s\n", at.Format(time.DateTime), line)
		return err
	}
	return Sink{
		name: "the log", batch: 1, attempts: 1,
		deliver: func(_ context.Context, batch []Alert) error { return write(batch[0].At, describe(batch)[0]) },
		tell:    func(trouble string) { _ = write(time.Now(), trouble) }, // there is nowhere else to tell
	}
}
