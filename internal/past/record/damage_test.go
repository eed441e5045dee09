package record

import (
	"bytes"
	"errors"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/llmtop/llmtop/internal/verdict/diagnose"
	"github.com/llmtop/llmtop/model"
)

// specimen is a recording that was flushed every few seconds, with where each sample lies in it.
type specimen struct {
	data             []byte
	samples, thinned []model.Sample
	needs            []region // for each sample, from its chunk's start to its block's end
}

func newSpecimen(t testing.TB) (sp specimen) {
	name := filepath.Join(t.TempDir(), "whole.llmtop")
	w, err := createFile(name, diagnose.Checks{})
	check(t, err)
	sp.samples = troubled()[:450]
	var chunkStart int64
	for i, o := range observed(sp.samples) {
		chunk := w.chunk
		check(t, w.add(o))
		if w.chunk != chunk || i == 0 {
			chunkStart = w.size
		}
		if i%10 == 9 {
			check(t, w.flush())
			for len(sp.needs) <= i {
				sp.needs = append(sp.needs, region{chunkStart, w.size})
			}
		}
	}
	check(t, w.close())
	sp.data, err = os.ReadFile(name)
	check(t, err)
	sp.thinned = readAll(mustOpen(t, name), true)
	return sp
}

func openBytes(t testing.TB, name string, data []byte) (*Source, error) {
	check(t, os.WriteFile(name, data, 0o600))
	return Open(name, catalog())
}

// expectIntactPlays checks that nothing wrong is read, that all is which does not depend on the damage, and that a loss is told.
func (sp specimen) expectIntactPlays(t *testing.T, source *Source, damage region) {
	t.Helper()
	got := readAll(source, false)
	has := func(in []model.Sample, s model.Sample) bool {
		i, _ := slices.BinarySearchFunc(in, s, byEnd)
		return slices.ContainsFunc(in[i:min(i+4, len(in))], func(o model.Sample) bool { return sameSample(o, s) })
	}
	if !slices.IsSortedFunc(got, byEnd) {
		t.Fatalf("damage at %v: samples are out of order", damage)
	}
	for i, s := range got {
		if !has(sp.samples, s) && !has(sp.thinned, s) || i > 0 && s.Target == got[i-1].Target && s.End.Equal(got[i-1].End) {
			t.Fatalf("damage at %v: %+v is made up or repeated", damage, s)
		}
	}
	for i, s := range sp.samples {
		if has(got, s) {
			continue
		}
		if sp.needs[i].end <= damage.start || sp.needs[i].start >= damage.end {
			t.Fatalf("damage at %v: sample %d, in %v, does not play", damage, i, sp.needs[i])
		}
		if len(source.Problems()) == 0 {
			t.Fatalf("damage at %v: sample %d is missing, and no problem is told", damage, i)
		}
	}
	// Thinned samples may have been rebuilt over other spans, but each must end on a real scrape.
	for _, s := range readAll(source, true) {
		if !slices.ContainsFunc(sp.samples, func(o model.Sample) bool {
			return o.Target == s.Target && o.End.Equal(s.End) && o.State == s.State && sameBits(o.Values, s.Values)
		}) {
			t.Fatalf("damage at %v: thinned %+v is made up", damage, s)
		}
	}
	if from, to := source.Span(); len(got) > 0 && (got[0].End.Before(from) || got[len(got)-1].End.After(to)) {
		t.Fatalf("damage at %v: samples lie outside the span, %v to %v", damage, from, to)
	}
}

func TestCutFilesPlayUpToTheCut(t *testing.T) {
	sp, random, name := newSpecimen(t), rand.New(rand.NewPCG(2, 2)), filepath.Join(t.TempDir(), "cut.llmtop")
	cuts := []int{len(magic), headerSize, len(sp.data) - blockHeaderSize, int(sp.needs[200].start)}
	for range 200 {
		cuts = append(cuts, len(magic)+random.IntN(len(sp.data)-len(magic)))
	}
	for _, cut := range cuts {
		source, err := openBytes(t, name, sp.data[:cut])
		check(t, err)
		sp.expectIntactPlays(t, source, region{int64(cut), int64(len(sp.data))})
		expectProblem(t, source, "breaks off")
	}
}

func TestDamagedFilesPlayAllThatIsIntact(t *testing.T) {
	sp, random, name := newSpecimen(t), rand.New(rand.NewPCG(3, 3)), filepath.Join(t.TempDir(), "damaged.llmtop")
	for i := range 600 {
		start := random.IntN(len(sp.data))
		end := min(start+1+random.IntN(1<<random.IntN(13)), len(sp.data))
		noise := make([]byte, end-start)
		for j := range noise {
			noise[j] = byte(random.Uint32())
		}
		with := [][]byte{noise, make([]byte, len(noise)), nil, slices.Concat(noise, sp.data[start:end])}[i%4]
		source, err := openBytes(t, name, slices.Concat(sp.data[:start], with, sp.data[end:]))
		check(t, err)
		sp.expectIntactPlays(t, source, region{int64(start), int64(end)})
	}
}

func TestDamagedDetailGivesWayToThinnedSamples(t *testing.T) {
	sp := newSpecimen(t)
	sp.data[sp.needs[150].end-1]++
	source, err := openBytes(t, filepath.Join(t.TempDir(), "x"), sp.data)
	check(t, err)
	if got := readAll(source, false); totals(got) != totals(sp.samples) {
		t.Errorf("totals are\n%swant\n%s", totals(got), totals(sp.samples))
	}
	expectProblem(t, source, "the detail from "+clock(epoch.UnixMilli()+75e3)+" to "+clock(epoch.UnixMilli()+120e3))
}

