package expose

import (
	"strconv"
	"strings"
)

const (
	prefix  = "llmtop_"
	gauge   = "gauge"
	summary = "summary"
)

// labels are escaped, and each is followed by a comma, so that lists of them can be joined.
type labels string

var (
	labelEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	helpEscaper  = strings.NewReplacer(`\`, `\\`, "\n", `\n`)
)

// with leaves out an empty value, which to Prometheus is the same.
func (l labels) with(name, value string) labels {
	if value == "" {
		return l
	}
	return l + labels(name+`="`+labelEscaper.Replace(strings.ToValidUTF8(value, "?"))+`",`)
}

// writer writes Prometheus's text format. A family that gets no series leaves no trace.
type writer struct {
	text    []byte
	common  labels // of every series
	name    string
	heading string // of the present family, until its first series
}

func (w *writer) family(name, kind, help string) {
	w.name = prefix + name
	w.heading = "# HELP " + w.name + " " + helpEscaper.Replace(help) + "\n# TYPE " + w.name + " " + kind + "\n"
}

func (w *writer) series(value float64, own, more labels) {
	w.text = append(w.text, w.heading...)
	w.heading = ""
	w.text = append(w.text, w.name...)
	if len(own)+len(more)+len(w.common) > 0 {
		w.text = append(w.text, '{')
		w.text = append(w.text, own...)
		w.text = append(w.text, more...)
		w.text = append(w.text, w.common...)
		w.text[len(w.text)-1] = '}' // in place of the last comma
	}
	w.text = append(w.text, ' ')
	w.text = strconv.AppendFloat(w.text, value, 'g', -1, 64)
	w.text = append(w.text, '\n')
}

func shortest(number float64) string { return strconv.FormatFloat(number, 'g', 12, 64) }

func oneIf(is bool) float64 {
	if is {
		return 1
	}
	return 0
}
