package model

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Client libraries, web frameworks and Prometheus itself add series with these prefixes to anybody's page.
var commonPrefixes = []string{"go_", "http_", "jvm_", "llmtop_", "nodejs_", "process_", "promhttp_", "python_", "scrape_", "target_", "up"}

// listenSeries is on every page that llmtop itself serves.
const listenSeries = "llmtop_build_info"

// whyUnrecognised says why a page that could be read is of no use.
func (c *Catalog) whyUnrecognised(sample Sample) string {
	if len(sample.Values) == 0 {
		return "the page holds no series; " + c.HowToEnable()
	}
	prefix := commonestPrefix(sample.Layout)
	if prefix == "" && len(sample.Layout.byName[listenSeries]) > 0 {
		return "this is the page of llmtop's --listen, and no server's; watch the servers that it lists"
	}
	if prefix == "" {
		return "the page has no series of an engine that llmtop knows; " + c.HowToEnable()
	}
	for _, e := range c.engines {
		if e.Enable != "" && slices.Contains(e.prefixes, prefix) {
			return "the page has " + prefix + "* series, but none of " + e.Title + "'s load; " + e.Enable
		}
	}
	return "its series are " + prefix + "*, of a product that llmtop does not know; " +
		"describe it in an engine file (see `llmtop engines --help`)"
}

// commonestPrefix returns the first word that most of a page's own names share, with its separator.
func commonestPrefix(l *Layout) string {
	const longest = 40
	counts := map[string]int{}
	for name := range l.byName {
		if end := strings.IndexAny(name, "_:."); end > 0 {
			name = name[:end+1]
		}
		if !slices.Contains(commonPrefixes, name) && len(name) <= longest {
			counts[name]++
		}
	}
	if len(counts) == 0 {
		return ""
	}
	return slices.MaxFunc(slices.Sorted(maps.Keys(counts)), func(a, b string) int { return cmp.Compare(counts[a], counts[b]) })
}
