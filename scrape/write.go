package scrape

import (
	"strconv"
	"strings"

	"github.com/llmtop/llmtop/model"
)

var escaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// appendLine writes one line of the text format.
func appendLine(text []byte, name string, value float64, labels ...model.Label) []byte {
	var inside []string
	if quoted := quotedIfOdd(name); quoted != name {
		name, inside = "", []string{quoted}
	}
	for _, l := range labels {
		inside = append(inside, quotedIfOdd(l.Name)+`="`+escaper.Replace(l.Value)+`"`)
	}
	if text = append(text, name...); len(inside) > 0 {
		text = append(text, "{"+strings.Join(inside, ",")+"}"...)
	}
	return append(strconv.AppendFloat(append(text, ' '), value, 'g', -1, 64), '\n')
}

func quotedIfOdd(name string) string {
	if r := (lineReader{name}); name != "" && r.name() == name {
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
