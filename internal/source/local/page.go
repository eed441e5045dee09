package local

import (
	"bytes"
	"math"
	"strconv"
	"strings"
)

// unknown is the value of a reading that is missing. It carries through arithmetic, and pages leave it out.
var unknown = math.NaN()

func known(value float64) bool { return !math.IsNaN(value) && !math.IsInf(value, 0) }

// number reads the first word of a text such as "627.40 W".
func number(text string) float64 {
	words := strings.Fields(text)
	if len(words) == 0 {
		return unknown
	}
	value, err := strconv.ParseFloat(words[0], 64)
	if err != nil || !known(value) {
		return unknown
	}
	return value
}

// within makes a value outside its possible range unknown.
func within(value, least, most float64) float64 {
	if value < least || value > most {
		return unknown
	}
	return value
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

// page gathers series in any order, and writes each family in one piece as the format requires.
type page struct {
	prefix   string
	names    []string
	families map[string][]byte
}

func newPage(prefix string) *page { return &page{prefix: prefix, families: map[string][]byte{}} }

var labelEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// add writes one series, unless its value is unknown. Labels alternate between name and value.
func (p *page) add(name string, value float64, labels ...string) {
	if !known(value) {
		return
	}
	text, seen := p.families[name]
	if !seen {
		p.names = append(p.names, name)
	}
	text = append(text, p.prefix+name...)
	if len(labels) > 0 {
		var pairs []string
		for i := 0; i < len(labels); i += 2 {
			escaped := labelEscaper.Replace(strings.ToValidUTF8(labels[i+1], "?"))
			pairs = append(pairs, labels[i]+`="`+escaped+`"`)
		}
		text = append(text, "{"+strings.Join(pairs, ",")+"}"...)
	}
	p.families[name] = append(text, " "+strconv.FormatFloat(value, 'f', -1, 64)+"\n"...)
}

func (p *page) bytes() []byte {
	var out bytes.Buffer
	for _, name := range p.names {
		out.Write(p.families[name])
	}
	return out.Bytes()
}
