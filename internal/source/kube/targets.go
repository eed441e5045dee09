package kube

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"

	"github.com/llmtop/llmtop/internal/source/launch"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/scrape"
)

// finder turns the pods that a query matches into targets.
type finder struct {
	query
	api      *api
	direct   *http.Transport
	searches *searches

	routes, formerRoutes map[endpoint]*route // of this list of targets, and of the one before
}

// targets lists servers, then the exporters on their nodes.
func (f *finder) targets(ctx context.Context, pods, exporters map[string]*pod) []scrape.Target {
	f.formerRoutes = f.routes
	f.routes = map[endpoint]*route{}
	f.searches.begin()
	defer f.searches.end()
	var targets []scrape.Target
	roles := newRoles(pods)
	hasServer := map[string]bool{} // by node
	for _, key := range slices.Sorted(maps.Keys(pods)) {
		p := pods[key]
		if p.isExporter() || exporters[key] != nil {
			exporters[key] = p
			continue
		}
		if p.hasEnded() {
			targets = append(targets, f.failedTarget(p))
			continue
		}
		for _, page := range f.pages(p) {
			page.role = roles.of(p)
			if t, isListed := f.target(ctx, page); isListed {
				targets = append(targets, t)
			}
		}
		// A worker's node counts too, since its GPUs do the server's work.
		if main := p.servers()[0]; !main.engine.Router && p.whyNotRunning(main.Name) == "" {
			hasServer[p.Spec.NodeName] = true
		}
	}
	for _, key := range slices.Sorted(maps.Keys(exporters)) {
		p := exporters[key]
		if p.Spec.NodeName == "" || !hasServer[p.Spec.NodeName] {
			continue
		}
		if t, isListed := f.exporterTarget(p); isListed {
			targets = append(targets, t)
		}
	}
	return targets
}

// target reports false for a page that gets no row.
func (f *finder) target(ctx context.Context, page page) (scrape.Target, bool) {
	p := page.pod
	port := page.ports[0]
	obstacle := p.obstacle(page.container)
	if port == 0 {
		obstacle = "the pod has no port named " + f.port + "; give port= its number"
	}
	var result finding
	if page.isInDoubt() {
		ask := func(port int) scrape.Target { return page.target(port).Through(f.newRoute(p.endpoint(port))) }
		result = f.searches.of(ctx, page, obstacle == "", ask)
		port = cmp.Or(result.port, port)
	}
	if obstacle == "" && page.isInDoubt() && !result.asked {
		obstacle = "llmtop is looking for its port"
	}
	switch {
	case !page.isExpected() && !result.serves:
		return f.stuckTarget(page)
	case obstacle != "":
		return f.pending(page, port, obstacle), !p.isTerminating()
	}
	r := f.route(p, port)
	r.crash.Store(p.recentCrash(page.container))
	return page.target(port).Through(r), true
}

func (f *finder) failedTarget(p *pod) scrape.Target {
	main := f.pages(p)[0]
	return f.pending(main, main.ports[0], "").Gone(p.failure(main.container))
}

// stuckTarget lists a pod with no page of its own only while it cannot run, since a server waits for all of its workers.
func (f *finder) stuckTarget(page page) (scrape.Target, bool) {
	p := page.pod
	isStuck := page.isMain && !p.isTerminating() && p.whyNotRunning(page.container) != ""
	return f.pending(page, page.ports[0], p.obstacle(page.container)), isStuck
}

func (f *finder) pending(page page, port int, cause string) scrape.Target {
	about := page.about(port)
	if port == 0 {
		about.ID = model.Printable(page.pod.key() + ":" + f.port)
	}
	return scrape.Target{}.WithAbout(about).Pending(cause)
}

func (f *finder) exporterTarget(p *pod) (scrape.Target, bool) {
	s := p.servers()[0]
	s.engine = launch.Exporter
	if p.hasEnded() || p.obstacle(s.Name) != "" {
		return scrape.Target{}, false
	}
	port := s.ports(p.Metadata.Annotations.Port)[0]
	t := page{pod: p, isMain: true, path: p.Metadata.Annotations.Path}.target(port)
	about := t.About()
	about.DevicesOnly = true
	about.Labels = model.NewLabels(map[string]string{"node": about.Host})
	return t.WithAbout(about).Through(f.route(p, port)), true
}

// route gives a port the route that it had before, so that its scrape loop goes on.
func (f *finder) route(p *pod, port int) *route {
	e := p.endpoint(port)
	r := cmp.Or(f.formerRoutes[e], f.newRoute(e))
	r.terminating.Store(p.isTerminating())
	f.routes[e] = r
	return r
}

func (f *finder) newRoute(e endpoint) *route {
	return &route{endpoint: e, via: f.via, api: f.api, direct: f.direct}
}
