package tinymodel

import (
	"bytes"
	"encoding/hex"
	"strings"
	"testing"
)

func TestFileLayout(t *testing.T) {
	var got bytes.Buffer
	one := func(int) float32 { return 1 }
	keys := []key{{name: "k", value: []string{"v"}}}
	tensors := []tensor{{name: "a", dimensions: []int{2, 1}, weight: one}, {name: "b", dimensions: []int{1}, weight: one}}
	if err := writeGGUF(&got, keys, tensors); err != nil {
		t.Fatal(err)
	}
	zeros := func(count int) string { return strings.Repeat("00", count) }
	want := strings.ReplaceAll(strings.Join([]string{
		"47475546 03000000 0200000000000000 0100000000000000",
		"0100000000000000 6b 09000000 08000000 0100000000000000 0100000000000000 76",
		"0100000000000000 61 02000000 0200000000000000 0100000000000000 00000000 0000000000000000",
		"0100000000000000 62 01000000 0100000000000000 00000000 2000000000000000", zeros(28),
		"0000803f 0000803f", zeros(24),
		"0000803f", zeros(28),
	}, ""), " ", "")
	if text := hex.EncodeToString(got.Bytes()); text != want {
		t.Errorf("got\n%s\nwant\n%s", text, want)
	}
}

func TestSameShapeGivesSameBytes(t *testing.T) {
	var first, second bytes.Buffer
	for _, model := range []*bytes.Buffer{&first, &second} {
		if err := Write(model, Small); err != nil {
			t.Fatal(err)
		}
	}
	if first.Len() == 0 || !bytes.Equal(first.Bytes(), second.Bytes()) {
		t.Errorf("two models of %d and %d bytes are empty or differ", first.Len(), second.Len())
	}
}
