package scrape

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/llmtop/llmtop/model"
)

// jsonFamily is prom2json's form. Its own Family has metrics of no type, and so cannot be decoded into.
type jsonFamily struct {
	Name    string       `json:"name"`
	Help    string       `json:"help"`
	Type    string       `json:"type"`
	Metrics []jsonMetric `json:"metrics"`
}

type jsonMetric struct {
	Labels    map[string]string     `json:"labels"`
	Value     jsonNumber            `json:"value"`
	Count     jsonNumber            `json:"count"`
	Sum       jsonNumber            `json:"sum"`
	Quantiles map[string]jsonNumber `json:"quantiles"`
	Buckets   jsonBuckets           `json:"buckets"`
}

// jsonNumber is a number in quotes, as prom2json writes it, or without.
type jsonNumber string

func (n *jsonNumber) UnmarshalJSON(data []byte) error {
	*n = jsonNumber(bytes.Trim(data, `"`))
	return nil
}

// jsonBuckets is empty for a native histogram, whose buckets are a list.
type jsonBuckets map[string]jsonNumber

func (b *jsonBuckets) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return nil
	}
	return json.Unmarshal(data, (*map[string]jsonNumber)(b))
}

// isProm2JSON reports whether a document is an array whose first item is a family.
func isProm2JSON(document []byte) bool {
	decoder := json.NewDecoder(bytes.NewReader(document))
	var first struct {
		Name, Type string
		Metrics    []struct{}
	}
	opening, err := decoder.Token()
	if err != nil || opening != json.Delim('[') {
		return false
	}
	if decoder.Decode(&first) != nil {
		return false
	}
	return first.Name != "" && first.Type != "" && first.Metrics != nil
}

// fromProm2JSON writes prom2json's form as the page that it was made from.
func fromProm2JSON(document []byte) (text []byte, err error) {
	if err := checkShape(document); err != nil {
		return nil, err
	}
	var families []jsonFamily
	if json.Unmarshal(document, &families) != nil {
		return nil, errUnknownJSON
	}
	for _, f := range families {
		name := quotedIfOdd(f.Name)
		text = fmt.Appendf(text, "# HELP %s %s\n", name, helpEscaper.Replace(f.Help))
		text = fmt.Appendf(text, "# TYPE %s %s\n", name, model.Printable(strings.ToLower(f.Type)))
		for _, m := range f.Metrics {
			text = m.appendLines(text, f.Name)
		}
		if len(text) > mostPageBytes {
			return nil, errTooLarge
		}
	}
	return text, nil
}

// appendLines writes a line for each number that the metric has. It stops once the text is over the limit of a page.
func (m jsonMetric) appendLines(text []byte, family string) []byte {
	var labels []model.Label
	for _, name := range slices.Sorted(maps.Keys(m.Labels)) {
		labels = append(labels, model.Label{Name: name, Value: m.Labels[name]})
	}
	add := func(suffix string, number jsonNumber, more ...model.Label) {
		value, err := strconv.ParseFloat(string(number), 64)
		if err == nil && len(text) <= mostPageBytes {
			text = appendLine(text, family+suffix, value, slices.Concat(labels, more)...)
		}
	}
	add("", m.Value)
	for _, q := range slices.Sorted(maps.Keys(m.Quantiles)) {
		add("", m.Quantiles[q], model.Label{Name: "quantile", Value: q})
	}
	for _, bound := range slices.Sorted(maps.Keys(m.Buckets)) {
		add("_bucket", m.Buckets[bound], model.Label{Name: "le", Value: bound})
	}
	add("_sum", m.Sum)
	add("_count", m.Count)
	return text
}

var helpEscaper = strings.NewReplacer(`\`, `\\`, "\n", `\n`)

// checkShape refuses a document that is too deep or has too many items, before it is decoded whole.
func checkShape(document []byte) error {
	const (
		mostTokens  = 40 * mostSeries
		mostObjects = 3 * mostSeries
		metricDepth = 4 // the list of families, a family, its list of metrics, a metric
	)
	decoder := json.NewDecoder(bytes.NewReader(document))
	depth, objects := 0, 0
	for tokens := 0; tokens == 0 || depth > 0; tokens++ {
		token, err := decoder.Token()
		if err != nil {
			return documentFailure(err)
		}
		switch token {
		case json.Delim('{'), json.Delim('['):
			depth++
			if depth <= metricDepth {
				objects++
			}
		case json.Delim('}'), json.Delim(']'):
			depth--
		}
		if depth > deepestJSON {
			return errTooDeep
		}
		if objects > mostObjects || tokens > mostTokens {
			return errTooManySeries
		}
	}
	return nil
}
