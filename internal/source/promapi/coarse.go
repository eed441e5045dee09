package promapi

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
)

const (
	// Functions drop a series' name, so it travels in this label.
	carriedName = "llmtop_name"
	// So many steps of a range, at most, are looked into for a restart or an outage.
	mostCloseLooks = 200
)

// readSteps returns, for each of a group's targets, the last scrape of each step.
func (r *reader) readSteps(ctx context.Context, g *group, from, to int64) ([]*scraped, error) {
	// Query frontends move steps to multiples of their length anyway. The first repeats the last of the slice before.
	s := steps{from - from%r.step, to - to%r.step, r.step}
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
	var gauges []string
	for _, name := range g.present {
		if !counts(name) && !strings.HasSuffix(name, "_info") {
			gauges = append(gauges, name)
		}
	}
	var times, scrapes, means, peaks map[string]points
	matchers := append(slices.Clip(r.matchers), jobs)
	for _, q := range []struct {
		into            *map[string]points
		format          string
		names, matchers []string
	}{
		{&times, "timestamp(%s)", []string{"up"}, []string{jobs}},
		{&scrapes, "count_over_time(%s" + lasting(r.step) + ")", []string{"up"}, []string{jobs}},
		{&means, "avg_over_time(%s" + lasting(r.step) + ")", gauges, matchers},
		{&peaks, "max_over_time(%s" + lasting(r.step) + ")", gauges, matchers},
	} {
		if *q.into, err = r.apply(ctx, q.format, q.names, q.matchers, s); err != nil {
			return nil, err
		}
	}
	targets := assign(ups, all)
	for _, t := range targets {
		t.fillSteps(times[t.up.key], scrapes[t.up.key], means, peaks)
		if err := r.addBreaks(ctx, g, t); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(targets, func(t *scraped) bool { return len(t.pages) == 0 }), nil
}

// apply evaluates a function of the series of each name, and returns its points by their keys.
func (r *reader) apply(ctx context.Context, format string, names, matchers []string, s steps) (map[string]points, error) {
	terms := make([]string, len(names))
	for i, name := range names {
		call := fmt.Sprintf(format, selector(append(slices.Clip(matchers), equals(nameLabel, name))...))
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

// fillSteps makes a page of each step, and dates it, and the points of up, by its scrape.
func (t *scraped) fillSteps(times, scrapes points, means, peaks map[string]points) {
	var dated points
	for _, step := range t.up.Points {
		seconds, ok := times.valueAt(step.at)
		at := int64(math.Round(seconds * 1e3))
		if !ok || at > step.at || len(dated) > 0 && at <= dated[len(dated)-1].at {
			continue // no scrape in this step
		}
		p := t.pageAt(step)
		if count, _ := scrapes.valueAt(step.at); count > 1 && p.up {
			p.scrapes, p.means, p.peaks = int(count), p.valuesFrom(means), p.valuesFrom(peaks)
		}
		p.at = at
		t.pages, dated = append(t.pages, p), append(dated, point{at, step.value})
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
		if !breaks(before, after) || after.at-before.at > 2*r.step {
			continue
		}
		r.closeLooks++
		found, err := r.readScrapes(ctx, g, matcher, before.at, after.at-1, func(string) int64 { return before.at })
		if err != nil && !explain(err).tooMuch {
			return err
		}
		for _, same := range found {
			if same.up.key == t.up.key {
				t.pages = slices.Insert(t.pages, i, besideBreaks(slices.Concat([]page{before}, same.pages, []page{after}))...)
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
		if j < len(b.series) && b.series[j].key == s.key && b.values[j] < a.values[i] && counts(s.Labels[nameLabel]) {
			return true
		}
	}
	return a.up != b.up
}
