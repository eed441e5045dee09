package kube

import (
	"cmp"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/scrape"
)

// finder turns the pods that a query matches into targets.
type finder struct {
	query
	api    *api
	direct *http.Transport
}

// targets lists servers, then the exporters on their nodes. An endpoint keeps the route that it had before.
func (f *finder) targets(pods, exporters map[string]*pod, before map[endpoint]*route) ([]scrape.Target, map[endpoint]*route) {
	var targets []scrape.Target
	routes, nodes := map[endpoint]*route{}, map[string]bool{}
	add := func(t scrape.Target, e endpoint) {
		routes[e] = cmp.Or(before[e], &route{endpoint: e, via: f.via, api: f.api, direct: f.direct})
		targets = append(targets, t.Through(routes[e]))
	}
	for _, key := range slices.Sorted(maps.Keys(pods)) {
		p := pods[key]
		if p.isExporter() || exporters[key] != nil {
			exporters[key] = p
			continue
		}
		c, program := p.server()
		t, e, obstacle := describe(p, c, p.port(f.port, c, program), f.query)
		if obstacle != "" {
			targets = append(targets, t.Pending(obstacle))
			continue
		}
		nodes[p.Spec.NodeName] = p.Spec.NodeName != ""
		add(t, e)
	}
	for _, key := range slices.Sorted(maps.Keys(exporters)) {
		p := exporters[key]
		if !nodes[p.Spec.NodeName] {
			continue
		}
		c, _ := p.server()
		if t, e, obstacle := describe(p, c, p.port("", c, exporter), query{}); obstacle == "" {
			about := t.About()
			about.DevicesOnly, about.Labels = true, model.NewLabels(map[string]string{"node": about.Host})
			add(t.WithAbout(about), e)
		}
	}
	return targets, routes
}

// describe makes the target of a pod's container, and says what keeps it from being scraped, if anything does.
func describe(p *pod, c container, port int, q query) (t scrape.Target, e endpoint, obstacle string) {
	id := p.key() + ":" + strconv.Itoa(port)
	about := model.Target{Name: model.Printable(p.Metadata.Name), URL: model.Printable("k8s://" + p.key()), Port: port, Labels: p.labels()}
	about.Host = model.Printable(cmp.Or(p.Spec.NodeName, p.Status.PodIP))
	e = endpoint{p.Metadata.Namespace, p.Metadata.Name, "http", net.JoinHostPort(p.Status.PodIP, strconv.Itoa(port))}
	if p.Metadata.Annotations.Scheme == "https" {
		e.scheme = "https"
	}
	if obstacle = p.obstacle(c.Name); port == 0 {
		id, obstacle = p.key()+":"+q.port, "the pod has no port named "+q.port+"; give port= its number"
	}
	if obstacle == "" {
		u := url.URL{Scheme: e.scheme, Host: e.address, Path: cleanPath(cmp.Or(q.path, p.Metadata.Annotations.Path))}
		if parsed, err := scrape.ParseTargets([]string{u.String()}); err != nil {
			obstacle = model.Printable(err.Error())
		} else {
			t, about.URL = parsed[0], parsed[0].About().URL
		}
	}
	about.ID = model.Printable(id)
	return t.WithAbout(about), e, obstacle
}

func (p *pod) labels() model.Labels {
	labels := map[string]string{}
	for name, value := range p.Metadata.Labels {
		labels[model.Printable(name)] = model.Printable(value)
	}
	labels["pod"], labels["namespace"] = model.Printable(p.Metadata.Name), model.Printable(p.Metadata.Namespace)
	if p.Spec.NodeName != "" {
		labels["node"] = model.Printable(p.Spec.NodeName)
	}
	return model.NewLabels(labels)
}
