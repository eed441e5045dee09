package scrape

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/llmtop/llmtop/model"
)

const deepestJSON = 64

// flattener turns a JSON document into series. A series is named by its path, joined with _,
// and labelled with its place in each array, or with the strings beside it that an engine file names.
// An array also gives PATH_length.
type flattener struct {
	decoder *json.Decoder
	catalog *model.Catalog
	series  []model.Series
	values  []float64
	labels  int // in all series, to bound memory
	read    int // values of any kind, to bound time
}

var notInName = regexp.MustCompile(`[^A-Za-z0-9_]`)

// flatten writes a document as a Prometheus page, so that both take the same path from there.
func flatten(document []byte, catalog *model.Catalog) (text []byte, err error) {
	f := &flattener{decoder: json.NewDecoder(bytes.NewReader(document)), catalog: catalog}
	if _, err := f.value("", 0); err != nil {
		return nil, documentFailure(err)
	}
	for i, s := range f.series {
		if text = appendLine(text, s.Name, f.values[i], s.Labels...); len(text) > mostPageBytes {
			return nil, errTooLarge
		}
	}
	return text, nil
}

func documentFailure(err error) error {
	if _, known := errors.AsType[*failure](err); known {
		return err
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errCutShort
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok && syntax.Offset > 1 {
		return &failure{state: model.NoMetrics, cause: fmt.Sprintf("its JSON is broken near byte %d; look there for a comment, a trailing comma or NaN", syntax.Offset)}
	}
	return errNoise
}

// value reads one value. It returns the labels that the value gives to those beside it.
func (f *flattener) value(path string, depth int) ([]model.Label, error) {
	token, err := f.decoder.Token()
	if err != nil {
		return nil, err
	}
	if f.read++; f.read > 5*mostSeries {
		return nil, errTooManySeries
	}
	number := math.NaN() // null: exported, with no data
	switch v := token.(type) {
	case json.Delim:
		if depth == deepestJSON {
			return nil, errTooDeep
		}
		if v == '[' {
			return nil, f.array(path, depth+1)
		}
		return f.object(path, depth+1)
	case string:
		if name := f.catalog.KeptString(path); name != "" {
			return []model.Label{{Name: name, Value: model.Printable(v)}}, nil
		}
		return nil, nil
	case bool:
		number = boolNumber(v)
	case float64:
		number = v
	}
	return nil, f.add(path, number)
}

func (f *flattener) add(path string, number float64) error {
	if len(f.series) == mostSeries {
		return errTooManySeries
	}
	f.series, f.values = append(f.series, model.Series{Name: seriesName(path)}), append(f.values, number)
	return nil
}

func (f *flattener) object(path string, depth int) ([]model.Label, error) {
	const longestPath = 256
	first := len(f.series)
	var labels []model.Label
	for f.decoder.More() {
		token, err := f.decoder.Token()
		if err != nil {
			return nil, err
		}
		key, _ := token.(string)
		inner := strings.TrimPrefix(path+"_", "_") + notInName.ReplaceAllString(key[:min(len(key), longestPath)], "_")
		named, err := f.value(inner[:min(len(inner), longestPath)], depth)
		if err != nil {
			return nil, err
		}
		labels = withLabels(labels, named)
	}
	if _, err := f.decoder.Token(); err != nil {
		return nil, err
	}
	if depth == 1 {
		return nil, f.label(first, labels)
	}
	return labels, nil // they label the whole item of the nearest array, or the whole document
}

func (f *flattener) array(path string, depth int) error {
	i, repeats := 0, map[string]int{} // items with the same labels must not hide one another
	for ; f.decoder.More(); i++ {
		first := len(f.series)
		labels, err := f.value(path, depth)
		if err != nil {
			return err
		}
		if len(labels) == 0 {
			labels = []model.Label{{Name: "index" + strconv.Itoa(depth), Value: strconv.Itoa(i)}}
		} else if key := fmt.Sprint(labels); repeats[key] > 0 {
			labels = append(labels, model.Label{Name: "repeat", Value: strconv.Itoa(repeats[key])})
			repeats[key]++
		} else {
			repeats[key] = 1
		}
		if err := f.label(first, labels); err != nil {
			return err
		}
	}
	if _, err := f.decoder.Token(); err != nil {
		return err
	}
	return f.add(strings.TrimPrefix(path+"_length", "_"), float64(i))
}

// label adds labels to the series from first on.
func (f *flattener) label(first int, labels []model.Label) error {
	const mostLabelsInAll = 10 * mostSeries
	for i := range f.series[first:] {
		s := &f.series[first+i]
		had := len(s.Labels)
		s.Labels = withLabels(s.Labels, labels)
		if f.labels += len(s.Labels) - had; f.labels > mostLabelsInAll {
			return errTooLarge
		}
	}
	return nil
}

// withLabels adds those of more whose names are new.
func withLabels(labels, more []model.Label) []model.Label {
	for _, l := range more {
		if !slices.ContainsFunc(labels, func(has model.Label) bool { return has.Name == l.Name }) {
			labels = append(labels, l)
		}
	}
	return labels
}

func seriesName(path string) string {
	if path == "" || '0' <= path[0] && path[0] <= '9' {
		return "_" + path
	}
	return path
}
