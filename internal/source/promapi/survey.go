package promapi

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/llmtop/llmtop/model"
)

// group is the jobs of one engine or exporter. They are read together.
type group struct {
	jobs    []string
	present []string // the names that they were seen to have
	names   []string // those to ask for
	series  int      // the most seen at once
	aligned bool     // their series are known to carry the times of their scrapes
}

// survey finds the jobs that have a known engine's series in a range. Many other jobs have
// series that engines have too, such as http_requests_total, and those are not worth reading.
func (r *reader) survey(ctx context.Context, from, to int64) error {
	const (
		mostSteps    = 200
		finestStep   = 15e3
		mostTimeouts = 2
	)
	timeouts := 0
	for step := max((to-from)/mostSteps, finestStep); ; step *= 4 {
		count := (to - from) / step
		err := r.surveyAt(ctx, steps{from: to - count*step, to: to, step: step})
		if err == nil {
			return nil
		}
		f := explain(err)
		if f.timedOut {
			timeouts++
		}
		if !f.tooMuch || count == 0 || timeouts == mostTimeouts {
			return err
		}
	}
}

func (r *reader) surveyAt(ctx context.Context, s steps) error {
	counts, err := r.byJob(ctx, "count by (job, __name__) (", r.known, r.matchers, s)
	if err != nil {
		return err
	}
	engines := map[string]*model.Engine{}
	var unknown, theirNames []string
	for _, job := range slices.Sorted(maps.Keys(counts)) {
		engines[job] = r.recognise(counts[job], nil)
		if engines[job] == nil {
			unknown = append(unknown, job)
			for _, count := range counts[job] {
				theirNames = union(theirNames, count.Labels[nameLabel])
			}
		}
	}
	// Some exporters, such as cAdvisor, are known only by their labels, so a few whole series must be seen.
	for _, jobs := range batches(unknown) {
		matchers := append(slices.Clip(r.matchers), oneOf("job", jobs))
		examples, err := r.byJob(ctx, "topk by (job, __name__) (4, ", theirNames, matchers, s.thinnedTo(10))
		if err != nil {
			return err
		}
		for job, found := range examples {
			engines[job] = r.recognise(found, nil)
		}
	}
	for _, g := range r.groups {
		g.series = 0
	}
	for _, job := range slices.Sorted(maps.Keys(counts)) {
		if engines[job] != nil {
			r.groupFor(job, engines[job]).add(job, counts[job], r.known)
		}
	}
	return nil
}

// thinnedTo keeps about so many of the steps, and always the last.
func (s steps) thinnedTo(count int64) steps {
	s.step *= max((s.to-s.from)/s.step/count, 1)
	s.from += (s.to - s.from) % s.step
	return s
}

// byJob aggregates the series of some names. The aggregation is given up to its last argument.
func (r *reader) byJob(ctx context.Context, aggregation string, names, matchers []string, s steps) (map[string][]*series, error) {
	jobs := map[string][]*series{}
	for _, batch := range batches(names) {
		found, err := r.evaluated(ctx, aggregation+narrowed(matchers, oneOf(nameLabel, batch))+")", s)
		if err != nil {
			return nil, err
		}
		for _, one := range found {
			jobs[one.Labels["job"]] = append(jobs[one.Labels["job"]], one)
		}
	}
	return jobs, nil
}

func (s *Server) recognise(found []*series, target labels) *model.Engine {
	return s.options.Catalog.Recognise(layoutOf(found, target))
}

// groupFor keeps a job in its first group, so that it is never read twice.
func (r *reader) groupFor(job string, engine *model.Engine) *group {
	for _, g := range r.groups {
		if slices.Contains(g.jobs, job) {
			return g
		}
	}
	r.groups[engine.Name] = cmp.Or(r.groups[engine.Name], &group{})
	return r.groups[engine.Name]
}

// add also asks for the absent names with a prefix that is present. Servers list some series only
// once they are used, and one that was noticed late would seem to have counted everything at once.
func (g *group) add(job string, counts []*series, known []string) {
	g.jobs = union(g.jobs, job)
	prefixes := map[string]bool{}
	for _, count := range counts {
		name := count.Labels[nameLabel]
		g.present = union(g.present, name)
		prefixes[prefixOf(name)] = true
		most := slices.MaxFunc(count.Points, func(a, b point) int { return cmp.Compare(a.value, b.value) })
		g.series += int(most.value)
	}
	for _, name := range known {
		if prefixes[prefixOf(name)] {
			g.names = union(g.names, name)
		}
	}
}

func prefixOf(name string) string { return name[:strings.IndexAny(name, ":_")+1] }

// union adds a member to a sorted set.
func union(set []string, member string) []string {
	if i, found := slices.BinarySearch(set, member); !found {
		return slices.Insert(set, i, member)
	}
	return set
}
