package promapi

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
)

const (
	// PromQL's functions drop a series' name, so it is copied to this label.
	carriedName = "llmtop_name"
	// At most so many steps of a range are read scrape by scrape, to date a restart or an outage.
	mostCloseLooks = 200
)

// readSteps returns, for each of a group's targets, the last scrape of each step.
func (r *reader) readSteps(ctx context.Context, g *group, from, to int64) ([]*scraped, error) {
	// Query frontends move steps to multiples of their length anyway. The first repeats the last of the slice before.
	s := steps{from: from - from%r.step, to: to - to%r.step, step: r.step}
	jobs := oneOf("job", g.jobs)
	upSelector := selector(equals(nameLabel, "up"), jobs)
	ups, err := r.evaluated(ctx, upSelector, s)
	if err != nil || len(ups) == 0 {
		return nil, err
	}
	all, err := r.eachBatch(g.names, jobs, func(selector string) ([]*series, error) { return r.evaluated(ctx, selector, s) })
	if err != nil {
		return nil, err
	}
	summary, err := r.summarise(ctx, g, s)
	if err != nil {
		return nil, err
	}
	targets := assign(ups, all)
	for _, t := range targets {
		t.fillSteps(summary)
		if err := r.addBreaks(ctx, g, t); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(targets, func(t *scraped) bool { return len(t.pages) == 0 }), nil
}

// stepSummary tells of the scrapes within each step, by the keys of series.
type stepSummary struct {
	times, scrapes map[string]points // of each up series: when its last scrape was, and how many there were
	means, peaks   map[string]points // of each gauge
}

func (r *reader) summarise(ctx context.Context, g *group, s steps) (summary stepSummary, err error) {
	overStep := func(function string) string { return function + "(%s" + lasting(r.step) + ")" }
	up := []string{"up"}
	ofJobs := []string{oneOf("job", g.jobs)}
	summary.times, err = r.apply(ctx, "timestamp(%s)", up, ofJobs, s)
	if err != nil {
		return summary, err
	}
	summary.scrapes, err = r.apply(ctx, overStep("count_over_time"), up, ofJobs, s)
	if err != nil {
		return summary, err
	}
	matchers := slices.Concat(r.matchers, ofJobs)
	summary.means, err = r.apply(ctx, overStep("avg_over_time"), g.gauges(), matchers, s)
	if err != nil {
		return summary, err
	}
	summary.peaks, err = r.apply(ctx, overStep("max_over_time"), g.gauges(), matchers, s)
	return summary, err
}

func (g *group) gauges() (names []string) {
	for _, name := range g.present {
		if !isCounter(name) && !strings.HasSuffix(name, "_info") {
			names = append(names, name)
		}
	}
	return names
}

// apply evaluates a function of the series of each name, and returns its points by their keys.
func (r *reader) apply(ctx context.Context, format string, names, matchers []string, s steps) (map[string]points, error) {
	terms := make([]string, len(names))
	for i, name := range names {
		call := fmt.Sprintf(format, narrowed(matchers, equals(nameLabel, name)))
		terms[i] = fmt.Sprintf(`label_replace(%s, %q, %q, "", "")`, call, carriedName, name)
	}
	byKey := map[string]points{}
	for _, batch := range batches(terms) {
		found, err := r.evaluated(ctx, strings.Join(batch, " or "), s)
		if err != nil {
			return nil, err
		}
		for _, one := range found {
			if name := one.Labels[carriedName]; name != "" {
				one.Labels[nameLabel] = name
				delete(one.Labels, carriedName)
				byKey[one.Labels.key()] = one.Points
			}
		}
	}
	return byKey, nil
}

// fillSteps makes a page of each step that had a scrape. The page and the point of up take that scrape's time.
func (t *scraped) fillSteps(summary stepSummary) {
	var dated points
	for _, step := range t.up.Points {
		seconds, ok := summary.times[t.up.key].valueAt(step.at)
		at := int64(math.Round(seconds * 1e3))
		ofEarlierStep := len(dated) > 0 && at <= dated[len(dated)-1].at
		if !ok || at > step.at || ofEarlierStep {
			continue
		}
		p := t.pageAt(step)
		if count, _ := summary.scrapes[t.up.key].valueAt(step.at); count > 1 && p.up {
			p.scrapes = int(count)
			p.means = p.valuesFrom(summary.means)
			p.peaks = p.valuesFrom(summary.peaks)
		}
		p.at = at
		t.pages = append(t.pages, p)
		dated = append(dated, point{at: at, value: step.value})
	}
	t.up.Points = dated
}

// valuesFrom returns the page's values, with others in their place where there are any.
func (p page) valuesFrom(others map[string]points) []float64 {
	values := slices.Clone(p.values)
	for i, s := range p.series {
		if value, ok := others[s.key].valueAt(p.at); ok {
			values[i] = value
		}
	}
	return values
}

// addBreaks adds the scrapes on both sides of each restart and outage that the steps show.
// Without them, all that was counted between a step and the restart would be lost.
func (r *reader) addBreaks(ctx context.Context, g *group, t *scraped) error {
	matcher := equals("job", t.up.Labels["job"]) + "," + equals("instance", t.up.Labels["instance"])
	for i := len(t.pages) - 1; i > 0 && r.closeLooks < mostCloseLooks; i-- {
		before, after := t.pages[i-1], t.pages[i]
		adjacent := after.at-before.at <= 2*r.step
		if !adjacent || !breaks(before, after) {
			continue
		}
		r.closeLooks++
		found, err := r.readScrapes(ctx, g, matcher, before.at, after.at-1, func(string) int64 { return before.at })
		if err != nil && !explain(err).tooMuch {
			return err
		}
		for _, same := range found {
			if same.up.key == t.up.key {
				wholeStep := slices.Concat([]page{before}, same.pages, []page{after})
				t.pages = slices.Insert(t.pages, i, besideBreaks(wholeStep)...)
			}
		}
	}
	return nil
}

// besideBreaks returns the pages that come just before or after a break, but for the first and the last.
func besideBreaks(pages []page) (kept []page) {
	for i := 1; i < len(pages)-1; i++ {
		if breaks(pages[i-1], pages[i]) || breaks(pages[i], pages[i+1]) {
			kept = append(kept, pages[i])
		}
	}
	return kept
}

// breaks reports whether a target went down or came up between two pages, or a counter fell.
func breaks(a, b page) bool {
	j := 0
	for i, s := range a.series {
		for j < len(b.series) && b.series[j].key < s.key {
			j++
		}
		inBoth := j < len(b.series) && b.series[j].key == s.key
		if inBoth && b.values[j] < a.values[i] && isCounter(s.Labels[nameLabel]) {
			return true
		}
	}
	return a.up != b.up
}
