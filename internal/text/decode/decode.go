// Package decode turns the bytes of a file into UTF-8.
package decode

import (
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Text reads UTF-8 or UTF-16 as its byte order mark says, and drops the mark. Bytes with no mark are copied as they are.
func Text(data []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // it cannot fail: bad UTF-16 becomes U+FFFD
	return text
}
