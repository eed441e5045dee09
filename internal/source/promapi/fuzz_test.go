package promapi

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// FuzzPoints checks the quick reader of points against encoding/json, and that what it gives is in order.
func FuzzPoints(f *testing.F) {
	f.Add([]byte(`[[1800000000.5,"1"], [ 1800000001 , "NaN" ],[1800000001,"+Inf"]]`))
	f.Fuzz(func(t *testing.T, text []byte) {
		var got, want points
		if json.Unmarshal(text, &got) != nil {
			return
		}
		for i := 1; i < len(got); i++ {
			if got[i].at <= got[i-1].at {
				t.Fatalf("%v is out of order", got)
			}
		}
		var pairs [][]json.RawMessage
		isNoPair := func(pair []json.RawMessage) bool { return len(pair) != 2 }
		if json.Unmarshal(text, &pairs) != nil || slices.ContainsFunc(pairs, isNoPair) {
			return
		}
		for _, pair := range pairs {
			var at float64
			var digits string
			if json.Unmarshal(pair[0], &at) != nil || json.Unmarshal(pair[1], &digits) != nil {
				return
			}
			value, err := strconv.ParseFloat(digits, 64)
			if err != nil {
				return
			}
			next := point{at: int64(math.Round(at * 1e3)), value: value}
			if len(want) == 0 || next.at > want[len(want)-1].at {
				want = append(want, next)
			}
		}
		if fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}

// FuzzAddress checks that a password is never shown, whatever stands round it.
func FuzzAddress(f *testing.F) {
	for _, seed := range []string{"", "p@ss/", "12/", "12#", "12?"} {
		f.Add(seed, "", `/api/v1?match={job="a&b",c=~'d'}&dedup=true`)
	}
	f.Add("/", "?a=", "")
	f.Fuzz(func(t *testing.T, before, after, rest string) {
		const secret = "hunter2"
		a, err := parseAddress("prom+http://me:" + before + secret + after + "@host:9090" + rest)
		shown := fmt.Sprint(err)
		if err == nil {
			shown = fmt.Sprint(a.target())
		}
		if strings.Contains(shown, secret) && !strings.Contains(rest, secret) {
			t.Errorf("it shows as %s", shown)
		}
	})
}
