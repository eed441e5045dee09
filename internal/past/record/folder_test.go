package record

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/llmtop/llmtop/model"
)

func recordInto(t *testing.T, dir string, o Options, samples []model.Sample) {
	t.Helper()
	o.Catalog = catalog()
	r, err := Create(dir+string(filepath.Separator), o)
	check(t, err)
	for _, o := range observed(samples) {
		r.Add(o)
	}
	check(t, r.Close())
}

func recordings(t *testing.T, dir string) (names []string, size int64) {
	names, err := filepath.Glob(filepath.Join(dir, "*"+extension))
	check(t, err)
	for _, name := range names {
		info, err := os.Stat(name)
		check(t, err)
		size += info.Size()
	}
	return names, size
}

func TestAFolderRotatesHourlyAndPlaysAsOne(t *testing.T) {
	dir, samples := filepath.Join(t.TempDir(), "new"), steady(0, 150*time.Minute, 10*time.Second, "a", "b")
	recordInto(t, dir, Options{}, samples[:1000])
	recordInto(t, dir, Options{}, samples[1000:])
	if names, _ := recordings(t, dir); len(names) != 4 || filepath.Base(names[0]) != "20270115T080010.000Z.llmtop" {
		t.Errorf("files are %v", names)
	}
	source := mustOpen(t, dir)
	expectSamples(t, readAll(source, false), samples)
	expectProblem(t, source, "")
}

func TestOldDetailIsThinned(t *testing.T) {
	dir, samples := t.TempDir(), troubled()
	recordInto(t, dir, Options{Retention: Retention{FullDetail: 5 * time.Minute}}, samples)
	source := mustOpen(t, dir)
	got, recent := readAll(source, false), samples[len(samples)-600:]
	if totals(got) != totals(samples) || len(got) > len(samples)/2 {
		t.Errorf("%d of %d samples give\n%swant\n%s", len(got), len(samples), totals(got), totals(samples))
	}
	expectSamples(t, got[len(got)-len(recent):], recent)
	if want, _ := storeOf(samples).Events(0); !slices.Equal(source.Events(), want) {
		t.Errorf("events are %v, want %v", source.Events(), want)
	}
	expectProblem(t, source, "")
}

