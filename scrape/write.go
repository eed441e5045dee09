package scrape

import (
	"strconv"
	"strings"

	"github.com/llmtop/llmtop/model"
)

var escaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// appendLine writes one line of the text format.
func appendLine(text []byte, name string, value float64, labels ...model.Label) []byte {
	var inBraces []string
	if quoted := quotedIfOdd(name); quoted == name {
		text = append(text, name...)
	} else {
		inBraces = append(inBraces, quoted)
	}
	for _, l := range labels {
		inBraces = append(inBraces, quotedIfOdd(l.Name)+`="`+escaper.Replace(l.Value)+`"`)
	}
	if len(inBraces) > 0 {
		text = append(text, "{"+strings.Join(inBraces, ",")+"}"...)
	}
	text = append(text, ' ')
	text = strconv.AppendFloat(text, value, 'g', -1, 64)
	return append(text, '\n')
}

// quotedIfOdd quotes a name that has characters other than those of a classic Prometheus name.
func quotedIfOdd(name string) string {
	r := lineReader{rest: name}
	if name != "" && r.name() == name {
		return name
	}
	return `"` + escaper.Replace(name) + `"`
}

func boolNumber(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
