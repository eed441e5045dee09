package sim

import (
	"slices"
	"strconv"
	"strings"
)

// A dialect is how one engine's metrics library writes Prometheus text.
type dialect struct {
	appendNumber func(dst []byte, v float64) []byte
	sortsLabels  bool
}

var (
	pythonDialect = dialect{appendNumber: appendPythonNumber, sortsLabels: true}
	rustDialect   = dialect{appendNumber: appendRustNumber}
	cppDialect    = dialect{appendNumber: appendSixDigits}
	dcgmDialect   = dialect{appendNumber: appendRustNumber}
	goDialect     = dialect{appendNumber: appendGoNumber, sortsLabels: true}
)

// appendPythonNumber writes 12.0, 0.25 and 1.2345678e+07.
func appendPythonNumber(dst []byte, v float64) []byte {
	switch whole := int64(v); {
	case v >= 1e6:
		return strconv.AppendFloat(dst, v, 'e', -1, 64)
	case float64(whole) == v:
		return append(strconv.AppendInt(dst, whole, 10), ".0"...)
	}
	return strconv.AppendFloat(dst, v, 'g', -1, 64)
}

// appendRustNumber writes 12, 0.25 and 12345678.
func appendRustNumber(dst []byte, v float64) []byte {
	return strconv.AppendFloat(dst, v, 'f', -1, 64)
}

// appendGoNumber writes 12, 0.25 and 1.2345678e+07.
func appendGoNumber(dst []byte, v float64) []byte {
	return strconv.AppendFloat(dst, v, 'g', -1, 64)
}

// appendSixDigits writes 12, 0.25 and 1.23457e+07, like a C++ stream.
func appendSixDigits(dst []byte, v float64) []byte {
	return strconv.AppendFloat(dst, v, 'g', 6, 64)
}

// labels holds pairs as they are written: name="value".
type labels []string

func label(name, value string) labels { return labels{name + "=" + strconv.Quote(value)} }

func (l labels) with(name, value string) labels { return slices.Concat(l, label(name, value)) }

// linePrefix is all of a sample's line but its value.
func (d dialect) linePrefix(name string, l labels) string {
	if len(l) == 0 {
		return name + " "
	}
	if d.sortsLabels {
		l = slices.Sorted(slices.Values(l))
	}
	return name + "{" + strings.Join(l, ",") + "} "
}
