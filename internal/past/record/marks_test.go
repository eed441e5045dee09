package record

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/llmtop/llmtop/model"
)

func addMark(t *testing.T, path string, at time.Time, text string) {
	m, err := NewMark(at, text, 0)
	if err == nil {
		err = MarksBeside(path).Add(m)
	}
	if err != nil {
		t.Error(err)
	}
}

func textsOfMarks(marks []model.TimeMark) string {
	var texts []string
	for _, m := range marks {
		texts = append(texts, m.Summary())
	}
	return strings.Join(texts, ", ")
}

func TestMarksGoWithTheRecordingsOfTheirTime(t *testing.T) {
	samples := steady(0, 5*time.Hour, time.Minute, "a")
	began := samples[0].End
	for name, c := range map[string]struct {
		Retention
		want string
	}{
		"by default":    {want: "before, early, late"},
		"--keep":        {Retention: Retention{Keep: 2 * time.Hour}, want: "late"},
		"--full-detail": {Retention: Retention{FullDetail: time.Hour}, want: "before, early, late"},
		"--max-size":    {Retention: Retention{MaxSize: 64 << 10}, want: "late"},
	} {
		dir := t.TempDir()
		addMark(t, dir, began.Add(299*time.Minute), "late")
		addMark(t, dir, began.Add(time.Minute), "early")
		addMark(t, dir, began.Add(-time.Minute), "before")
		addMark(t, dir, began.Add(-2*DefaultKeep), "ancient")
		recordInto(t, dir, Options{Retention: c.Retention}, samples)
		if got := textsOfMarks(mustOpen(t, dir).Marks()); got != c.want {
			t.Errorf("%s: the marks are %s, want %s", name, got, c.want)
		}
	}
}

func TestAFileTakesItsMarksInAsItEnds(t *testing.T) {
	path, samples := filepath.Join(t.TempDir(), "run.llmtop"), steady(0, 3*time.Minute, 10*time.Second, "a")
	r, err := Create(path, Options{Catalog: catalog()})
	check(t, err)
	for _, o := range observed(samples) {
		r.Add(o)
	}
	addMark(t, path, samples[1].End, "deploy")
	check(t, r.Close())
	if entries, _ := os.ReadDir(filepath.Dir(path)); len(entries) != 1 {
		t.Errorf("it left %v", entries)
	}
	addMark(t, path, samples[2].End, "hindsight")
	source := mustOpen(t, path)
	expectProblem(t, source, "")
	if got := source.Marks(); textsOfMarks(got) != "deploy, hindsight" || !got[0].Time.Equal(samples[1].End) {
		t.Errorf("the marks are %v", got)
	}
}

func TestMarksMadeAtOnceAreAllKept(t *testing.T) {
	dir := t.TempDir()
	var writers sync.WaitGroup
	for i := range 12 {
		writers.Go(func() { addMark(t, dir, time.Unix(1e9, 0), fmt.Sprint(i)) })
	}
	writers.Wait()
	if marks, problems := MarksBeside(dir).Read(); len(marks) != 12 || problems != nil {
		t.Errorf("the marks are %v, with %v", marks, problems)
	}
}

func TestAnEditedFileKeepsItsMarksAndNamesABadLine(t *testing.T) {
	dir := t.TempDir()
	const edited = "\ufeff" + `{"time":"2001-01-01T00:00:00+01:00","text":"a\u001b[2J\nb","silence_until":"2000-12-31T23:10:00Z"}` + "\r\noops"
	check(t, os.WriteFile(filepath.Join(dir, folderMarks), []byte(edited), 0o600))
	addMark(t, dir, time.Unix(1e9, 0), "c")
	marks, problems := MarksBeside(dir).Read()
	got := textsOfMarks(marks)
	if got != "a?[2J b (alerts held back for 10m), c" || !strings.Contains(fmt.Sprint(problems), ":2 is not a mark") {
		t.Errorf("the marks are %s, with %v", got, problems)
	}
}
