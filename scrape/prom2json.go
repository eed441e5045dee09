package scrape

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/prometheus/common/expfmt"
	prom "github.com/prometheus/common/model"
	"github.com/prometheus/prom2json"

	"github.com/llmtop/llmtop/model"
)

// jsonFamily is prom2json's form. Its own Family has metrics of no type, and so cannot be decoded into.
type jsonFamily struct {
	Name    string `json:"name"`
	Help    string `json:"help"`
	Type    string `json:"type"`
	Metrics []struct {
		Labels    map[string]string     `json:"labels"`
		Value     jsonNumber            `json:"value"`
		Count     jsonNumber            `json:"count"`
		Sum       jsonNumber            `json:"sum"`
		Quantiles map[string]jsonNumber `json:"quantiles"`
		Buckets   jsonBuckets           `json:"buckets"`
	} `json:"metrics"`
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
	return err == nil && opening == json.Delim('[') && decoder.Decode(&first) == nil && first.Name != "" && first.Type != "" && first.Metrics != nil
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
		text = fmt.Appendf(text, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", quotedIfOdd(f.Name), helpEscaper.Replace(f.Help), model.Printable(strings.ToLower(f.Type)))
		for _, m := range f.Metrics {
			var labels []model.Label
			for _, name := range slices.Sorted(maps.Keys(m.Labels)) {
				labels = append(labels, model.Label{Name: name, Value: m.Labels[name]})
			}
			add := func(suffix string, number jsonNumber, more ...model.Label) {
				if value, err := strconv.ParseFloat(string(number), 64); err == nil && len(text) <= mostPageBytes {
					text = appendLine(text, f.Name+suffix, value, slices.Concat(labels, more)...)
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
		}
		if len(text) > mostPageBytes {
			return nil, errTooLarge
		}
	}
	return text, nil
}

var helpEscaper = strings.NewReplacer(`\`, `\\`, "\n", `\n`)

// checkShape refuses a document that is too deep or has too many items, before it is decoded whole.
func checkShape(document []byte) error {
	const mostTokens = 40 * mostSeries
	decoder := json.NewDecoder(bytes.NewReader(document))
	depth, objects := 0, 0
	for tokens := 0; tokens == 0 || depth > 0; tokens++ {
		token, err := decoder.Token()
		if err != nil {
			return documentFailure(err)
		}
		switch token {
		case json.Delim('{'), json.Delim('['):
			if depth++; depth <= 4 { // families, their lists and their metrics
				objects++
			}
		case json.Delim('}'), json.Delim(']'):
			depth--
		}
		if depth > deepestJSON {
			return errTooDeep
		} else if objects > 3*mostSeries || tokens > mostTokens {
			return errTooManySeries
		}
	}
	return nil
}

// WriteRaw fetches the page of the pool's first target, and writes it in prom2json's form.
// It returns how many of the page's lines could not be read.
func (p *Pool) WriteRaw(ctx context.Context, out io.Writer) (skipped int, err error) {
	ctx, cancel := context.WithTimeout(ctx, p.options.Timeout)
	defer cancel()
	body := new(page)
	defer body.release()
	s := p.newScraper(p.scrapers[0].target)
	s.bare = true
	var text []byte
	if err = s.read(ctx, body); err == nil {
		text, _, err = asText(body, p.options.Catalog)
	}
	if err == nil {
		err = s.scanner.scan(text)
	}
	if err == nil && len(s.scanner.values) == 0 {
		err = &failure{cause: "the page holds no series; check the port and path"}
	}
	if err != nil {
		return 0, errors.New(model.Printable(explain(err, p.options.Timeout).cause))
	}
	families, err := toFamilies(text)
	if err != nil || s.scanner.template.skipped > 0 {
		families, err = toFamilies(s.scanner.tidied())
	}
	if err != nil {
		return 0, fmt.Errorf("prom2json cannot hold this page: %s", model.Printable(err.Error()))
	}
	encoded, err := json.Marshal(families)
	if err == nil {
		_, err = out.Write(append(rawControls.ReplaceAllFunc(encoded, escapeRune), '\n'))
	}
	return s.scanner.template.skipped, err
}

// JSON lets some control characters and direction overrides through, and a terminal would obey them.
var rawControls = regexp.MustCompile(`[\p{Cc}\p{Cf}]`)

func escapeRune(r []byte) (escaped []byte) {
	for _, unit := range utf16.Encode(bytes.Runes(r)) {
		escaped = fmt.Appendf(escaped, `\u%04x`, unit)
	}
	return escaped
}

func toFamilies(text []byte) ([]*prom2json.Family, error) {
	parser := expfmt.NewTextParser(prom.UTF8Validation)
	parsed, err := parser.TextToMetricFamilies(bytes.NewReader(text))
	var families []*prom2json.Family
	for _, name := range slices.Sorted(maps.Keys(parsed)) {
		families = append(families, prom2json.NewFamily(parsed[name]))
	}
	return families, err
}

// tidied writes the page again as expfmt wants it: no bad line, nothing twice, and none of OpenMetrics' additions.
func (s *scanner) tidied() (text []byte) {
	all := s.template.layout.Series()
	names := map[string]bool{}
	for _, series := range all {
		names[series.Name] = true
	}
	written := map[string]bool{}
	for line := range strings.Lines(s.template.text) {
		r := lineReader{strings.TrimRight(line, " \t\r\n")}
		if !r.skip('#') {
			continue
		}
		keyword, name := r.name(), r.name()
		if !names[name] && names[name+"_total"] {
			name += "_total"
		}
		r.skipBlanks()
		if keyword == "HELP" {
			r.rest = helpEscaper.Replace(strings.ToValidUTF8(unescaper.Replace(r.rest), "?"))
		}
		if known := slices.Contains([]string{"counter", "gauge", "histogram", "summary"}, r.rest); name != "" && !written[keyword+name] && (keyword == "HELP" || keyword == "TYPE" && known) {
			text, written[keyword+name] = fmt.Appendf(text, "# %s %s %s\n", keyword, quotedIfOdd(name), r.rest), true
		}
	}
	for i, series := range all {
		if key := fmt.Sprint(series.Name, series.Labels); !written[key] {
			text, written[key] = appendLine(text, series.Name, s.values[i], series.Labels...), true
		}
	}
	return bytes.ToValidUTF8(text, []byte("?"))
}
