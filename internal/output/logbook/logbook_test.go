package logbook

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/synctest"
)

func TestAReaderThatStopsHoldsNothingUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reader, writer := io.Pipe()
		log := New(writer)
		_, _ = fmt.Fprintln(log, "first")
		synctest.Wait()
		for i := range mostWaiting + 5 {
			_, _ = fmt.Fprintln(log, i)
		}
		log.Flush()

		lines := bufio.NewScanner(reader)
		var got []string
		for len(got) < mostWaiting+2 && lines.Scan() {
			got = append(got, lines.Text())
		}
		if got[0] != "first" || !strings.Contains(got[1], "5 lines of this log were dropped") || got[2] != "5" {
			t.Errorf("the log begins %q", got[:3])
		}
	})
}

func TestHeldLinesComeAfterTheRelease(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		log := New(&out)
		release := log.Hold()
		_, _ = fmt.Fprintln(log, "deleted")
		synctest.Wait()
		if out.Len() > 0 {
			t.Errorf("%q was written while held", out.String())
		}
		release()
		log.Flush()
		if out.String() != "deleted\n" {
			t.Errorf("the log is %q", out.String())
		}
	})
}