func TestLostSummariesAreRebuilt(t *testing.T) {
	sp, name := newSpecimen(t), filepath.Join(t.TempDir(), "x")
	whole, err := openBytes(t, name, sp.data)
	check(t, err)
	for b := range (region{0, int64(len(sp.data))}).blocks(bytes.NewReader(slices.Clone(sp.data))) {
		if b.kind == summaryBlock || b.kind == thinnedBlock {
			sp.data[b.offset]++
		}
	}
	source, err := openBytes(t, name, sp.data)
	check(t, err)
	if !slices.Equal(withoutFindings(source.Events()), withoutFindings(whole.Events())) || len(source.Activity()) != len(whole.Activity()) {
		t.Errorf("events are %v, want %v", source.Events(), whole.Events())
	}
	expectSamples(t, readAll(source, true), sp.thinned)
}

func TestRefusals(t *testing.T) {
	newer := header{}.bytes()
	newer[len(magic)] = version + 1
	le.PutUint32(newer[28:], checksum(newer[:28]))
	for content, want := range map[string]string{
		"": "is empty", "# HELP a b\n": "a metrics page, not an llmtop recording", "\x1f\x8b\x08": "a gzip file",
		"hello": "is not an llmtop recording", string(newer): "in format 2",
	} {
		name := filepath.Join(t.TempDir(), "other")
		if _, err := openBytes(t, name, []byte(content)); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), name) {
			t.Errorf("%q: error is %v, want %q", content, err, want)
		}
		if _, err := Open(filepath.Dir(name), catalog()); errors.Is(err, ErrNoRecordings) == (content == string(newer)) || err == nil {
			t.Errorf("%q in a folder: error is %v", content, err)
		}
	}
	if _, err := Open(filepath.Join(t.TempDir(), "missing"), catalog()); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gives %v", err)
	}
}

// FuzzRecords puts its bytes behind good checksums, since no mutation of a file would get past those.
func FuzzRecords(f *testing.F) {
	e := newEncoder()
	for _, s := range everyField() {
		e.add(speller{}.spell(s))
	}
	told := summary{from: epoch.UnixMilli(), to: forever.UnixMilli(), events: []model.Event{{Kind: model.Restart}}}
	f.Add(e.records, unpack(told.encode()).data)
	f.Add(e.records, []byte{})
	name := filepath.Join(f.TempDir(), "fuzz.llmtop")
	f.Fuzz(func(t *testing.T, records, summary []byte) {
		data := block{kind: detailBlock, payload: pack(records)}.appendTo(header{}.bytes())
		data = block{kind: summaryBlock, part: 1, payload: links{}.before(pack(summary))}.appendTo(data)
		source, err := openBytes(t, name, data)
		check(t, err)
		for _, thinned := range []bool{false, true} {
			samples := readAll(source, thinned)
			if !slices.IsSortedFunc(samples, byEnd) || slices.ContainsFunc(samples, func(s model.Sample) bool { return !wellFormed(s) }) {
				t.Fatalf("out of order, or not fit for a store: %+v", samples)
			}
			_, last := source.Span()
			snap := storeOf(samples).Snapshot(model.Question{At: last, Detail: true})
			for _, in := range snap.Instances {
				wantPrintable(t, in.ID, in.Name, in.Model, in.Cause, string(in.State), in.Target.URL, in.Target.Host, in.Target.GPUs)
			}
		}
		for _, e := range source.Events() {
			wantPrintable(t, e.Summary(), e.Instance, e.Advice, e.Finding, string(e.Kind), string(e.Severity))
		}
		wantPrintable(t, source.Problems()...)
	})
}

func wantPrintable(t *testing.T, texts ...string) {
	t.Helper()
	if all := strings.Join(texts, " "); strings.ContainsFunc(all, func(r rune) bool { return !unicode.IsGraphic(r) }) {
		t.Errorf("a terminal would obey some of %q", all)
	}
}

func TestJoinedFilesPlayAsOne(t *testing.T) {
	samples := steady(0, 5*time.Minute, 5*time.Second, "a")
	var joined []byte
	for part := range slices.Chunk(samples, 30) {
		data, err := os.ReadFile(save(t, part))
		check(t, err)
		joined = append(joined, data...)
	}
	source, err := openBytes(t, filepath.Join(t.TempDir(), "x"), joined)
	check(t, err)
	expectSamples(t, readAll(source, false), samples)
	expectProblem(t, source, "")
}

func TestNamesInAFileCannotDriveTheTerminal(t *testing.T) {
	s := failed("a\x1b[2J", time.Second)
	s.State = "down\a"
	source := mustOpen(t, save(t, []model.Sample{s}))
	if got := readAll(source, false)[0]; got.Target.ID != "a?[2J" || got.State != "down?" || source.Events()[0].Instance != got.Target.ID {
		t.Errorf("got %+v and %q", got, source.Events()[0].Instance)
	}
}

func TestCountsInAFileAreNotTrusted(t *testing.T) {
	huge := appendCount(nil, math.MaxInt)
	for _, records := range [][]byte{
		append([]byte{byte(sampleTag)}, huge...),
		appendRecord(nil, layoutTag, huge),
		appendRecord(nil, layoutTag, append([]byte{0}, huge...)),
		appendRecord(nil, targetTag, huge),
		appendRecord(nil, sampleTag, huge),
	} {
		data := block{kind: detailBlock, payload: pack(records)}.appendTo(header{}.bytes())
		source, err := openBytes(t, filepath.Join(t.TempDir(), "x"), data)
		check(t, err)
		if got := readAll(source, false); len(got) > 0 || len(source.Problems()) == 0 {
			t.Errorf("%x gives %v, with the problems %q", records, got, source.Problems())
		}
	}
}
