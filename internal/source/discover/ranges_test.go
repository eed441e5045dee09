package discover

import (
	"cmp"
	"os"
	"strings"
	"testing"
)

func TestExpand(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("page[1].txt", nil, 0o600))
	for text, want := range map[string]string{
		"gpu[08-10]:8000":                  "gpu08:8000 gpu09:8000 gpu10:8000",
		"gpu[9-10]:8000":                   "gpu9:8000 gpu10:8000",
		"gpu[1,3, 5-6]:1":                  "gpu1:1 gpu3:1 gpu5:1 gpu6:1",
		"[8000-8001]":                      "8000 8001",
		"[::1]:[80-81]":                    "[::1]:80 [::1]:81",
		"r[1-2]:[80-81]":                   "r1:80 r1:81 r2:80 r2:81",
		"w[1-2]=gpu[07-08]:1":              "w1=gpu07:1 w2=gpu08:1",
		"ssh://me@gpu[1-2]/8000":           "ssh://me@gpu1/8000 ssh://me@gpu2/8000",
		"https://u:p[1-2]@g/r[0-1]":        "https://u:p[1-2]@g/r0 https://u:p[1-2]@g/r1",
		"[::1]:8000":                       "",
		"@list[1]":                         "",
		"page[1].txt":                      "",
		"u:p[1-2]=x@h:1":                   "",
		"a=http://u:p/[2-1]@h:1":           "",
		`prom+http://p?match={a=~"[0-9]"}`: "",
	} {
		got, err := Expand(text)
		want = cmp.Or(want, text) // "" stands for a text that has no range
		if err != nil || strings.Join(got, " ") != want {
			t.Errorf("%s gives %q, %v; want %s", text, got, err, want)
		}
	}
}

func TestExpandRefusals(t *testing.T) {
	for text, words := range map[string]string{
		"u:hunter2@gpu[16-01]:1":              "write 01-16",
		"gpu[1-]:1":                           "[1-]",
		"gpu[1-99999999999999999999]:1":       "9 digits",
		"gpu[0-20000]:1":                      "20,000",
		"a[1-200]b[1-200]:1":                  "20,000",
		strings.Repeat("[1-999999999]", 9):    "20,000",
		"w=http://u:hunter2@gpu[1-2]:1":       "w= gives 1 name(s) to 2",
		"w[1-3]=http://u:hunter2@gpu[1-2]:80": "one length",
	} {
		_, err := Expand(text)
		wantError(t, err, words)
	}
	if most, err := Expand("gpu[1-20000]:1"); len(most) != 20_000 {
		t.Errorf("the limit itself gives %d targets, %v", len(most), err)
	}
}
