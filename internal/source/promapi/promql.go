package promapi

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const nameLabel = "__name__"

func selector(matchers ...string) string { return "{" + strings.Join(matchers, ",") + "}" }

// narrowed is a selector of some matchers and some more.
func narrowed(matchers []string, more ...string) string {
	return selector(slices.Concat(matchers, more)...)
}

func equals(label, value string) string { return label + "=" + strconv.Quote(value) }

// oneOf matches by a list of plain alternatives, which servers look up in their index without a scan.
func oneOf(label string, values []string) string {
	escaped := make([]string, len(values))
	for i, value := range values {
		escaped[i] = regexp.QuoteMeta(value)
	}
	return label + "=~" + strconv.Quote(strings.Join(escaped, "|"))
}

func lasting(milliseconds int64) string { return "[" + strconv.FormatInt(milliseconds, 10) + "ms]" }

func seconds(milliseconds int64) string {
	return strconv.FormatFloat(float64(milliseconds)/1e3, 'f', 3, 64)
}

// batches splits the parts of a query so that each batch fits VictoriaMetrics's limit of 16 KiB, with room for matchers.
func batches(parts []string) (all [][]string) {
	const mostBytes = 10 << 10
	var first, size int // of the batch being filled
	for i, part := range parts {
		size += len(part) + len(" or ")
		if size > mostBytes || i == len(parts)-1 {
			all = append(all, parts[first:i+1])
			first = i + 1
			size = 0
		}
	}
	return all
}
