package replay

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// FuzzTimes checks that a time with no date is in the past, and that a range lies in order within its recording.
func FuzzTimes(f *testing.F) {
	f.Add("03:00", "2026-12-25 03:10:05")
	f.Add("-1.5d2h", "2026-12-25T03:10:05.5+01:00")
	f.Add("15m", "")
	last := time.Date(2026, 12, 25, 3, 14, 7, 0, time.FixedZone("east", 5*3600+1800))
	first := last.AddDate(0, 0, -3)
	f.Fuzz(func(t *testing.T, fromText, toText string) {
		if at, err := ParseTime(fromText, last); err == nil && at.After(last) && strings.Count(fromText, "-") < 2 {
			t.Errorf("%q is %v, which is after %v", fromText, at, last)
		}
		if from, to, err := ParseRange(fromText, toText, first, last); err == nil && (from.Before(first) || to.Before(from) || to.After(last)) {
			t.Errorf("the range is from %v to %v", from, to)
		}
	})
}

// FuzzIndex checks that an index of saved pages names no file outside its folder, and no absurd time.
func FuzzIndex(f *testing.F) {
	f.Add("\ufefffile\tms\tstatus\r\n# a\n\"1.prom\"\t1800000000000\t200\n\t1800000001.5\terror: refused\nsub/2\t1800000002000000\n")
	folder := f.TempDir()
	f.Fuzz(func(t *testing.T, index string) {
		if err := os.WriteFile(filepath.Join(folder, indexName), []byte(index), 0o600); err != nil {
			t.Fatal(err)
		}
		pages, _ := indexedPages(folder)
		for _, page := range pages {
			if inside, err := filepath.Rel(folder, page.file); err != nil || !filepath.IsLocal(inside) || page.at.Year() < 2001 || page.at.Year() > 2286 {
				t.Errorf("it lists %+v", page)
			}
		}
		if gap := usualGap(pages); gap <= 0 {
			t.Errorf("the interval is %v", gap)
		}
	})
}
