package record

import (
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/llmtop/llmtop/model"
)

// relabelled is a sample whose series are all new, each with a label of some length.
func relabelled(second, count, length int) model.Sample {
	series := make([]model.Series, count)
	for i := range series {
		value := fmt.Sprintf("%d-%0*d", second, length, i)
		series[i] = model.Series{Name: "unknown", Labels: []model.Label{{Name: "id", Value: value}}}
	}
	s := small("junk", time.Duration(second)*time.Second, second)
	s.Layout = model.NewLayout(series)
	s.Values = make([]float64, count)
	return s
}

// layoutWatch tells how many of some layouts are still in memory.
type layoutWatch []weak.Pointer[model.Layout]

func (w *layoutWatch) add(s model.Sample) { *w = append(*w, weak.Make(s.Layout)) }

func (w *layoutWatch) held() (count int) {
	runtime.GC()
	for _, l := range *w {
		if l.Value() != nil {
			count++
		}
	}
	return count
}

func TestNeitherWriterNorReaderKeepsTheLayoutsOfAChunk(t *testing.T) {
	const pages = 50
	name := filepath.Join(t.TempDir(), "r.llmtop")
	w, err := createFile(name, Options{}.Checks)
	check(t, err)
	var written, read layoutWatch
	for second := 1; second <= pages; second++ {
		s := relabelled(second, 10, 5)
		written.add(s)
		check(t, w.add(bare(s)))
	}
	if held := written.held(); held > 1 {
		t.Errorf("the writer holds %d layouts", held)
	}
	check(t, w.close())
	for _, thinned := range []bool{false, true} {
		read = nil
		for s := range mustOpen(t, name).Samples(epoch, forever, thinned) {
			read.add(s)
			if got, want := s.Layout.Series()[0].Labels[0].Value, fmt.Sprint(len(read), "-00000"); got != want {
				t.Fatalf("a label reads %s, want %s", got, want)
			}
			if len(read) == pages && read.held() > 2 {
				t.Errorf("the reader holds %d layouts", read.held())
			}
		}
		if len(read) != pages {
			t.Errorf("%d samples were read", len(read))
		}
	}
}

func TestAPageOfLongLabelsIsSpelledOnceAChunkAndReadBack(t *testing.T) {
	first := relabelled(1, 100, 400_000)
	samples := []model.Sample{first}
	for range 3 {
		next := samples[len(samples)-1]
		next.Start = next.Start.Add(time.Second)
		next.End = next.End.Add(time.Second)
		samples = append(samples, next)
	}
	source := mustOpen(t, save(t, samples))
	if read, chunks := len(readAll(source, false)), len(source.Activity()); read != len(samples) || chunks != 1 {
		t.Errorf("%d samples in %d chunks", read, chunks)
	}
	expectProblem(t, source, "")
}

func TestAHungDiskDoesNotLetLargeLayoutsPileUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := make(stuckSink)
		r := start("slow.llmtop", disk)
		time.Sleep(2 * flushInterval)
		var queued layoutWatch
		const layoutBytes = 4 << 20
		for second := 1; second <= 30; second++ {
			s := relabelled(second, 8, layoutBytes/8)
			queued.add(s)
			r.Add(bare(s))
			r.Add(bare(small("good", time.Duration(second)*time.Second, second)))
		}
		if held := queued.held(); held > 2+mostReplacedBytes/layoutBytes {
			t.Errorf("the queue holds %d layouts", held)
		}
		junk, good := r.queue[len(r.queue)-2], r.queue[len(r.queue)-1]
		if !strings.Contains(junk.Cause, "faster than they can be recorded") || good.State != model.Up {
			t.Errorf("the last samples are %s (%s) and %s", junk.State, junk.Cause, good.State)
		}
		close(disk)
		check(t, r.Close())
	})
}
