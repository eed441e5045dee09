package decode

import "testing"

func TestText(t *testing.T) {
	for name, c := range map[string]struct{ data, want string }{
		"empty":            {data: "", want: ""},
		"UTF-8":            {data: "a🙂", want: "a🙂"},
		"UTF-8 with mark":  {data: "\ufeffa🙂", want: "a🙂"},
		"UTF-16LE":         {data: "\xff\xfea\x00\x3d\xd8\x42\xde", want: "a🙂"},
		"UTF-16BE":         {data: "\xfe\xff\x00a\xd8\x3d\xde\x42", want: "a🙂"},
		"UTF-16 cut short": {data: "\xff\xfea\x00b", want: "a\ufffd"},
		"gzip":             {data: "\x1f\x8b\xff", want: "\x1f\x8b\xff"},
	} {
		if got := string(Text([]byte(c.data))); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
