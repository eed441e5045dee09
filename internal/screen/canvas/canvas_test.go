package canvas

import (
	"slices"
	"testing"
)

func TestTextIsClippedAndCleaned(t *testing.T) {
	for _, test := range []struct {
		text  string
		ascii bool
		want  string
	}{
		{text: "abcdefgh", want: ".abcde."},
		{text: "a\x1b\n\u009b\u202e\u0301\x00b", want: ".ab...."},
		{text: "千问千", want: ".千问.."},
		{text: "千é─\xff", ascii: true, want: ".???-?."},
	} {
		c := New(7, 1, test.ascii, Style{})
		c.Fill('.', Style{})
		c.Sub(1, 0, 5, 9).Text(0, 0, test.text, Style{})
		if got := c.String(); got != test.want {
			t.Errorf("%q drew %q, want %q", test.text, got, test.want)
		}
	}
}

func TestOverwritingHalfAWideCharacterBlanksTheRest(t *testing.T) {
	c := New(4, 1, false, Style{})
	c.Text(0, 0, "千问", Style{})
	c.Text(1, 0, "ab", Style{})
	if got := c.String(); got != " ab " {
		t.Errorf("got %q", got)
	}
}

func TestStylesEndWithTheirLine(t *testing.T) {
	c := New(2, 2, false, Style{})
	c.Set(1, 0, 'x', Style{Bold: true})
	if got, want := c.String(), " \x1b[0;1mx\x1b[0m\n  "; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestShortening(t *testing.T) {
	got := append(Wrap("connection refused:\nis it up?", 8), Truncate("千问千问", 6), Abridge("llama-server-12", 9))
	want := []string{"connecti", "on", "refused:", "is it", "up?", "千问…", "llam…r-12"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
