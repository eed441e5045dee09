package yamlfile

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strconv"

	"github.com/llmtop/llmtop/internal/text/decode"
)

// The groups are a string and, if it is a key, what follows it up to its colon.
var jsonString = regexp.MustCompile(`("(?:[^"\\]|\\.)*")(\s*:)?`)

// FromJSON respells valid JSON so that the YAML parser takes it, with everything on the line where it was. Other text stays as it is.
// The parser refuses some JSON: \/, surrogate pairs, a tab that starts the file, and a key that is long or has its colon on a later line.
func FromJSON(data []byte) []byte {
	text := decode.Text(data)
	if !json.Valid(text) {
		return data
	}
	text = bytes.ReplaceAll(text, []byte("\t"), []byte(" ")) // no JSON string holds a bare tab
	return jsonString.ReplaceAllFunc(text, func(match []byte) []byte {
		parts := jsonString.FindSubmatch(match)
		var value string
		_ = json.Unmarshal(parts[1], &value) // it is valid
		quoted := strconv.Quote(value)       // each of Go's escapes is one of YAML's
		if colon := parts[2]; len(colon) > 0 {
			return []byte("? " + quoted + string(colon)) // an explicit key has no limit on its length or its lines
		}
		return []byte(quoted)
	})
}
