package themes

import (
	"reflect"
	"strings"
	"testing"
	"unicode"
)

// FuzzTheme checks that a file is refused with its name, or gives a theme that is safe to list and leaves its base alone.
func FuzzTheme(f *testing.F) {
	f.Add([]byte("description: a # b\nbackground: #102030\ntext: &a bold #abc on 17\nAccent: *a\n"))
	f.Add([]byte("\xff\xfet\x00e\x00x\x00t\x00:\x00 \x00r\x00e\x00d\x00"))
	all, err := builtin()
	untouched, _ := builtin()
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		theme, err := parse("mine.yaml", data, all[0])
		if !reflect.DeepEqual(all[0], untouched[0]) {
			t.Errorf("its base has become %+v", all[0])
		}
		if err != nil {
			if !strings.HasPrefix(err.Error(), "mine.yaml:") {
				t.Errorf("%q names no file", err)
			}
			return
		}
		lacksRoles := len(theme.styles) < len(all[0].styles)
		if lacksRoles || strings.ContainsFunc(theme.Description(), unicode.IsControl) {
			t.Errorf("it is read as %+v", theme)
		}
	})
}
