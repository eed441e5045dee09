package scrape

import (
	"fmt"
	"strings"
	"testing"
)

func TestTargetForms(t *testing.T) {
	for text, want := range map[string]string{
		"8000":                               "localhost:8000 http://localhost:8000/metrics",
		":8000":                              "localhost:8000 http://localhost:8000/metrics",
		"GPU1:8000/":                         "gpu1:8000 http://gpu1:8000/metrics",
		"[::1]:8000":                         "[::1]:8000 http://[::1]:8000/metrics",
		"http://gpu1:8000/v1":                "gpu1:8000 http://gpu1:8000/metrics",
		"http://gpu1:8000/v1/":               "gpu1:8000 http://gpu1:8000/metrics",
		"gpu1:8000/metrics":                  "gpu1:8000 http://gpu1:8000/metrics",
		"gpu1:8000/v1/metrics":               "gpu1:8000/v1/metrics http://gpu1:8000/v1/metrics",
		"https://host/team/v1":               "host:443/team/metrics https://host/team/metrics",
		"https://host/stats/":                "host:443/stats/ https://host/stats/",
		"q-1.a_b=https://me:secret@host":     "q-1.a_b https://host/metrics",
		"host:1/metrics?model=a&key=secret":  "host:1/metrics?key=...&model=a http://host:1/metrics?key=...&model=a",
		"8000 localhost:8000/metrics a=8000": "a http://localhost:8000/metrics",
	} {
		targets, err := ParseTargets(strings.Fields(text))
		if err != nil || len(targets) != 1 || targets[0].ID()+" "+targets[0].about.URL != want {
			t.Errorf("%s gives %+v (%v), want %s", text, targets, err, want)
		}
	}
}

func TestBadTargetsSayWhyAndShowNoSecret(t *testing.T) {
	for text, want := range map[string]string{
		"gpu1":                       "has no port",
		"gpu1:99999":                 "1 to 65535",
		"0":                          "1 to 65535",
		"::1:8000":                   "IPv6",
		"ftp://host":                 "not ftp",
		"a=":                         "no host",
		"a/b=host:1":                 "has no port",
		"http://me:secret@host:port": "not an address",
		"me:secret@host?key=secret":  "has no port",
		"a=host:1 a=host:2":          "two targets are named",
	} {
		_, err := ParseTargets(strings.Fields(text))
		if message := fmt.Sprint(err); !strings.Contains(message, want) || strings.Contains(message, "secret") {
			t.Errorf("%s gives %q, want %q", text, message, want)
		}
	}
}