func TestOnlyOwnOldFilesAreDeleted(t *testing.T) {
	dir, elsewhere, o := t.TempDir(), t.TempDir(), Options{Retention: Retention{Keep: 2 * time.Hour, FullDetail: time.Hour}}
	recordInto(t, dir, o, steady(0, time.Hour, 20*time.Second, "a"))
	recordInto(t, elsewhere, o, steady(time.Second, time.Minute, 20*time.Second, "a"))
	own, _ := recordings(t, dir)
	foreign, _ := recordings(t, elsewhere)
	theirs := map[string][]byte{"notes.txt": []byte("hello")}
	for name, from := range map[string]string{
		"copy.llmtop": own[0], filepath.Base(foreign[0]): foreign[0], fileName(epoch.UnixMilli()): save(t, troubled()),
	} {
		data, err := os.ReadFile(from)
		check(t, err)
		theirs[name] = data
	}
	for name, data := range theirs {
		check(t, os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
	recordInto(t, dir, o, steady(time.Hour, 5*time.Hour, 20*time.Second, "a"))
	for name, want := range theirs {
		if got, err := os.ReadFile(filepath.Join(dir, name)); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s was touched: %v", name, err)
		}
		check(t, os.Remove(filepath.Join(dir, name)))
	}
	if from, to := mustOpen(t, dir).Span(); to.Sub(from) < o.Keep || to.Sub(from) > o.Keep*5/4 {
		t.Errorf("the folder holds %v", to.Sub(from))
	}
}

func TestMaxSizeThinsAndThenDeletes(t *testing.T) {
	const maxSize = 60_000
	dir := t.TempDir()
	f, err := openFolder(dir, Options{Catalog: catalog(), Retention: Retention{MaxSize: maxSize}})
	check(t, err)
	for _, s := range steady(0, 3*time.Hour, 2*time.Second, "a") {
		check(t, f.add(bare(s)))
		check(t, f.flush())
		if _, size := recordings(t, dir); size > maxSize {
			t.Fatalf("the folder holds %d bytes at %v", size, s.End)
		}
		if s.End.Equal(epoch.Add(time.Hour)) {
			if got := readAll(mustOpen(t, dir), false); !got[0].End.Equal(epoch.Add(2*time.Second)) || got[1].Scrapes < 2 {
				t.Errorf("after an hour, the start should be thinned but there: %+v", got[:2])
			}
		}
	}
	check(t, f.close())
	if from, to := mustOpen(t, dir).Span(); from.Before(epoch.Add(time.Minute)) || !to.Equal(epoch.Add(3*time.Hour)) {
		t.Errorf("the folder holds %v to %v", from, to)
	}
}

func TestAFolderHasOneRecorder(t *testing.T) {
	dir, o := t.TempDir(), Options{Catalog: catalog()}
	first, err := Create(dir, o)
	check(t, err)
	_, err = Create(dir, o)
	expectError(t, err, dir, "another llmtop is recording there")
	check(t, first.Close())
	recordInto(t, dir, o, nil)
}

func TestAKilledRecordersFileIsThinnedToo(t *testing.T) {
	dir, samples := t.TempDir(), steady(0, 150*time.Second, time.Second, "a")
	f, err := openFolder(dir, Options{Catalog: catalog()})
	check(t, err)
	for _, s := range samples {
		check(t, f.add(bare(s)))
	}
	check(t, f.flush())
	f.abandon()
	expectProblem(t, mustOpen(t, dir), "breaks off at "+clock(epoch.UnixMilli()+150e3))
	recordInto(t, dir, Options{}, []model.Sample{failed("b", 48*time.Hour)})
	if got := collect(mustOpen(t, dir).Samples(epoch, epoch.Add(time.Hour), false)); len(got) != 4 || totals(got) != totals(samples) {
		t.Errorf("%d samples give\n%swant\n%s", len(got), totals(got), totals(samples))
	}
}

func TestAReaderFollowsRotationThinningAndDeletion(t *testing.T) {
	dir := t.TempDir()
	f, err := openFolder(dir, Options{Catalog: catalog(), Retention: Retention{FullDetail: 3 * time.Minute, Keep: 10 * time.Minute}})
	check(t, err)
	var source *Source
	for _, s := range steady(0, 15*time.Minute, 10*time.Second, "a") {
		check(t, f.add(bare(s)))
		check(t, f.flush())
		if source == nil {
			source = mustOpen(t, dir)
			continue
		}
		readAll(source, false) // with an index that is out of date
		if !source.Refresh() {
			t.Fatalf("nothing new at %v", s.End)
		}
		expectSamples(t, readAll(source, false), readAll(mustOpen(t, dir), false))
		expectSamples(t, collect(source.Samples(s.End.Add(-time.Second), forever, false)), []model.Sample{s})
		expectProblem(t, source, "")
	}
	check(t, f.close())
}

// twoHoursOld returns a folder with two hours of samples, and its files' contents.
func twoHoursOld(t *testing.T, change func(*model.Sample)) (dir string, before map[string]string) {
	dir, samples := t.TempDir(), steady(0, 2*time.Hour, 30*time.Second, "a")
	for i := range samples {
		change(&samples[i])
	}
	recordInto(t, dir, Options{}, samples)
	return dir, contents(t, dir)
}

func contents(t *testing.T, dir string) map[string]string {
	all := map[string]string{}
	names, _ := recordings(t, dir)
	for _, name := range names {
		data, err := os.ReadFile(name)
		check(t, err)
		all[name] = string(data)
	}
	return all
}

func expectUntouched(t *testing.T, dir string, before map[string]string) {
	t.Helper()
	now := contents(t, dir)
	for name, data := range before {
		if now[name] != data {
			t.Errorf("%s was thinned or deleted", name)
		}
	}
}

var simulatedLayout = model.NewLayout(append(slices.Clone(smallLayout.Series()), model.Series{Name: "llmtop_simulated"}))

func simulate(s *model.Sample) { s.Layout, s.Values = simulatedLayout, append(s.Values, 1) }

func leaveReal(*model.Sample) {}

// aDayLater is ten minutes of samples, which begin as a recorder's do.
func aDayLater(change func(*model.Sample)) []model.Sample {
	samples := steady(24*time.Hour, 24*time.Hour+10*time.Minute, 10*time.Second, "b")
	for i := range samples {
		change(&samples[i])
	}
	announcement := model.Sample{Target: samples[0].Target, End: epoch.Add(24 * time.Hour), State: model.Starting}
	return append([]model.Sample{announcement}, samples...)
}

func TestEveryDeletionAndThinningIsLogged(t *testing.T) {
	dir, before := twoHoursOld(t, leaveReal)
	var log []string
	o := Options{Retention: Retention{Keep: 22*time.Hour + 30*time.Minute, FullDetail: time.Hour}}
	o.Log = func(line string) { log = append(log, line) }
	recordInto(t, dir, o, aDayLater(leaveReal))
	names := slices.Sorted(maps.Keys(before))
	wantDeleted := strings.HasPrefix(log[0], "deleted "+filepath.Base(names[0])) && strings.HasSuffix(log[0], "--keep 22h30m")
	wantThinned := strings.HasPrefix(log[1], "thinned "+filepath.Base(names[1])) && strings.HasSuffix(log[1], "--full-detail 1h")
	if len(log) != 2 || !wantDeleted || !wantThinned {
		t.Errorf("the log is %q", log)
	}
}

func TestEarlierRunsCanBeSpared(t *testing.T) {
	dir, before := twoHoursOld(t, leaveReal)
	recordInto(t, dir, Options{Retention: Retention{Keep: 30 * time.Second, SpareEarlierRuns: true}}, aDayLater(leaveReal))
	expectUntouched(t, dir, before)
	if own := len(contents(t, dir)) - len(before); own > 3 {
		t.Errorf("%d of the run's own files are left", own)
	}
}

func TestSimulatedSamplesNeitherDeleteNorJoinRealOnes(t *testing.T) {
	dir, before := twoHoursOld(t, leaveReal)
	_, err := Create(dir, Options{Catalog: catalog(), Simulated: true})
	expectError(t, err, dir, "real servers", "another folder")

	// A recorder can also be pointed at a simulator without knowing it.
	recordInto(t, dir, Options{Retention: Retention{Keep: time.Hour, MaxSize: 1}}, aDayLater(simulate))
	expectUntouched(t, dir, before)
	source := mustOpen(t, dir)
	if _, to := source.Span(); !to.Equal(epoch.Add(2 * time.Hour)) {
		t.Errorf("the folder is read up to %v", to)
	}
	expectProblem(t, source, "simulated recordings are not added to real ones")
}

func TestASimulatedFolderKeepsItsLimits(t *testing.T) {
	dir, _ := twoHoursOld(t, simulate)
	recordInto(t, dir, Options{Retention: Retention{Keep: time.Hour}, Simulated: true}, aDayLater(simulate))
	source := mustOpen(t, dir)
	if from, _ := source.Span(); !from.Equal(epoch.Add(24 * time.Hour)) {
		t.Errorf("the folder is read from %v", from)
	}
	expectProblem(t, source, "")
}

func TestSimulatedFilesGiveWayBeforeRealOnes(t *testing.T) {
	dir, before := twoHoursOld(t, leaveReal)
	_, realSize := recordings(t, dir)
	simulatedHours := steady(3*time.Hour, 9*time.Hour, 30*time.Second, "a")
	for i := range simulatedHours {
		simulate(&simulatedHours[i])
	}
	recordInto(t, dir, Options{}, simulatedHours)
	recordInto(t, dir, Options{Retention: Retention{MaxSize: 2 * realSize}}, aDayLater(leaveReal))
	expectUntouched(t, dir, before)
	if _, size := recordings(t, dir); size > 2*realSize {
		t.Errorf("the folder holds %d bytes, and may hold %d", size, 2*realSize)
	}
}
