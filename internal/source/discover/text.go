package discover

import (
	"bytes"
	"encoding/binary"
	"strings"
	"unicode/utf16"
)

// tidy drops byte order marks, of which joined files have several, and makes line ends alike.
var tidy = strings.NewReplacer("\ufeff", "", "\r\n", "\n", "\r", "\n")

// plainText undoes what an editor or a shell may have done in saving a file.
func plainText(content []byte) string {
	var order binary.ByteOrder
	switch {
	case bytes.HasPrefix(content, []byte{0xff, 0xfe}):
		order = binary.LittleEndian
	case bytes.HasPrefix(content, []byte{0xfe, 0xff}):
		order = binary.BigEndian
	default:
		return tidy.Replace(string(content))
	}
	units := make([]uint16, len(content)/2)
	for i := range units {
		units[i] = order.Uint16(content[2*i:])
	}
	return tidy.Replace(string(utf16.Decode(units)))
}
