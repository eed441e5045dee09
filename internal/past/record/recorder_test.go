package record

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/llmtop/llmtop/internal/verdict/diagnose"
	"github.com/llmtop/llmtop/model"
)

func expectError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("error is %v, want %q in it", err, part)
		}
	}
}

func TestRecorderCopiesAndOrdersSamples(t *testing.T) {
	name := filepath.Join(t.TempDir(), "new", "r.llmtop")
	r, err := Create(name, Options{Catalog: catalog()})
	check(t, err)
	var want []model.Sample
	var adders sync.WaitGroup
	for i, id := range []string{"a", "b", "c"} {
		own := steady(time.Duration(i)*time.Millisecond, 150*time.Second, time.Second, id)
		want = append(want, own...)
		adders.Go(func() {
			var reused model.Sample
			for _, s := range own {
				reused = copyInto(reused, s)
				r.Add(bare(reused))
			}
		})
	}
	adders.Wait()
	check(t, errors.Join(r.Close(), r.Close()))
	r.Add(bare(failed("after closing", time.Hour)))
	slices.SortFunc(want, byEnd)
	expectSamples(t, readAll(mustOpen(t, name), false), want)
	for path, mode := range map[string]os.FileMode{name: 0o600, filepath.Dir(name): 0o700} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != mode && runtime.GOOS != "windows" {
			t.Errorf("%s is %v, %v", path, info, err)
		}
	}
}

func TestSamplesAreInTheFileWithinTwoSeconds(t *testing.T) {
	name := filepath.Join(t.TempDir(), "r.llmtop")
	unpack(pack([]byte("x"))) // the codecs' channels must not belong to the bubble
	synctest.Test(t, func(t *testing.T) {
		r, err := Create(name, Options{Catalog: catalog()})
		check(t, err)
		source := mustOpen(t, name)
		samples := troubled()[:400]
		for i, o := range observed(samples) {
			r.Add(o)
			time.Sleep(time.Second / 2)
			synctest.Wait()
			source.Refresh()
			if _, to := source.Span(); i >= 3 && to.Before(samples[i-3].End) {
				t.Fatalf("2 s after sample %d, the file ends at %v", i-3, to)
			}
		}
		time.Sleep(2 * time.Second)
		synctest.Wait()
		if !source.Refresh() || source.Refresh() {
			t.Error("Refresh does not say when the file grew")
		}
		expectSamples(t, readAll(source, false), samples)
		expectProblem(t, source, "")
		events, activity := source.Events(), len(source.Activity())
		check(t, r.Close())
		if !source.Refresh() {
			t.Error("Refresh does not say that the last summary has come")
		}
		expectSamples(t, readAll(source, false), samples)
		if !slices.Equal(withoutFindings(events), withoutFindings(source.Events())) || activity != len(source.Activity()) {
			t.Errorf("closing changed the events from %v to %v, or the chunks", events, source.Events())
		}
		expectProblem(t, source, "")
	})
}

func TestFilesAreNeverOverwritten(t *testing.T) {
	name := filepath.Join(t.TempDir(), "precious")
	check(t, os.WriteFile(name, []byte("mine"), 0o600))
	_, err := Create(name, Options{Catalog: catalog()})
	expectError(t, err, name, "never overwrites")
	expectError(t, WriteFile(name, catalog(), slices.Values(troubled())), name, "never overwrites")
	_, err = Create(filepath.Join(name, "below"), Options{Catalog: catalog()})
	expectError(t, err, name, "another path")
	if data, _ := os.ReadFile(name); string(data) != "mine" {
		t.Errorf("the file now holds %q", data)
	}
}

func TestAFailedWriteFileLeavesNothing(t *testing.T) {
	name, bad := filepath.Join(t.TempDir(), "x"), small("a", time.Second, 1)
	bad.Values = bad.Values[1:]
	expectError(t, WriteFile(name, catalog(), slices.Values([]model.Sample{bad})), "do not fit")
	if _, err := os.Stat(name); err == nil {
		t.Error("the file is there")
	}
}

func TestAFullDiskIsReported(t *testing.T) {
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Skip(err)
	}
	r := start("night.llmtop", &writer{output: &output{file: full, makeRoom: noRoom}, summariser: newSummariser(&checkTexts{})})
	r.Add(bare(small("a", time.Second, 1)))
	<-r.Failed()
	r.Add(bare(small("a", 2*time.Second, 2)))
	expectError(t, r.Close(), "night.llmtop", "no space left", "free some space")
}

// stuckSink is a disk that hangs until it is closed.
type stuckSink chan struct{}

func (s stuckSink) add(diagnose.Observation) error { return s.flush() }
func (s stuckSink) flush() error                   { <-s; return nil }
func (stuckSink) close() error                     { return nil }
func (stuckSink) abandon()                         {}

func TestAHungDiskNeverHoldsUpAdd(t *testing.T) {
	disk := make(stuckSink)
	r := start("slow.llmtop", disk)
	for big := (model.Sample{Values: make([]float64, 1<<20)}); r.Err() == nil; {
		r.Add(bare(big))
	}
	<-r.Failed()
	close(disk)
	expectError(t, r.Close(), "slow.llmtop", "faster disk")
}
